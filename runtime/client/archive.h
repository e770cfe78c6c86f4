#pragma once
#include <array>
#include <mutex>

#include "core/digest.h"
#include "core/result.h"

namespace databuild::client {

/// Blobs in a folder. Each appears by rename and is checked when read, so processes share one with
/// no lock, and neither a kill nor a power cut needs a repair.
class Archive {
 public:
  /// With no folder, it keeps nothing.
  explicit Archive(std::string folder) : folder_(std::move(folder)) {}

  /// By its size alone.
  bool Has(const Digest& digest, uint64_t size) const;
  Result<Bytes> Read(const Digest& digest) const;
  /// A blob that cannot be written is only downloaded again.
  void Keep(const Digest& digest, ByteView bytes);

 private:
  const std::string folder_;
  std::array<std::once_flag, 256> swept_;
};

}  // namespace databuild::client
