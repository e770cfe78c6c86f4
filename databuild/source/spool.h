#pragma once
#include <mutex>
#include <optional>
#include <string>

#include "core/flat_map.h"
#include "core/platform/file.h"

namespace databuild {

/// Small sources that do not fit in memory, end to end in a file with no name. A build reads each
/// several times and in no order, and a million files take far more of the page cache, and of the
/// disk's time, than their bytes do. Any thread may call any method.
class Spool {
 public:
  /// Nothing is made in `folder` until there is something to keep.
  explicit Spool(std::string folder) : folder_(std::move(folder)) {}

  /// Keeps nothing that is large, nor anything once the spool is full or cannot be written.
  void Add(const Digest& digest, ByteView bytes);
  std::optional<Bytes> Find(const Digest& digest);

 private:
  struct Place {
    uint32_t offset = 0;
    uint32_t size = 0;
  };

  Status WriteOut();

  const std::string folder_;
  std::mutex mutex_;  // Guards all below. What is written in the file does not change.
  FlatMap<Hash, Place> places_;
  std::optional<File> file_;
  uint32_t written_ = 0;
  Bytes unwritten_;
  bool closed_ = false;
};

}  // namespace databuild
