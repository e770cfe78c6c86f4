#include "manifests/bundles/earlier_bundle.h"

#include <tbb/parallel_for.h>
#include <zstd.h>

#include <algorithm>
#include <atomic>

namespace databuild {

std::optional<EarlierBundle> EarlierBundle::Open(const std::string& path, const BundleNotes& notes,
                                                 const runtime::BundleKey* key) {
  Result<MappedFile> mapped = MappedFile::Open(path);
  if (!mapped.ok() || EntryOf(mapped->bytes()) != notes.entry) return std::nullopt;
  EarlierBundle earlier;
  earlier.file_ = *std::move(mapped);
  earlier.notes_ = &notes;
  earlier.key_ = key;
  uint64_t end = sizeof(bundle::Header);
  for (const BlockNote& block : notes.blocks) {
    earlier.offsets_.push_back(end);
    end += block.row.stored_size;
  }
  const ByteView bytes = earlier.file_.bytes();
  if (end > bytes.size() ||
      HashOfEdges(bytes.substr(0, sizeof(bundle::Header)), bytes.substr(end)) != notes.edges)
    return std::nullopt;
  std::atomic<bool> sound = true;
  tbb::parallel_for(size_t{0}, notes.blocks.size(), [&](size_t index) {
    const BlockNote& block = notes.blocks[index];
    if (Hash64(earlier.StoredBytes(block)) != block.stored) sound = false;
  });
  if (!sound) return std::nullopt;
  return earlier;
}

std::span<const BlockNote> EarlierBundle::BlocksOf(bundle::Section section) const {
  const std::vector<BlockNote>& blocks = notes_->blocks;
  const auto pages = std::ranges::partition_point(
      blocks, [](const BlockNote& block) { return HoldsValues(block.row.section); });
  const auto section_of = [](const BlockNote& block) { return block.row.section; };
  return {std::ranges::lower_bound(blocks.begin(), pages, section, {}, section_of),
          std::ranges::upper_bound(blocks.begin(), pages, section, {}, section_of)};
}

ByteView EarlierBundle::StoredBytes(const BlockNote& block) const {
  return file_.bytes().substr(offsets_[&block - notes_->blocks.data()], block.row.stored_size);
}

Result<std::vector<BlockValue>> EarlierBundle::ValuesOf(const BlockNote& block) const {
  Bytes stored(StoredBytes(block));
  Bytes raw(block.row.raw_size, '\0');
  // Past its check, the block is one that we made.
  if (!runtime::UnsealBlock(key_, block.row.section, block.row.check, stored) ||
      ZSTD_decompress(raw.data(), raw.size(), stored.data(),
                      std::min(ZSTD_findFrameCompressedSize(stored.data(), stored.size()),
                               stored.size())) != raw.size())
    return Error(codes::kBadBundle, "a bundle changed while it was read", "build again");
  std::vector<BlockValue> values(LoadRaw<uint32_t>(raw, 0));
  const size_t sizes_at = sizeof(uint32_t) + values.size() * sizeof(uint64_t);
  size_t at = sizes_at + values.size() * sizeof(uint32_t);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = {LoadRaw<uint64_t>(raw, sizeof(uint32_t) + i * sizeof(uint64_t)),
                 raw.substr(at, LoadRaw<uint32_t>(raw, sizes_at + i * sizeof(uint32_t)))};
    at += values[i].bytes.size();
  }
  return values;
}

}  // namespace databuild
