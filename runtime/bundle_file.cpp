#include "runtime/bundle_file.h"

#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <set>

namespace databuild::runtime {
namespace {

using bundle::Row;
using bundle::Section;
using enum BundleStatus;

template <typename T>
T Peek(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

bool Decompress(std::string_view stored, std::string& raw) {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  // Padding may follow the frame.
  const size_t frame = ZSTD_findFrameCompressedSize(stored.data(), stored.size());
  return context != nullptr && !ZSTD_isError(frame) &&
         ZSTD_decompressDCtx(context.get(), raw.data(), raw.size(), stored.data(), frame) ==
             raw.size();
}

}  // namespace

bool BundleFile::DigestMatches(std::string_view bytes) {
  if (bytes.size() < sizeof(bundle::Sha)) return false;
  const size_t end = bytes.size() - sizeof(bundle::Sha);
  return Sha256Of(bytes.substr(0, end)) == Peek<bundle::Sha>(bytes, end);
}

BundleStatus BundleFile::Open(std::string_view bytes, std::span<const BundleKey> keys) {
  *this = {};
  if (!bytes.starts_with(bundle::kMagic)) return kNotABundle;
  if (bytes.size() < sizeof(bundle::Header) + bundle::kTrailerSize) return kDamaged;
  const auto header = Peek<bundle::Header>(bytes, 0);
  if (header.version < bundle::kOldestVersion || header.version > bundle::kVersion)
    return kOtherVersion;
  if (header.encrypted != (header.key_id == bundle::KeyId{} ? 0 : 1)) return kDamaged;
  if (header.encrypted != 0) {
    const auto found = std::ranges::find(keys, header.key_id, &BundleKey::id);
    if (found == keys.end()) return kLocked;
    key_ = *found;
  }
  bytes_ = bytes;
  if (ReadAnchor() && ReadTable()) return kOk;
  *this = {};
  return kDamaged;
}

bool BundleFile::ReadAnchor() {
  const size_t start = bytes_.size() - bundle::kTrailerSize;
  std::string anchor(bytes_.substr(start, sizeof anchor_));
  const auto check = Peek<bundle::Check>(bytes_, start + sizeof anchor_);
  if (!UnsealBlock(key(), Section::kAnchor, check, anchor)) return false;
  anchor_ = Peek<bundle::Anchor>(anchor, 0);
  if (anchor_.depth > bundle::kMaxDepth || anchor_.blocks_end > start ||
      anchor_.blocks_end < sizeof(bundle::Header))
    return false;
  const std::string_view filler = bytes_.substr(anchor_.blocks_end, start - anchor_.blocks_end);
  if (!key_) return filler.empty();
  return bytes_.size() % bundle::kFilePadding == 0 && filler.size() < bundle::kFilePadding &&
         MakeFiller(*key_, filler.size()) == filler;
}

bool BundleFile::ReadTable() {
  // Each level ends where the one above it starts, so no two blocks overlap.
  uint64_t start = anchor_.blocks_end;
  const auto claim = [&](const Row& row) {
    if (row.stored_size < bundle::kMinStored || row.stored_size > start - sizeof(bundle::Header))
      return false;
    start -= row.stored_size;
    blocks_.push_back({row});
    return true;
  };
  const auto place = [&] {
    uint64_t offset = start;
    for (Block& block : blocks_) {
      block.offset = offset;
      offset += block.row.stored_size;
    }
  };
  if (anchor_.depth > 0 && !claim(anchor_.root)) return false;
  place();
  std::string raw;
  for (uint64_t level = 0; level < anchor_.depth; ++level) {
    std::vector<Block> pages;
    pages.swap(blocks_);
    for (const Block& page : pages) {
      if (page.row.section != Section::kTable || !ReadBlock(page, raw)) return false;
      if (raw.size() % sizeof(Row) != 0) return false;
      for (size_t at = 0; at < raw.size(); at += sizeof(Row)) {
        if (!claim(Peek<Row>(raw, at))) return false;
      }
    }
    place();
  }
  Row before;
  for (const Block& block : blocks_) {
    const Row& row = block.row;
    if (!HoldsValues(row.section) || row.first_guid > row.last_guid ||
        std::pair(row.section, row.first_guid) < std::pair(before.section, before.last_guid))
      return false;
    before = row;
  }
  return start == sizeof(bundle::Header);
}

bool BundleFile::ReadBlock(const Block& block, std::string& raw) const {
  const Row& row = block.row;
  if (row.raw_size > bundle::kMaxBlock || row.stored_size > 2 * bundle::kMaxBlock) return false;
  std::string stored(bytes_.substr(block.offset, row.stored_size));
  raw.resize(row.raw_size);
  return UnsealBlock(key(), row.section, row.check, stored) && Decompress(stored, raw);
}

BundleStatus BundleFile::VisitBlock(const Block& block, const PieceVisitor& visit) const {
  std::string raw;
  if (!ReadBlock(block, raw) || raw.size() < sizeof(uint32_t)) return kDamaged;
  const uint64_t count = Peek<uint32_t>(raw, 0);
  if (count == 0) {
    if (block.row.first_guid != block.row.last_guid) return kDamaged;
    return visit(block.row.first_guid, std::string_view(raw).substr(sizeof(uint32_t)));
  }
  const uint64_t sizes_at = sizeof(uint32_t) + count * sizeof(uint64_t);
  uint64_t at = sizes_at + count * sizeof(uint32_t);
  if (at > raw.size()) return kDamaged;
  uint64_t before = 0;
  for (uint64_t index = 0; index < count; ++index) {
    const auto guid = Peek<uint64_t>(raw, sizeof(uint32_t) + index * sizeof(uint64_t));
    const auto size = Peek<uint32_t>(raw, sizes_at + index * sizeof(uint32_t));
    if (size > raw.size() - at || (index == 0 ? guid != block.row.first_guid : guid <= before))
      return kDamaged;
    const BundleStatus status = visit(guid, std::string_view(raw).substr(at, size));
    if (status != kOk) return status;
    at += size;
    before = guid;
  }
  return at == raw.size() && before == block.row.last_guid ? kOk : kDamaged;
}

BundleStatus BundleFile::VisitSection(Section section, const PieceVisitor& visit) const {
  for (const Block& block : blocks_) {
    if (block.row.section != section) continue;
    if (const BundleStatus status = VisitBlock(block, visit); status != kOk) return status;
  }
  return kOk;
}

BundleStatus BundleFile::StreamValue(Section section, uint64_t guid, const PieceSink& sink) const {
  bool found = false;
  const PieceVisitor visit = [&](uint64_t owner, std::string_view piece) {
    if (owner != guid) return kOk;
    found = true;
    return piece.empty() || sink(piece) ? kOk : kStopped;
  };
  auto block = std::ranges::partition_point(blocks_, [&](const Block& each) {
    return std::pair(each.row.section, each.row.last_guid) < std::pair(section, guid);
  });
  for (; block != blocks_.end(); ++block) {
    if (block->row.section != section || block->row.first_guid > guid) break;
    if (const BundleStatus status = VisitBlock(*block, visit); status != kOk) return status;
  }
  return found ? kOk : kNotFound;
}

BundleStatus BundleFile::Stream(uint64_t guid, const PieceSink& sink) const {
  BundleStatus status = StreamValue(Section::kData, guid, sink);
  if (status != kNotFound) return status;
  std::string number;
  status = StreamValue(Section::kCopies, guid, [&](std::string_view piece) {
    number += piece;
    return number.size() <= sizeof(uint64_t);
  });
  if (status == kNotFound) return status;
  if (status != kOk || number.size() != sizeof(uint64_t)) return kDamaged;
  status = StreamValue(Section::kShared, Peek<uint64_t>(number, 0), sink);
  return status == kNotFound ? kDamaged : status;
}

BundleStatus BundleFile::List(std::vector<BundleEntry>& entries) const {
  const size_t first = entries.size();
  return VisitSection(Section::kIndex, [&](uint64_t guid, std::string_view piece) {
    if (entries.size() == first || entries.back().guid != guid) {
      if (piece.size() < sizeof(uint64_t)) return kDamaged;
      entries.push_back({guid, Peek<uint64_t>(piece, 0), {}});
      piece.remove_prefix(sizeof(uint64_t));
    }
    entries.back().path += piece;
    return entries.back().path.size() <= bundle::kMaxPath ? kOk : kDamaged;
  });
}

BundleStatus BundleFile::ForEachGuid(const std::function<void(uint64_t)>& visit) const {
  return VisitSection(Section::kIndex, [&](uint64_t guid, std::string_view) {
    visit(guid);
    return kOk;
  });
}

BundleStatus BundleFile::ForEachFixup(
    const std::function<void(uint64_t, bundle::Fixup)>& visit) const {
  uint64_t holder = 0;
  std::string rest;
  const BundleStatus status =
      VisitSection(Section::kFixups, [&](uint64_t guid, std::string_view piece) {
        if (guid != holder && !rest.empty()) return kDamaged;
        holder = guid;
        rest += piece;
        size_t at = 0;
        for (; rest.size() - at >= sizeof(bundle::Fixup); at += sizeof(bundle::Fixup))
          visit(holder, Peek<bundle::Fixup>(rest, at));
        rest.erase(0, at);
        return kOk;
      });
  return rest.empty() ? status : kDamaged;
}

BundleStatus BundleFile::MeasureSection(Section section, Sizes& sizes) const {
  return VisitSection(section, [&](uint64_t guid, std::string_view piece) {
    sizes[guid] += piece.size();
    return kOk;
  });
}

BundleStatus BundleFile::Verify() const {
  std::vector<BundleEntry> entries;
  if (!DigestMatches(bytes_) || List(entries) != kOk ||
      ForEachFixup([](uint64_t, bundle::Fixup) {}) != kOk)
    return kDamaged;
  Sizes listed;
  for (const BundleEntry& entry : entries) listed[entry.guid] = entry.size;
  Sizes stored;
  Sizes shared;
  // A sound bundle holds nothing that it does not list.
  std::set<uint64_t> used;
  const auto add_copy = [&](uint64_t guid, std::string_view number) {
    if (number.size() != sizeof(uint64_t)) return kDamaged;
    const auto found = shared.find(Peek<uint64_t>(number, 0));
    if (found == shared.end()) return kDamaged;
    used.insert(found->first);
    return stored.emplace(guid, found->second).second ? kOk : kDamaged;
  };
  const bool sound = MeasureSection(Section::kData, stored) == kOk &&
                     MeasureSection(Section::kShared, shared) == kOk &&
                     VisitSection(Section::kCopies, add_copy) == kOk;
  return sound && stored == listed && used.size() == shared.size() ? kOk : kDamaged;
}

}  // namespace databuild::runtime
