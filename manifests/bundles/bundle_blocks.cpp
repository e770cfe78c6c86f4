#include "manifests/bundles/bundle_blocks.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>
#include <zstd.h>

#include <utility>

#include "core/platform/system.h"
#include "manifests/bundles/bundle_cuts.h"

namespace databuild {
namespace {

using bundle::BytesOf;
using bundle::Row;
using bundle::Section;

constexpr int kLevel = 6;
constexpr uint64_t kBatchSize = 16 << 20;
// From this size, bytes are not gathered before a write, and are hashed beside it.
constexpr size_t kLongRun = 256 << 10;
constexpr uint64_t kRowsPerPage = 32;

Diagnostic CannotSeal() {
  return Error(codes::kIo, "OpenSSL could not hash or encrypt a bundle",
               "check that OpenSSL's configuration allows SHA-256 and AES-256-SIV");
}

size_t RoundUp(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// The pieces of one large value share a GUID, so their contents tell them apart.
uint64_t PriorityOf(const Row& row, uint64_t salt) {
  const bool alone = row.first_guid == row.last_guid;
  return Scramble(alone ? LoadRaw<uint64_t>(BytesOf(row.check), 0) : row.last_guid + ~salt);
}

}  // namespace

std::string CompressorName() {
  return fmt::format("zstd {} level {}", ZSTD_versionString(), kLevel);
}

BlockWriter::BlockWriter(const runtime::BundleKey* key, ByteSink sink, const EarlierBundle* earlier)
    : key_(key), sink_(std::move(sink)), earlier_(earlier) {
  bundle::Header header;
  if (key != nullptr) {
    header.encrypted = 1;
    header.key_id = key->id();
  }
  held_ = header_ = BytesOf(header);
  size_ = header_.size();
  if (earlier == nullptr) return;
  by_raw_.reserve(earlier->notes().blocks.size());
  for (const BlockNote& block : earlier->notes().blocks) {
    by_raw_[block.raw] = &block;
    if (block.recipe.is_zero()) continue;
    std::span<const BlockNote>& made = by_recipe_[block.recipe];
    made = {made.empty() ? &block : made.data(), made.size() + 1};
  }
}

Status BlockWriter::Wait(uint64_t size, Waiting waiting) {
  waiting_.push_back(std::move(waiting));
  waiting_size_ += size;
  return waiting_size_ < kBatchSize ? Status() : Flush();
}

Status BlockWriter::Add(uint64_t size, BlockJob job) { return Wait(size, {std::move(job)}); }

std::span<const BlockNote> BlockWriter::BlocksMadeBy(const Hash& recipe) const {
  const auto found = by_recipe_.find(recipe);
  return found == by_recipe_.end() ? std::span<const BlockNote>() : found->second;
}

Status BlockWriter::Copy(std::span<const BlockNote> blocks) {
  for (const BlockNote& block : blocks) DB_TRY(Wait(block.row.stored_size, {nullptr, &block}));
  return {};
}

Status BlockWriter::Add(RawBlock block) {
  const uint64_t size = block.bytes.size();
  return Add(size, [block = std::move(block)](std::vector<RawBlock>& out) mutable {
    out.push_back(std::move(block));
    return Status();
  });
}

Result<BlockWriter::Packed> BlockWriter::Pack(const RawBlock& block) const {
  BlockNote note{block.row, block.is_piece, block.recipe, Hash128(block.bytes)};
  note.raw.bytes[0] ^= static_cast<uint8_t>(SealedAs(block.row.section));
  note.row.raw_size = static_cast<uint32_t>(block.bytes.size());
  if (const auto same = by_raw_.find(note.raw); same != by_raw_.end()) {
    const BlockNote& earlier = *same->second;
    note.row.check = earlier.row.check;
    note.row.stored_size = earlier.row.stored_size;
    note.stored = earlier.stored;
    return Packed{note, {}, earlier_->StoredBytes(earlier)};
  }
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  Bytes stored(ZSTD_compressBound(block.bytes.size()), '\0');
  const size_t size = context == nullptr
                          ? 0
                          : ZSTD_compressCCtx(context.get(), stored.data(), stored.size(),
                                              block.bytes.data(), block.bytes.size(), kLevel);
  if (size == 0 || ZSTD_isError(size))
    return Error(codes::kIo, "zstd could not compress a bundle", "free some memory");
  stored.resize(size);
  if (key_ != nullptr) stored.resize(RoundUp(size, bundle::kBlockPadding));
  const auto check = runtime::SealBlock(key_, block.row.section, stored);
  if (!check) return CannotSeal();
  note.row.check = *check;
  note.row.stored_size = static_cast<uint32_t>(stored.size());
  note.stored = Hash64(stored);
  return Packed{note, std::move(stored)};
}

Status BlockWriter::Write(ByteView bytes) {
  Status written;
  const auto hash = [&] { hasher_.Update(bytes); };
  const auto write = [&] { written = sink_(bytes); };
  if (bytes.size() >= kLongRun) {
    tbb::this_task_arena::isolate([&] { tbb::parallel_invoke(hash, write); });
  } else if (!bytes.empty()) {
    hash();
    write();
  }
  return written;
}

Status BlockWriter::WriteHeld() {
  DB_TRY(Write(held_));
  held_.clear();
  return Write(std::exchange(held_run_, {}));
}

Status BlockWriter::Append(const BlockNote& note, ByteView fresh, ByteView copied) {
  notes_.push_back(note);
  size_ += note.row.stored_size;
  if (!held_run_.empty() && copied.data() == held_run_.data() + held_run_.size()) {
    held_run_ = {held_run_.data(), held_run_.size() + copied.size()};
    return {};
  }
  if (held_run_.size() >= kLongRun) DB_TRY(WriteHeld());
  held_.append(std::exchange(held_run_, copied)).append(fresh);
  return {};
}

Status BlockWriter::Flush() {
  if (Interrupted()) return InterruptedError();
  const std::vector<Waiting> waiting = std::exchange(waiting_, {});
  waiting_size_ = 0;
  std::vector<std::vector<Packed>> made(waiting.size());
  std::vector<Status> statuses(waiting.size());
  const auto run = [&](size_t index) -> Status {
    std::vector<RawBlock> blocks;
    if (waiting[index].job) DB_TRY(waiting[index].job(blocks));
    for (const RawBlock& block : blocks) {
      DB_ASSIGN(made[index].emplace_back(), Pack(block));
    }
    return {};
  };
  // Isolated, since this may be called from within a store's sink.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(size_t{0}, made.size(), [&](size_t index) { statuses[index] = run(index); });
  });
  for (size_t index = 0; index < waiting.size(); ++index) {
    DB_TRY(statuses[index]);
    if (const BlockNote* earlier = waiting[index].earlier)
      DB_TRY(Append(*earlier, {}, earlier_->StoredBytes(*earlier)));
    for (const Packed& block : made[index]) DB_TRY(Append(block.note, block.fresh, block.copied));
  }
  return WriteHeld();
}

