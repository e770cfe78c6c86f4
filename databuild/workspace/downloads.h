#pragma once
#include <atomic>
#include <memory>
#include <mutex>

#include "databuild/project/state_paths.h"
#include "databuild/workspace/binding.h"
#include "store/branchless_store.h"

namespace databuild {

/// The repository, which is not called before it is needed, and the local copies of its files. Any
/// thread may call any method.
class Downloads {
 public:
  explicit Downloads(Binding binding) : binding_(std::move(binding)) {}
  Downloads(const Downloads&) = delete;
  Downloads& operator=(const Downloads&) = delete;
  ~Downloads();

  static std::string FolderIn(const std::string& root) {
    return StatePaths::DefaultOf(root).Downloads();
  }

  Result<repository::Repository*> Server();
  Result<BranchlessStore*> Store();

  /// Downloads those that are not here yet. Once the server has been found away, it fails at once.
  Status Fetch(std::vector<repository::FileId> files);
  Status Stream(const repository::FileId& file, const ByteSink& sink);

  size_t count() const { return count_; }

 private:
  const Binding binding_;
  std::atomic<size_t> count_ = 0;
  std::mutex mutex_;  // Guards all below.
  std::unique_ptr<repository::Repository> server_;
  std::unique_ptr<BranchlessStore> store_;
  Status away_;
};

}  // namespace databuild
