// How a large source reaches a builder that streams, and how its output comes back.
#pragma once
#include <memory>
#include <string>

#include "builders/job.h"
#include "store/blob_store.h"

namespace databuild {

struct StreamPaths {
  std::string source;
  std::string output;

  DATABUILD_FIELDS(source, output)
};

/// The build's side: two temporary files, which go with this object. The builder reads a checked
/// copy, since the file itself could be saved again while it works.
class StreamFiles {
 public:
  explicit StreamFiles(const std::string& folder);
  StreamFiles(const StreamFiles&) = delete;
  StreamFiles& operator=(const StreamFiles&) = delete;
  ~StreamFiles();

  const StreamPaths& paths() const { return paths_; }
  Status WriteSource(const ByteSource& source) const;
  /// Puts the output in the store, and gives its digest and size.
  Result<std::pair<Digest, uint64_t>> StoreOutput(BlobStore& store) const;

 private:
  StreamPaths paths_;
};

/// The builder's side.
Result<std::unique_ptr<JobStream>> OpenJobStream(const StreamPaths& paths);

}  // namespace databuild
