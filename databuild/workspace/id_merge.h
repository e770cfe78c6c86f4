#pragma once
#include "databuild/workspace/workspace.h"
#include "formats/id_file.h"

namespace databuild {

/// Merges versions of databuild.ids, which never conflict, and keeps the result. Where both sides
/// want an id, `winner` has it. One of the three may be the file on the disk.
Result<std::optional<Content>> MergeIdFiles(Workspace& copy, const std::optional<Content>& base,
                                            const std::optional<Content>& winner,
                                            const std::optional<Content>& other);

}  // namespace databuild
