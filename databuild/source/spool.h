#pragma once
#include <mutex>
#include <optional>
#include <string>

#include "core/flat_map.h"
#include "store/scratch_file.h"

namespace databuild {

/// Small sources that do not fit in memory. A build reads each several times and in no order, and
/// a million files take far more of the page cache, and of the disk's time, than their bytes do.
/// Any thread may call any method.
class Spool {
 public:
  explicit Spool(std::string folder) : file_(std::move(folder)) {}

  /// Keeps nothing that is large, nor anything once the spool is full or cannot be written.
  void Add(const Digest& digest, ByteView bytes);
  std::optional<Bytes> Find(const Digest& digest);

 private:
  struct Place {
    uint32_t offset = 0;
    uint32_t size = 0;
  };

  ScratchFile file_;
  std::mutex mutex_;
  FlatMap<Hash, Place> places_;  // Guarded by mutex_.
};

}  // namespace databuild
