#include "databuild/graph/stowable_bytes.h"

#include <cstring>
#include <utility>

namespace databuild {

StowableBytes::StowableBytes(ByteView bytes) : size_(static_cast<uint32_t>(bytes.size())) {
  if (size_ > 0) holder_ = std::memcpy(::operator new(size_), bytes.data(), size_);
}

StowableBytes::StowableBytes(const StowableBytes& other)
    : holder_(other.holder_), size_(other.size_), offset_(other.offset_) {
  if (offset_ == kInMemory && size_ > 0)
    holder_ = std::memcpy(::operator new(size_), other.holder_, size_);
}

StowableBytes::StowableBytes(StowableBytes&& other) noexcept
    : holder_(std::exchange(other.holder_, nullptr)),
      size_(std::exchange(other.size_, 0)),
      offset_(std::exchange(other.offset_, kInMemory)) {}

StowableBytes& StowableBytes::operator=(StowableBytes other) noexcept {
  std::swap(holder_, other.holder_);
  std::swap(size_, other.size_);
  std::swap(offset_, other.offset_);
  return *this;
}

StowableBytes::~StowableBytes() {
  if (offset_ == kInMemory) ::operator delete(holder_);
}

Bytes StowableBytes::Read() const {
  if (size_ == 0) return {};
  if (offset_ == kInMemory) return {static_cast<const char*>(holder_), size_};
  return static_cast<const ScratchFile*>(holder_)->Read(offset_ * kUnit, size_);
}

void StowableBytes::Stow(ScratchFile& file) {
  if (offset_ != kInMemory || size_ == 0) return;
  Bytes padded = Read();
  padded.resize((size_ + kUnit - 1) / kUnit * kUnit);
  const uint64_t offset = file.Append(padded) / kUnit;
  if (offset >= kInMemory) return;
  ::operator delete(std::exchange(holder_, &file));
  offset_ = static_cast<uint32_t>(offset);
}

}  // namespace databuild
