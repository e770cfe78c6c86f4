#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/platform/file.h"

namespace databuild {

/// Changes several files of a folder, at any depth, in one step. Until Commit succeeds the folder
/// is as it was. It keeps its inode, as do the files that are not named.
class FolderUpdate {
 public:
  enum class Method : uint8_t { kExchange, kRenames };

  /// Makes the folder if need be, and locks it against other updates (codes::kFolderInUse).
  static Result<std::unique_ptr<FolderUpdate>> Begin(const std::string& folder);
  FolderUpdate(const FolderUpdate&) = delete;
  FolderUpdate& operator=(const FolderUpdate&) = delete;
  ~FolderUpdate();

  /// Where to write, and sync, the file that will be `name`.
  Result<std::string> Stage(const std::string& name);
  /// For when there are too many to sync each.
  Status SyncStaged() const;
  void Remove(const std::string& name) { removed_.push_back(name); }

  /// A file may take the place of a folder whose files are all removed, and the reverse. Anything
  /// else in the way is the error codes::kFolderInUse. Folders that this empties go.
  ///
  /// Where folders cannot be exchanged, files are renamed in the order staged. That is undone on an
  /// error, and after a crash it is finished by the next Begin.
  Status Commit(Method method = Method::kExchange);

 private:
  FolderUpdate() = default;
  Status MakeStage();
  std::vector<std::string> Touched() const;
  Status CheckWayIsClear() const;
  bool CommitByExchange();
  Status CommitByRenames();

  std::string folder_;
  bool made_folder_ = false;
  std::optional<Handle> lock_;
  /// Holds `new`, `old`, `mirror` and `journal`. Empty until it is needed.
  std::string stage_;
  std::vector<std::string> staged_;
  std::vector<std::string> removed_;
};

}  // namespace databuild
