#include "manifests/bundles/bundle_encoder.h"

#include <algorithm>

#include "manifests/bundles/bundle_blocks.h"
#include "manifests/bundles/bundle_copies.h"
#include "manifests/bundles/bundle_cuts.h"

namespace databuild {
namespace {

using bundle::Section;

// Raise it when the same plan gives other bytes.
constexpr std::string_view kEncoderName = "encoder 2, ";
// Larger blocks would compress better, but a patch holds each changed block whole.
constexpr uint64_t kDataGroupLimit = 8 << 10;
constexpr uint64_t kIndexGroupLimit = 4 << 10;
// Larger values are never held in memory.
constexpr uint64_t kStreamAbove = 1 << 20;
constexpr uint64_t kCostOfValue = sizeof(uint64_t) + sizeof(uint32_t);

struct Value {
  uint64_t guid = 0;
  uint64_t size = 0;
};
using ValueSource = std::function<Status(size_t index, const ByteSink&)>;
using BlockSink = std::function<Status(RawBlock)>;

RawBlock StartBlock(Section section, std::span<const Value> values) {
  RawBlock block{{section, values.front().guid, values.back().guid}};
  AppendRaw(block.bytes, static_cast<uint32_t>(values.size()));
  for (const Value& value : values) AppendRaw(block.bytes, value.guid);
  for (const Value& value : values) AppendRaw(block.bytes, static_cast<uint32_t>(value.size));
  return block;
}

// Writes a map from GUIDs to bytes. Small values share blocks, and large ones have several.
class SectionWriter {
 public:
  SectionWriter(BlockWriter& writer, Section section, std::vector<Value> values, ValueSource source)
      : writer_(writer),
        section_(section),
        limit_(section == Section::kData || section == Section::kShared ? kDataGroupLimit
                                                                        : kIndexGroupLimit),
        values_(std::move(values)),
        source_(std::move(source)),
        gear_(writer.salt()) {}

  Status Write() {
    size_t begin = 0;
    for (size_t index = 0; index < values_.size(); ++index) {
      if (values_[index].size <= limit_) continue;
      DB_TRY(AddSmall(begin, index));
      DB_TRY(AddLarge(index));
      begin = index + 1;
    }
    DB_TRY(AddSmall(begin, values_.size()));
    return writer_.Flush();
  }

 private:
  Status Read(size_t index, const ByteSink& sink) const {
    uint64_t size = 0;
    DB_TRY(source_(index, [&](ByteView piece) {
      size += piece.size();
      return sink(piece);
    }));
    if (size == values_[index].size) return {};
    return Error(codes::kBadBundle,
                 Guid{values_[index].guid}.ToString() + " is not of its listed size",
                 "build again with --no-incremental");
  }

  Status AddSmall(size_t begin, size_t end) {
    std::vector<Groupable> items;
    for (size_t index = begin; index < end; ++index) {
      const Value& value = values_[index];
      items.push_back({value.size + kCostOfValue, Scramble(value.guid ^ writer_.salt())});
    }
    size_t first = begin;
    for (const size_t cut : CutIntoGroups(items, limit_)) {
      const size_t last = begin + cut;
      DB_TRY(writer_.Add(limit_, [this, first, last](std::vector<RawBlock>& out) {
        return MakeGroup(first, last, out.emplace_back());
      }));
      first = last;
    }
    return {};
  }

  Status MakeGroup(size_t begin, size_t end, RawBlock& block) const {
    block = StartBlock(section_, std::span(values_).subspan(begin, end - begin));
    const ByteSink append = AppendTo(block.bytes);
    for (size_t index = begin; index < end; ++index) DB_TRY(Read(index, append));
    return {};
  }

  Status AddLarge(size_t index) {
    if (values_[index].size > kStreamAbove) {
      // So that no waiting job reads the store from within the store's own sink.
      DB_TRY(writer_.Flush());
      return MakePieces(index, [&](RawBlock block) { return writer_.Add(std::move(block)); });
    }
    return writer_.Add(values_[index].size, [this, index](std::vector<RawBlock>& out) {
      return MakePieces(index, [&](RawBlock block) {
        out.push_back(std::move(block));
        return Status();
      });
    });
  }

  Status MakePieces(size_t index, const BlockSink& sink) const {
    Bytes held;
    const auto cut_while = [&](size_t at_least) -> Status {
      ByteView rest = held;
      while (rest.size() >= at_least) {
        const ByteView piece = rest.substr(0, FirstPieceSize(gear_, rest));
        // Only its row says whose it is, so it stays as it is when a copy comes or goes.
        RawBlock block{{section_, values_[index].guid, values_[index].guid}};
        AppendRaw(block.bytes, uint32_t{0});
        block.bytes += piece;
        rest.remove_prefix(piece.size());
        DB_TRY(sink(std::move(block)));
      }
      held.erase(0, held.size() - rest.size());
      return {};
    };
    DB_TRY(Read(index, [&](ByteView bytes) {
      held += bytes;
      return cut_while(kMaxPiece);
    }));
    return cut_while(1);
  }

