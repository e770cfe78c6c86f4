#pragma once
#include <functional>

#include "core/platform/file.h"
#include "repository/calls.h"

namespace databuild::repository {

/// A repository's files, each as it is at `files/YY/ZZ/DIGEST`, where the digest ends in YYZZ. A
/// file is there only when it is whole, checked and durable. Any thread, and any number of servers,
/// may use one.
class FileStore {
 public:
  explicit FileStore(std::string folder) : folder_(std::move(folder)) {}

  std::string PathOf(const Digest& digest) const;
  /// For work in progress. Pruning empties it.
  std::string Incoming() const { return folder_ + "/incoming"; }
  bool Has(const FileId& file) const;
  /// Checked against the digest.
  Result<Bytes> Read(const FileId& file) const;
  Status Write(ByteView bytes) const;
  /// Keeps none of the files unless all that end here have their digests.
  Status Receive(const UploadRequest& request) const;
  /// Moves in files of the Incoming folder, which have been checked.
  Status Admit(const std::vector<std::pair<std::string, Digest>>& files) const;
  /// Removes what `is_needed` does not want and nobody has touched since `before`.
  Status Sweep(const std::function<bool(const Digest&)>& is_needed, int64_t before, bool dry_run,
               PruneReply& counts) const;

 private:
  std::string folder_;
};

}  // namespace databuild::repository
