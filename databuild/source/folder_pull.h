#pragma once
#include "databuild/project/project.h"
#include "databuild/source/asset_filter.h"
#include "databuild/source/source_reader.h"
#include "databuild/source/source_table.h"

namespace databuild {

/// Brings the source table up to date with the assets folder, in parallel. A folder whose
/// fingerprint is the same costs its listing alone, and a file whose status is the same is not
/// read.
Result<SourceChanges> PullFolder(const Project& project, const AssetFilter& filter,
                                 SourceTable& table, SourceReader& reader);

}  // namespace databuild
