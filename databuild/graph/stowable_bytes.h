#pragma once
#include <cstdint>

#include "store/scratch_file.h"

namespace databuild {

/// Bytes that lie in memory, with no room to spare, until they are moved to a scratch file.
class StowableBytes {
 public:
  StowableBytes() = default;
  explicit StowableBytes(ByteView bytes);
  StowableBytes(const StowableBytes& other);
  StowableBytes(StowableBytes&& other) noexcept;
  StowableBytes& operator=(StowableBytes other) noexcept;
  ~StowableBytes();

  size_t size() const { return size_; }
  Bytes Read() const;
  /// The file must outlive these bytes and their copies, and hold only such bytes.
  void Stow(ScratchFile& file);

 private:
  static constexpr uint32_t kInMemory = ~0U;
  /// Offsets are in these, so that they fit beside the size.
  static constexpr uint64_t kUnit = 8;

  /// The bytes, or their ScratchFile.
  void* holder_ = nullptr;
  uint32_t size_ = 0;
  uint32_t offset_ = kInMemory;
};

}  // namespace databuild