  BlockWriter& writer_;
  Section section_;
  uint64_t limit_;
  std::vector<Value> values_;
  ValueSource source_;
  GearHash gear_;
};

Status WriteAssets(BlockWriter& writer, Section section, const std::vector<StoredItem>& stored,
                   BlobStore& store) {
  std::vector<Value> values;
  values.reserve(stored.size());
  for (const StoredItem& each : stored) values.push_back({each.key, each.item->size});
  const auto source = [&](size_t index, const ByteSink& sink) {
    return StreamItem(store, *stored[index].item, sink);
  };
  return SectionWriter(writer, section, std::move(values), source).Write();
}

Status WriteIndex(BlockWriter& writer, const std::vector<BundleItem>& items) {
  std::vector<Value> values;
  values.reserve(items.size());
  for (const BundleItem& item : items)
    values.push_back({item.guid.value, sizeof item.size + item.path.size()});
  const auto source = [&](size_t index, const ByteSink& sink) -> Status {
    DB_TRY(sink(bundle::BytesOf(items[index].size)));
    return sink(items[index].path);
  };
  return SectionWriter(writer, Section::kIndex, std::move(values), source).Write();
}

Status WriteFixups(BlockWriter& writer, const std::vector<WeakFixup>& fixups) {
  std::vector<Value> values;
  std::vector<Bytes> lists;
  for (const WeakFixup& fixup : fixups) {
    if (values.empty() || values.back().guid != fixup.holder.value) {
      values.push_back({fixup.holder.value});
      lists.emplace_back();
    }
    AppendRaw(lists.back(), bundle::Fixup{fixup.offset, fixup.target.value});
    values.back().size = lists.back().size();
  }
  const auto source = [&](size_t index, const ByteSink& sink) { return sink(lists[index]); };
  return SectionWriter(writer, Section::kFixups, std::move(values), source).Write();
}

Status WriteCopies(BlockWriter& writer, const std::vector<ItemCopy>& copies) {
  std::vector<Value> values;
  values.reserve(copies.size());
  for (const ItemCopy& copy : copies) values.push_back({copy.guid, sizeof copy.number});
  const auto source = [&](size_t index, const ByteSink& sink) {
    return sink(bundle::BytesOf(copies[index].number));
  };
  return SectionWriter(writer, Section::kCopies, std::move(values), source).Write();
}

}  // namespace

Result<bundle::Sha> StampOf(const BundlePlan& plan, BlobStore& store) {
  if (std::ranges::adjacent_find(plan.items, std::greater_equal(), &BundleItem::guid) !=
          plan.items.end() ||
      !std::ranges::is_sorted(plan.fixups, {}, &WeakFixup::holder))
    return Error(codes::kBadBundle, "a bundle's assets are out of order", "report this as a bug");
  Sha256Stream hasher;
  hasher.Update(std::string(kEncoderName) + CompressorName());
  hasher.Update(bundle::BytesOf(uint64_t{plan.items.size()}));
  for (const BundleItem& item : plan.items) {
    if (item.path.size() > bundle::kMaxPath)
      return Error(codes::kBadPath, item.guid.ToString() + " has a path of over 64 KiB",
                   "shorten it");
    DB_ASSIGN(const Digest digest, ShippedDigest(store, item));
    hasher.Update(bundle::BytesOf(std::array{item.guid.value, item.size, item.path.size()}));
    hasher.Update(item.path);
    hasher.Update(digest.view());
  }
  for (const WeakFixup& fixup : plan.fixups)
    hasher.Update(
        bundle::BytesOf(std::array{fixup.holder.value, fixup.offset, fixup.target.value}));
  return hasher.Finish().bytes;
}

Result<Digest> EncodeBundle(const BundlePlan& plan, const bundle::Sha& stamp, BlobStore& store,
                            const runtime::BundleKey* key, const ByteSink& sink) {
  DB_ASSIGN(const BundleContents contents, SortContents(plan.items, store));
  BlockWriter writer(key, sink);
  DB_TRY(WriteAssets(writer, Section::kData, contents.single, store));
  DB_TRY(WriteIndex(writer, plan.items));
  DB_TRY(WriteFixups(writer, plan.fixups));
  DB_TRY(WriteCopies(writer, contents.copies));
  DB_TRY(WriteAssets(writer, Section::kShared, contents.shared, store));
  return writer.Finish(stamp);
}

}  // namespace databuild
