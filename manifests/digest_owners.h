#pragma once
#include <vector>

#include "core/digest.h"

namespace databuild {

/// Which assets have, or have had, which bytes. It keeps 32 bits of a digest, so it may see a copy
/// where there is none, and never misses one.
class DigestOwners {
 public:
  static uint64_t Pair(const Digest& digest, uint32_t id) {
    return uint64_t{LoadRaw<uint32_t>(digest.view(), 0)} << 32 | id;
  }

  DigestOwners() = default;
  explicit DigestOwners(std::vector<uint64_t> pairs);

  /// The ids of those that may have these bytes.
  std::vector<uint32_t> Of(const Digest& digest) const;
  /// Adds the pairs. False, with nothing added, when two assets would share one of their digests.
  [[nodiscard]] bool AddUnshared(std::vector<uint64_t> pairs);

  DATABUILD_FIELDS(pairs_)

 private:
  size_t size() const { return pairs_.size() / sizeof(uint64_t); }
  uint64_t At(size_t index) const { return LoadRaw<uint64_t>(pairs_, index * sizeof(uint64_t)); }
  /// Where those with this pair's digest start.
  size_t FirstLike(uint64_t pair) const;

  /// Sorted, as raw bytes so that millions are stored with one copy.
  Bytes pairs_;
};

}  // namespace databuild
