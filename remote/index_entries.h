#pragma once
#include <deque>

#include "remote/index_format.h"
#include "store/scratch_file.h"

namespace databuild {

/// Entries on their way into an index. There are several for each asset, so only their keys are in
/// memory.
class IndexEntries {
 public:
  explicit IndexEntries(ScratchFile& values) : values_(values) {}

  void Add(const IndexEntry& entry);
  /// Puts them in key order, each key once.
  void Sort();

  size_t size() const { return slots_.size(); }
  const Hash& KeyAt(size_t index) const { return slots_[index].key; }
  IndexEntry At(size_t index) const;
  /// After Sort.
  std::optional<size_t> PlaceOf(const Hash& key) const;

 private:
  struct Slot {
    Hash key;
    uint64_t offset = 0;
    uint32_t size = 0;
    uint32_t period = 0;
  };

  ScratchFile& values_;
  std::deque<Slot> slots_;
};

}  // namespace databuild
