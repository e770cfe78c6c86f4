#include "manifests/bundles/bundle_sections.h"

#include <algorithm>

#include "core/guid.h"
#include "manifests/bundles/bundle_cuts.h"

namespace databuild {
namespace {

using bundle::Section;

// Larger blocks would compress better, but a patch holds each changed block whole.
constexpr uint64_t kDataGroupLimit = 8 << 10;
constexpr uint64_t kIndexGroupLimit = 4 << 10;
// Larger values are never held in memory.
constexpr uint64_t kStreamAbove = 1 << 20;
constexpr uint64_t kCostOfValue = sizeof(uint64_t) + sizeof(uint32_t);

using BlockSink = std::function<Status(RawBlock)>;

bool HoldsAssets(Section section) {
  return section == Section::kData || section == Section::kShared;
}

uint64_t GroupLimitOf(Section section) {
  return HoldsAssets(section) ? kDataGroupLimit : kIndexGroupLimit;
}

uint64_t PriorityAfter(uint64_t guid, uint64_t salt) { return Scramble(guid ^ salt); }

RawBlock StartBlock(Section section, std::span<const SectionValue> values) {
  RawBlock block{{section, values.front().guid, values.back().guid}};
  AppendRaw(block.bytes, static_cast<uint32_t>(values.size()));
  for (const SectionValue& value : values) AppendRaw(block.bytes, value.guid);
  for (const SectionValue& value : values)
    AppendRaw(block.bytes, static_cast<uint32_t>(value.size));
  return block;
}

class SectionWriter {
 public:
  SectionWriter(BlockWriter& writer, const SectionValues& values)
      : writer_(writer),
        section_(values.section),
        limit_(GroupLimitOf(section_)),
        values_(values.values),
        source_(values.source),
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

  // Zero for values that cost no more to make than to look up.
  Hash RecipeOf(size_t begin, size_t end) const {
    if (!HoldsAssets(section_)) return {};
    Bytes recipe(bundle::BytesOf(section_));
    for (size_t index = begin; index < end; ++index) {
      AppendRaw(recipe, std::array{values_[index].guid, values_[index].size});
      AppendRaw(recipe, *values_[index].digest);
    }
    return Hash128(recipe);
  }

  Status AddSmall(size_t begin, size_t end) {
    std::vector<Groupable> items;
    for (size_t index = begin; index < end; ++index) {
      const SectionValue& value = values_[index];
      items.push_back({value.size + kCostOfValue, PriorityAfter(value.guid, writer_.salt())});
    }
    size_t first = begin;
    for (const size_t cut : CutIntoGroups(items, limit_)) {
      const size_t last = begin + cut;
      const Hash recipe = RecipeOf(first, last);
      const auto make = [this, first, last, recipe](std::vector<RawBlock>& out) {
        return MakeGroup(first, last, recipe, out.emplace_back());
      };
      const std::span<const BlockNote> made = writer_.BlocksMadeBy(recipe);
      DB_TRY(made.empty() ? writer_.Add(limit_, make) : writer_.Copy(made));
      first = last;
    }
    return {};
  }

  Status MakeGroup(size_t begin, size_t end, const Hash& recipe, RawBlock& block) const {
    block = StartBlock(section_, std::span(values_).subspan(begin, end - begin));
    block.recipe = recipe;
    const ByteSink append = AppendTo(block.bytes);
    for (size_t index = begin; index < end; ++index) DB_TRY(Read(index, append));
    return {};
  }

