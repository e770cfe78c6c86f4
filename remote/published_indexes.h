#pragma once
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "remote/farm.h"
#include "remote/index_reader.h"

namespace databuild {

/// What others have published: the branch's index, and then the main branch's. They download in the
/// background, and the first question waits for them. Any thread may call any method.
class PublishedIndexes {
 public:
  /// The indexes' shards are kept in `store`.
  PublishedIndexes(Farm& farm, BlobStore& store, std::string scratch_folder, std::string branch);

  void Wait() const { pulled_.wait(); }
  std::optional<Bytes> Find(const Hash& key);

  const std::string& branch() const { return branch_; }
  /// After Wait: those that were found, and whether any server answered.
  const std::vector<std::unique_ptr<IndexReader>>& indexes() const { return indexes_; }
  bool answered() const { return answered_; }

 private:
  void Pull(const std::stop_token& stop);
  bool PullBranch(const std::string& branch, const std::stop_token& stop);

  Farm& farm_;
  BlobStore& store_;
  ScratchFile scratch_;
  const std::string branch_;
  /// These are the thread's until `pulled_` is ready.
  std::vector<std::unique_ptr<IndexReader>> indexes_;
  bool answered_ = false;
  std::promise<void> finished_;
  std::shared_future<void> pulled_ = finished_.get_future();
  std::jthread thread_;
};

}  // namespace databuild
