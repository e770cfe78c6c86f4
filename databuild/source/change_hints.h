#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace databuild {

struct ChangedFolders {
  /// For the next question.
  std::string cursor;
  /// False when `folders`, from the assets folder, are the only ones whose files may differ, and
  /// no folder has come or gone.
  bool everything = true;
  std::vector<std::string> folders;
};

/// Asks a watcher what has changed since a cursor that it gave, among the files that pass
/// the AssetFilter of that identity. Nullopt when there is none to ask.
using ChangeHints =
    std::function<std::optional<ChangedFolders>(uint64_t filter, const std::string& cursor)>;

}  // namespace databuild
