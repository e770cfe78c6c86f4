#include "runtime/bundle_reader.h"

#include <algorithm>

namespace databuild::runtime {

BundleStatus BundleReader::Add(std::string_view bytes, std::span<const BundleKey> keys) {
  BundleFile file;
  BundleStatus status = file.Open(bytes, keys);
  if (status != BundleStatus::kOk) return status;
  decltype(fixups_) fixups;
  status = file.ForEachFixup([&](uint64_t holder, bundle::Fixup fixup) {
    fixups[{holder, fixup.offset}] = fixup.target;
  });
  if (status != BundleStatus::kOk) return status;
  fixups_.merge(fixups);
  bundles_.push_back(std::move(file));
  if (bundles_.size() == 1) {
    unlisted_ = {0};
    return status;
  }
  if (bundles_.size() == 2) {
    unlisted_.clear();
    Index(0);
  }
  Index(bundles_.size() - 1);
  return status;
}

void BundleReader::Index(size_t number) {
  const BundleStatus status =
      bundles_[number].ForEachGuid([&](uint64_t guid) { holders_.try_emplace(guid, number); });
  if (status != BundleStatus::kOk) unlisted_.push_back(number);
}

BundleStatus BundleReader::Stream(uint64_t guid, const PieceSink& sink) const {
  constexpr uint64_t kWidth = sizeof guid;
  uint64_t start = 0;
  const PieceSink restore = [&](std::string_view piece) {
    const uint64_t end = start + piece.size();
    std::string edited;
    // A reference may lie across two pieces.
    auto fixup = fixups_.lower_bound({guid, start - (std::min)(start, kWidth - 1)});
    for (; fixup != fixups_.end() && fixup->first < std::pair(guid, end); ++fixup) {
      if (edited.empty()) edited = piece;
      const uint64_t offset = fixup->first.second;
      for (uint64_t at = (std::max)(offset, start); at < (std::min)(offset + kWidth, end); ++at)
        edited[at - start] = bundle::BytesOf(fixup->second)[at - offset];
    }
    start = end;
    return sink(edited.empty() ? piece : edited);
  };
  const auto holder = holders_.find(guid);
  const bool listed = holder != holders_.end();
  for (const size_t number : unlisted_) {
    if (listed && number >= holder->second) break;
    const BundleStatus status = bundles_[number].Stream(guid, restore);
    if (status != BundleStatus::kNotFound) return status;
  }
  return listed ? bundles_[holder->second].Stream(guid, restore) : BundleStatus::kNotFound;
}

BundleStatus BundleReader::Read(uint64_t guid, std::string& bytes) const {
  bytes.clear();
  const BundleStatus status = Stream(guid, [&](std::string_view piece) {
    bytes += piece;
    return true;
  });
  if (status != BundleStatus::kOk) bytes.clear();
  return status;
}

}  // namespace databuild::runtime
