// What the JSON files of atlases and fonts have in common.
#pragma once
#include "builders/atlas/pages.h"
#include "builders/builder.h"
#include "formats/toml_reader.h"

namespace databuild {

/// The caller reads the rest of its keys, and then refuses unknown ones. `root` must outlive it.
Result<TableReader> ReadPageOptions(const Json& root, std::string_view what, PageOptions& options);

/// The file, with those of its strings `names` that are renamed.
Result<Bytes> RenameStrings(ByteView bytes, const std::vector<Json>& names,
                            const std::vector<Rename>& renames);

}  // namespace databuild
