// Where `databuild sync` puts a build. Paths are from the destination's folder.
#pragma once
#include <map>
#include <memory>

#include "store/blob_store.h"

namespace databuild::serve {

struct OutgoingFile {
  std::string path;
  uint64_t size = 0;
  ByteSource source;
};

class SyncTarget {
 public:
  /// A folder, `adb:FOLDER` or `adb:SERIAL:FOLDER`.
  static Result<std::unique_ptr<SyncTarget>> Open(const std::string& destination);
  virtual ~SyncTarget() = default;

  /// The sizes of the files at the top and under `blobs/`. The folder is made if it is absent.
  virtual Result<std::map<std::string, uint64_t>> List() = 0;
  virtual Result<Bytes> Read(const std::string& path) = 0;
  /// One transfer. Each file appears whole or not at all, in order, and all are durable on success.
  virtual Status Send(const std::vector<OutgoingFile>& files) = 0;
  virtual Status Remove(const std::vector<std::string>& paths) = 0;
};

}  // namespace databuild::serve
