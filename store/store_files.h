// Which files of a folder are a store's. People keep their own beside them.
#pragma once
#include <string>
#include <vector>

#include "core/platform/file.h"
#include "core/platform/folder.h"

namespace databuild {

inline constexpr std::string_view kStoreDatabase = "branchless.db";
/// What each batch of its log starts with.
inline constexpr std::string_view kStoreLogMark = "DBL1";

/// None for a folder that cannot be listed.
std::vector<FolderEntry> EntriesOf(const std::string& folder);

/// Both go by what the files hold, since a person's may have the same names.
bool IsDatabaseFile(const std::string& path);
bool HoldsStore(const std::string& folder);

/// By their names, which are absolute: its database, log, packs and blobs. None without the first
/// two.
std::vector<FolderEntry> StoreFilesIn(const std::string& folder);

/// A file in `folder` that stands for a running process, until the File closes.
struct Pin {
  std::string path;
  File file;
};
Result<Pin> MakePin(const std::string& folder);
/// What the pins of running processes hold. `tidy` removes the others.
Result<std::vector<Bytes>> ReadPins(const std::string& folder, bool tidy);

}  // namespace databuild
