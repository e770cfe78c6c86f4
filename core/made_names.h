// The names that DataBuild makes from the paths of assets.
#pragma once
#include <string>
#include <string_view>

namespace databuild {

/// `wall.png#as-normal`: the asset for one more use of `wall.png`.
std::string VariantName(std::string_view original, std::string_view use);
/// The name that a variant's was made from. Any other name is returned as it is.
std::string_view OriginalName(std::string_view name);

/// The path of an asset's loose file, less its suffix. What DataBuild adds to a source's path has
/// no character that a URL must escape: `fox.glb#fur` becomes `fox.glb~fur`.
std::string LoosePath(std::string_view asset_path);
/// The suffix that a loose file has, of a type whose compiled suffix is `suffix`. They differ for
/// an image that WebP cannot hold, which stays in its own format.
std::string_view LooseSuffix(std::string_view loose_path, std::string_view suffix);
/// A LoosePath, which may have been made relative, with its type's compiled suffix.
std::string LooseFile(std::string_view loose_path, std::string_view suffix);
/// With each name cut to what a folder can hold, and kept distinct by a hash.
std::string ShortenNames(std::string_view path);

}  // namespace databuild
