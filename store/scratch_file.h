#pragma once
#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "core/platform/file.h"

namespace databuild {

/// What a large build would otherwise hold in memory, end to end in a file with no name. The last
/// megabyte stays in memory, so a small build makes no file; so does all that the disk will not
/// take. Any thread may call any method.
class ScratchFile {
 public:
  explicit ScratchFile(std::string folder) : folder_(std::move(folder)) {}

  /// Returns where the bytes begin.
  uint64_t Append(ByteView bytes);
  /// Of bytes that one Append was given. They are part of the process's memory, so a disk that
  /// cannot give them back ends it, as a failure of swap would.
  Bytes Read(uint64_t offset, size_t size) const;

  uint64_t written() const { return written_; }
  /// A write has failed, and so more bytes would take memory.
  bool is_stuck() const { return stuck_; }

 private:
  Status WriteOut();

  const std::string folder_;
  /// What lies before it in the file does not change, and is read without the lock.
  std::atomic<uint64_t> written_ = 0;
  std::atomic<bool> stuck_ = false;
  mutable std::mutex mutex_;  // Guards all below.
  std::optional<File> file_;
  Bytes unwritten_;
};

}  // namespace databuild
