// Which symbolic links among the assets are followed.
#pragma once
#include <optional>

#include "databuild/source/asset_filter.h"

namespace databuild {

/// Real paths: of each folder from which a link led to a folder, and last of that folder.
using FolderRoute = std::vector<std::string>;

/// Whether a link at this asset path is passed over, wherever it leads.
bool IsFilteredLink(const AssetFilter& filter, const std::string& path);
/// The real path that the link `name` leads to, or the warning that says why it is skipped.
Result<std::string> FollowLink(const Project& project, const FolderRoute& route,
                               std::string_view name);
/// Nullopt when a link on the way to that folder of the assets is skipped.
std::optional<FolderRoute> RouteTo(const Project& project, std::string_view folder);

}  // namespace databuild
