// From one bundle folder to the next. A patch is made from the files' bytes, without keys.
#pragma once
#include <cstdint>
#include <string>

#include "core/result.h"

namespace databuild {

/// Returns the patch's size. Both folders must be sound.
Result<uint64_t> WritePatch(const std::string& old_folder, const std::string& new_folder,
                            const std::string& out_file);

/// After an error (codes::kBadPatch, codes::kWrongBase, codes::kBadBundle, ...) the folder is as it
/// was. A folder that is the patch's result already is a success, and sets `applied_already`.
Status ApplyPatch(const std::string& file, const std::string& folder,
                  bool* applied_already = nullptr);

}  // namespace databuild
