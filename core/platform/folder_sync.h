#pragma once
#include <string>

#include "core/platform/file.h"

namespace databuild {

/// Syncs a folder and those above it on its file system. Until then, one that is new may vanish
/// with the power, however well its files were synced.
Status SyncFolderAndAbove(const std::string& folder);

}  // namespace databuild
