#pragma once
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "databuild/build/workspace.h"
#include "remote/index_reader.h"

namespace databuild {

/// What others have published: the branch's index, and then the main branch's. They download in the
/// background, and the first question waits for them. Any thread may call any method.
class SharedCache {
 public:
  SharedCache(Workspace& workspace, const std::string& branch);

  void Wait() const { pulled_.wait(); }
  /// A scan or a split, in the store's encoding. Null for a miss.
  const Bytes* Find(const Hash& key);
  /// Its blob may be on the farm alone.
  std::optional<CompiledResult> FindResult(const Hash& key);
  /// Completes "the shared cache missed, as".
  std::string ExplainMiss(const Hash& key, const Compiler& compiler, const Asset& asset);

 private:
  void Pull(const std::stop_token& stop);
  bool PullBranch(const std::string& branch, const std::stop_token& stop);
  std::string ExplainCompiler(const Compiler& compiler) const;

  Workspace& workspace_;
  const std::string branch_;
  /// These are the thread's until `pulled_` is ready.
  std::vector<std::unique_ptr<IndexReader>> indexes_;
  bool answered_ = false;
  std::promise<void> finished_;
  std::shared_future<void> pulled_ = finished_.get_future();
  std::jthread thread_;
};

/// `chosen` when it is not empty, else the workspace's branch, else the main one.
std::string PublishedBranch(const Workspace& workspace, const std::string& chosen);

/// An index's entries, besides scans and splits: a result, and a summary of an asset's inputs.
Bytes EncodeSharedResult(const CompiledResult& result);
std::optional<CompiledResult> DecodeSharedResult(ByteView bytes);
IndexEntry OutlineOf(const Asset& asset);

/// A build that takes results from a farm leaves their bytes there, so it notes where that is.
Status RememberLender(const Project& project, const RemoteSettings& settings);
/// Nullopt when no build of this project has.
std::optional<RemoteSettings> LastLender(const Project& project);

}  // namespace databuild