Status BlockWriter::WriteTable(bundle::Anchor& anchor) {
  std::vector<Groupable> items;
  items.reserve(notes_.size());
  for (const BlockNote& note : notes_) items.push_back({1, PriorityOf(note.row, salt())});
  while (items.size() > (anchor.depth == 0 ? 0 : 1)) {
    const size_t level = notes_.size() - items.size();
    std::vector<Groupable> pages;
    size_t begin = 0;
    for (const size_t end : CutIntoGroups(items, kRowsPerPage)) {
      RawBlock page{{.section = Section::kTable}};
      for (; begin < end; ++begin) page.bytes += BytesOf(notes_[level + begin].row);
      DB_TRY(Add(std::move(page)));
      pages.push_back({1, Scramble(items[end - 1].priority)});
    }
    DB_TRY(Flush());
    items = std::move(pages);
    ++anchor.depth;
  }
  if (!notes_.empty()) anchor.root = notes_.back().row;
  anchor.blocks_end = size_;
  return {};
}

Result<BundleNotes> BlockWriter::Finish(const bundle::Sha& stamp) {
  bundle::Anchor anchor{.stamp = stamp};
  DB_TRY(Flush());
  DB_TRY(WriteTable(anchor));
  Bytes tail;
  if (key_ != nullptr) {
    const size_t unpadded = size_ + bundle::kTrailerSize;
    const auto filler =
        runtime::MakeFiller(*key_, RoundUp(unpadded, bundle::kFilePadding) - unpadded);
    if (!filler) return CannotSeal();
    tail = *filler;
  }
  Bytes sealed(BytesOf(anchor));
  const auto check = runtime::SealBlock(key_, Section::kAnchor, sealed);
  if (!check) return CannotSeal();
  hasher_.Update(tail.append(sealed).append(BytesOf(*check)));
  const Digest digest = hasher_.Finish();
  DB_TRY(sink_(tail.append(digest.view())));
  return BundleNotes{
      {size_ + tail.size(), digest}, stamp, HashOfEdges(header_, tail), std::move(notes_)};
}

}  // namespace databuild