  Status AddLarge(size_t index) {
    const std::span<const BlockNote> made = writer_.BlocksMadeBy(RecipeOf(index, index + 1));
    if (!made.empty()) return writer_.Copy(made);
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
    const Hash recipe = RecipeOf(index, index + 1);
    Bytes held;
    const auto cut_while = [&](size_t at_least) -> Status {
      ByteView rest = held;
      while (rest.size() >= at_least) {
        const ByteView piece = rest.substr(0, FirstPieceSize(gear_, rest));
        // Only its row says whose it is, so it stays as it is when a copy comes or goes.
        RawBlock block{{section_, values_[index].guid, values_[index].guid}, {}, true, recipe};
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
  const std::vector<SectionValue>& values_;
  const ValueSource& source_;
  GearHash gear_;
};

// Writes a section as SectionWriter would, from the earlier bundle's and some new values.
class SectionAmender {
 public:
  SectionAmender(BlockWriter& writer, const EarlierBundle& earlier, const SectionValues& edits)
      : writer_(writer), earlier_(earlier), edits_(edits) {}

  Status Write() {
    std::span<const BlockNote> rest = earlier_.BlocksOf(edits_.section);
    while (!rest.empty()) {
      const BlockNote& first = rest.front();
      const auto end = std::ranges::find_if(rest, [&](const BlockNote& block) {
        return block.is_piece != first.is_piece ||
               (first.is_piece && block.row.first_guid != first.row.first_guid);
      });
      const std::span<const BlockNote> run(rest.begin(), end);
      DB_TRY(first.is_piece ? WriteLarge(run) : WriteSmall(run));
      rest = rest.subspan(run.size());
    }
    return {};
  }

 private:
  std::span<const SectionValue> EditsIn(const BlockNote& block) const {
    const std::vector<SectionValue>& all = edits_.values;
    return {std::ranges::lower_bound(all, block.row.first_guid, {}, &SectionValue::guid),
            std::ranges::upper_bound(all, block.row.last_guid, {}, &SectionValue::guid)};
  }

  Status Stream(const SectionValue& edit, const ByteSink& sink) const {
    return edits_.source(&edit - edits_.values.data(), sink);
  }

  Status WriteLarge(std::span<const BlockNote> pieces) {
    const std::span<const SectionValue> edit = EditsIn(pieces.front());
    if (edit.empty()) return writer_.Copy(pieces);
    const auto source = [&](size_t, const ByteSink& sink) { return Stream(edit[0], sink); };
    return WriteSection(writer_, {edits_.section, {edit[0]}, source});
  }

  // The cuts around a block outrank all places within it, and they depend on GUIDs alone. So
  // cutting between whole blocks finds which of them merge, and what is too heavy splits by itself.
  Status WriteSmall(std::span<const BlockNote> blocks) {
    std::vector<Groupable> items;
    for (const BlockNote& block : blocks) {
      uint64_t weight = block.row.raw_size - sizeof(uint32_t);
      if (!EditsIn(block).empty()) {
        DB_ASSIGN(const std::vector<BlockValue> values, earlier_.ValuesOf(block));
        for (const BlockValue& value : values) {
          if (const SectionValue* edit = EditOf(value.guid))
            weight = weight - value.bytes.size() + edit->size;
        }
      }
      items.push_back({weight, PriorityAfter(block.row.last_guid, writer_.salt())});
    }
    size_t first = 0;
    for (const size_t end : CutIntoGroups(items, GroupLimitOf(edits_.section))) {
      const std::span<const BlockNote> group = blocks.subspan(first, end - first);
      DB_TRY(group.size() == 1 && EditsIn(group[0]).empty() ? writer_.Copy(group) : Rewrite(group));
      first = end;
    }
    return {};
  }

  const SectionValue* EditOf(uint64_t guid) const {
    const auto found = std::ranges::lower_bound(edits_.values, guid, {}, &SectionValue::guid);
    return found != edits_.values.end() && found->guid == guid ? &*found : nullptr;
  }

  Status Rewrite(std::span<const BlockNote> blocks) {
    std::vector<BlockValue> old;
    for (const BlockNote& block : blocks) {
      DB_ASSIGN(std::vector<BlockValue> more, earlier_.ValuesOf(block));
      std::ranges::move(more, std::back_inserter(old));
    }
    std::vector<Digest> digests(old.size());
    SectionValues group{edits_.section, {}, [&](size_t index, const ByteSink& sink) {
                          const SectionValue* edit = EditOf(old[index].guid);
                          return edit != nullptr ? Stream(*edit, sink) : sink(old[index].bytes);
                        }};
    for (size_t index = 0; index < old.size(); ++index) {
      SectionValue value{old[index].guid, old[index].bytes.size()};
      if (HoldsAssets(edits_.section)) value.digest = &(digests[index] = Sha256(old[index].bytes));
      const SectionValue* edit = EditOf(value.guid);
      group.values.push_back(edit != nullptr ? *edit : value);
    }
    return WriteSection(writer_, group);
  }

  BlockWriter& writer_;
  const EarlierBundle& earlier_;
  const SectionValues& edits_;
};

}  // namespace

Status WriteSection(BlockWriter& writer, const SectionValues& values) {
  return SectionWriter(writer, values).Write();
}

bool AreStoredAlike(uint64_t asset_size, uint64_t other_size) {
  return (asset_size <= kDataGroupLimit) == (other_size <= kDataGroupLimit);
}

Status AmendSection(BlockWriter& writer, const EarlierBundle& earlier, const SectionValues& edits) {
  if (edits.values.empty()) return writer.Copy(earlier.BlocksOf(edits.section));
  return SectionAmender(writer, earlier, edits).Write();
}

}  // namespace databuild
