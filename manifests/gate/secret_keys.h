#pragma once
#include <unordered_map>
#include <vector>

#include "core/bytes.h"

namespace databuild {

/// Finds keys in bytes: raw, or as hex digits in either case, in UTF-8 or UTF-16.
class KeyFinder {
 public:
  /// No form of a key is longer.
  static constexpr size_t kReach = 128;

  /// The keys are numbered from `first`.
  KeyFinder(const std::vector<Bytes>& keys, size_t first);

  bool empty() const { return forms_.empty(); }
  /// With repeats.
  std::vector<size_t> Find(ByteView bytes) const;

 private:
  struct Form {
    Bytes bytes;
    size_t key = 0;
  };
  struct Place {
    size_t form = 0;
    size_t offset = 0;
  };

  std::vector<Form> forms_;
  /// By each run of 8 bytes near the start of a form.
  std::unordered_multimap<uint64_t, Place> runs_;
};

}  // namespace databuild
