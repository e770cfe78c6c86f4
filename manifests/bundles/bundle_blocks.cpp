#include "manifests/bundles/bundle_blocks.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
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

BlockWriter::BlockWriter(const runtime::BundleKey* key, ByteSink sink)
    : key_(key), sink_(std::move(sink)) {
  bundle::Header header;
  if (key != nullptr) {
    header.encrypted = 1;
    header.key_id = key->id();
  }
  Append(BytesOf(header));
}

void BlockWriter::Append(ByteView bytes) {
  unwritten_ += bytes;
  hasher_.Update(bytes);
  size_ += bytes.size();
}

Status BlockWriter::Add(uint64_t size, BlockJob job) {
  jobs_.push_back(std::move(job));
  waiting_size_ += size;
  return waiting_size_ < kBatchSize ? Status() : Flush();
}

Status BlockWriter::Add(RawBlock block) {
  const uint64_t size = block.bytes.size();
  return Add(size, [block = std::move(block)](std::vector<RawBlock>& out) mutable {
    out.push_back(std::move(block));
    return Status();
  });
}

Status BlockWriter::Pack(RawBlock& block) const {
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
  block.row.check = *check;
  block.row.raw_size = static_cast<uint32_t>(block.bytes.size());
  block.row.stored_size = static_cast<uint32_t>(stored.size());
  block.bytes = std::move(stored);
  return {};
}

Status BlockWriter::Flush() {
  if (Interrupted()) return InterruptedError();
  const std::vector<BlockJob> jobs = std::exchange(jobs_, {});
  waiting_size_ = 0;
  std::vector<std::vector<RawBlock>> made(jobs.size());
  std::vector<Status> statuses(jobs.size());
  const auto run = [&](size_t index) -> Status {
    DB_TRY(jobs[index](made[index]));
    for (RawBlock& block : made[index]) DB_TRY(Pack(block));
    return {};
  };
  // Isolated, since this may be called from within a store's sink.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(size_t{0}, jobs.size(), [&](size_t index) { statuses[index] = run(index); });
  });
  for (size_t index = 0; index < jobs.size(); ++index) {
    DB_TRY(statuses[index]);
    for (const RawBlock& block : made[index]) {
      rows_.push_back(block.row);
      Append(block.bytes);
    }
  }
  return sink_(std::exchange(unwritten_, {}));
}

Status BlockWriter::WriteTable(bundle::Anchor& anchor) {
  std::vector<Groupable> items;
  for (const Row& row : rows_) items.push_back({1, PriorityOf(row, salt())});
  while (rows_.size() > (anchor.depth == 0 ? 0 : 1)) {
    const std::vector<Row> rows = std::exchange(rows_, {});
    std::vector<Groupable> pages;
    size_t begin = 0;
    for (const size_t end : CutIntoGroups(items, kRowsPerPage)) {
      RawBlock page{{.section = Section::kTable}};
      for (; begin < end; ++begin) page.bytes += BytesOf(rows[begin]);
      DB_TRY(Add(std::move(page)));
      pages.push_back({1, Scramble(items[end - 1].priority)});
    }
    DB_TRY(Flush());
    items = std::move(pages);
    ++anchor.depth;
  }
  if (!rows_.empty()) anchor.root = rows_[0];
  anchor.blocks_end = size_;
  return {};
}

Result<Digest> BlockWriter::Finish(const bundle::Sha& stamp) {
  bundle::Anchor anchor{.stamp = stamp};
  DB_TRY(Flush());
  DB_TRY(WriteTable(anchor));
  if (key_ != nullptr) {
    const size_t unpadded = size_ + bundle::kTrailerSize;
    const auto filler =
        runtime::MakeFiller(*key_, RoundUp(unpadded, bundle::kFilePadding) - unpadded);
    if (!filler) return CannotSeal();
    Append(*filler);
  }
  Bytes sealed(BytesOf(anchor));
  const auto check = runtime::SealBlock(key_, Section::kAnchor, sealed);
  if (!check) return CannotSeal();
  Append(sealed);
  Append(BytesOf(*check));
  const Digest digest = hasher_.Finish();
  DB_TRY(sink_(unwritten_.append(digest.view())));
  return digest;
}

}  // namespace databuild
