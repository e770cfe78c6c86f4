#include "databuild/project/given_folders.h"

#include <algorithm>

#include "core/path.h"
#include "core/platform/file_start.h"
#include "core/platform/folder.h"
#include "core/platform/leftovers.h"
#include "databuild/project/state_paths.h"
#include "store/store_files.h"

namespace databuild {
namespace {

// Every command takes the folder's lock before it writes anything else there.
bool IsLock(const FolderEntry& entry) { return entry.name == "lock" && entry.status.size == 0; }

// `holds_ours` knows a folder whose marker was never written.
std::string FolderIn(const std::string& given, std::string_view own, std::string_view marker,
                     bool (*holds_ours)(const std::string&)) {
  const auto has_sign = [&] { return IsFile(JoinPath(given, marker)) || holds_ours(given); };
  if (given.empty() || has_sign()) return given;
  const Result<std::vector<FolderEntry>> entries = ListFolder(given);
  const auto is_ours = [](const FolderEntry& entry) {
    return IsLock(entry) || HasOwnPrefix(entry.name);
  };
  // Asked again, as another process may have taken the folder meanwhile.
  if (!entries.ok() || std::ranges::all_of(*entries, is_ours) || has_sign()) return given;
  return FolderIn(JoinPath(given, own), own, marker, holds_ours);
}

}  // namespace

std::string CacheFolderIn(const std::string& given) {
  return FolderIn(given, "databuild-cache", kCacheMarker, HoldsStore);
}

std::string StateFolderIn(const std::string& given) {
  return FolderIn(given, "databuild-state", kStateMarker, [](const std::string& folder) {
    const StatePaths state(folder);
    return HoldsStore(state.Cache()) || FileStartsWith(state.CachePointer(), "/");
  });
}

}  // namespace databuild
