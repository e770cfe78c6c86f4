#include "manifests/bundles/bundle_encoder.h"

#include <tbb/parallel_reduce.h>

#include <algorithm>

#include "core/wire.h"
#include "manifests/bundles/bundle_copies.h"
#include "manifests/bundles/bundle_sections.h"

namespace databuild {
namespace {

using bundle::Section;

// Raise it when the same plan gives other bytes.
constexpr std::string_view kEncoderName = "encoder 3";

// Modulo 2 to the 256.
bundle::Sha Sum(const bundle::Sha& one, const bundle::Sha& other, int sign = 1) {
  bundle::Sha sum{};
  int carry = 0;
  for (size_t at = 0; at < sum.size(); ++at) {
    carry += one[at] + sign * other[at];
    sum[at] = static_cast<uint8_t>(carry);
    carry >>= 8;
  }
  return sum;
}

SectionValues AssetsOf(Section section, const std::vector<StoredItem>& stored, BlobStore& store) {
  SectionValues assets{section, {}, [&](size_t index, const ByteSink& sink) {
                         return StreamItem(store, *stored[index].item, sink);
                       }};
  assets.values.reserve(stored.size());
  for (const StoredItem& each : stored)
    assets.values.push_back({each.key, each.item->size, each.shipped});
  return assets;
}

SectionValues IndexOf(const std::vector<BundleItem>& items) {
  SectionValues index{Section::kIndex, {}, [&](size_t at, const ByteSink& sink) -> Status {
                        DB_TRY(sink(bundle::BytesOf(items[at].size)));
                        return sink(items[at].path);
                      }};
  index.values.reserve(items.size());
  for (const BundleItem& item : items)
    index.values.push_back({item.guid.value, sizeof item.size + item.path.size()});
  return index;
}

SectionValues FixupsOf(const std::vector<WeakFixup>& fixups) {
  std::vector<SectionValue> values;
  std::vector<Bytes> lists;
  for (const WeakFixup& fixup : fixups) {
    if (values.empty() || values.back().guid != fixup.holder.value) {
      values.push_back({fixup.holder.value});
      lists.emplace_back();
    }
    AppendRaw(lists.back(), bundle::Fixup{fixup.offset, fixup.target.value});
    values.back().size = lists.back().size();
  }
  return {Section::kFixups, std::move(values),
          [lists = std::move(lists)](size_t at, const ByteSink& sink) { return sink(lists[at]); }};
}

SectionValues CopiesOf(const std::vector<ItemCopy>& copies) {
  SectionValues numbers{Section::kCopies, {}, [&](size_t index, const ByteSink& sink) {
                          return sink(bundle::BytesOf(copies[index].number));
                        }};
  numbers.values.reserve(copies.size());
  for (const ItemCopy& copy : copies) numbers.values.push_back({copy.guid, sizeof copy.number});
  return numbers;
}

Status ForEachSection(const StampedPlan& stamped, BlobStore& store,
                      const std::function<Status(const SectionValues&)>& write) {
  const BundleContents contents = SortContents(stamped.plan.items, stamped.digests);
  DB_TRY(write(AssetsOf(Section::kData, contents.single, store)));
  DB_TRY(write(IndexOf(stamped.plan.items)));
  DB_TRY(write(FixupsOf(stamped.plan.fixups)));
  DB_TRY(write(CopiesOf(contents.copies)));
  return write(AssetsOf(Section::kShared, contents.shared, store));
}

}  // namespace

Hash MakerOf(const runtime::BundleKey* key) {
  return Hash128(
      Encode(kEncoderName, CompressorName(), key != nullptr ? key->id() : bundle::KeyId{}));
}

Result<StampedPlan> Stamp(BundlePlan plan, BlobStore& store) {
  if (std::ranges::adjacent_find(plan.items, std::greater_equal(), &BundleItem::guid) !=
          plan.items.end() ||
      !std::ranges::is_sorted(plan.fixups, {}, &WeakFixup::holder))
    return Error(codes::kBadBundle, "a bundle's assets are out of order", "report this as a bug");
  for (const BundleItem& item : plan.items) {
    if (item.path.size() > bundle::kMaxPath)
      return Error(codes::kBadPath, item.guid.ToString() + " has a path of over 64 KiB",
                   "shorten it");
  }
  DB_ASSIGN(std::vector<Digest> digests, ShippedDigests(store, plan.items));
  const auto add_items = [&](const tbb::blocked_range<size_t>& range, bundle::Sha sum) {
    for (size_t i = range.begin(); i < range.end(); ++i) {
      const BundleItem& item = plan.items[i];
      sum = Sum(sum, Sha256(Encode('a', item.guid, item.size, item.path, digests[i])).bytes);
    }
    return sum;
  };
  bundle::Sha stamp =
      tbb::parallel_reduce(tbb::blocked_range<size_t>(0, plan.items.size()), bundle::Sha{},
                           add_items, [](const auto& a, const auto& b) { return Sum(a, b); });
  for (const WeakFixup& fixup : plan.fixups) stamp = Sum(stamp, Sha256(Encode('f', fixup)).bytes);
  stamp = Sum(stamp, Sha256(Encode('e', kEncoderName, CompressorName())).bytes);
  return StampedPlan{std::move(plan), std::move(digests), stamp};
}

bundle::Sha Restamp(const bundle::Sha& whole, const bundle::Sha& before, const bundle::Sha& after) {
  return Sum(Sum(whole, before, -1), after);
}

Result<BundleNotes> EncodeBundle(const StampedPlan& stamped, BlobStore& store,
                                 const runtime::BundleKey* key, const EarlierBundle* earlier,
                                 const ByteSink& sink) {
  BlockWriter writer(key, sink, earlier);
  DB_TRY(ForEachSection(stamped, store,
                        [&](const SectionValues& all) { return WriteSection(writer, all); }));
  return writer.Finish(stamped.stamp);
}

Result<BundleNotes> AmendBundle(const StampedPlan& amendment, BlobStore& store,
                                const EarlierBundle& earlier, const ByteSink& sink) {
  BlockWriter writer(earlier.key(), sink, &earlier);
  DB_TRY(ForEachSection(amendment, store, [&](const SectionValues& edits) {
    return AmendSection(writer, earlier, edits);
  }));
  return writer.Finish(amendment.stamp);
}

}  // namespace databuild
