#include "manifests/bundles/bundle_amendment.h"

#include <algorithm>
#include <map>

#include "formats/package_file.h"
#include "manifests/bundles/bundle_planner.h"
#include "manifests/bundles/bundle_sections.h"

namespace databuild {
namespace {

// Plans some entries into the bundles whose indexes list them.
class Replanner {
 public:
  explicit Replanner(const std::vector<EarlierBundle>& bundles) : bundles_(bundles) {}

  Result<std::vector<BundlePlan>> Plan(const std::vector<ByteEdit>& edits,
                                       ManifestEntry ByteEdit::*side) {
    std::vector<BundlePlan> plans(bundles_.size());
    for (size_t i = 0; i < plans.size(); ++i) {
      if (const runtime::BundleKey* key = bundles_[i].key())
        plans[i].key = ToHex(bundle::BytesOf(key->id()));
    }
    const HomesOfAsset homes_of = [&](Guid guid) {
      std::vector<BundlePlan*> homes;
      // A package's list has its file's GUID, and is no asset.
      for (size_t i = 0; i < plans.size() && guid.type() != kPackageTypeNumber; ++i) {
        if (Lists(bundles_[i], guid.value)) homes.push_back(&plans[i]);
      }
      return homes;
    };
    for (const ByteEdit& edit : edits) AddToPlans(edit.*side, homes_of(edit.after.guid), homes_of);
    DB_TRY(failure_);
    return plans;
  }

 private:
  bool Lists(const EarlierBundle& bundle, uint64_t guid) {
    const std::span<const BlockNote> index = bundle.BlocksOf(bundle::Section::kIndex);
    const auto block = std::ranges::partition_point(
        index, [&](const BlockNote& each) { return each.row.last_guid < guid; });
    if (block == index.end() || block->row.first_guid > guid) return false;
    if (block->row.first_guid == guid) return true;
    const auto [place, is_new] = guids_.try_emplace(&*block);
    if (is_new) {
      const Result<std::vector<BlockValue>> values = bundle.ValuesOf(*block);
      if (!values.ok()) {
        failure_ = values.error();
        return false;
      }
      for (const BlockValue& value : *values) place->second.push_back(value.guid);
    }
    return std::ranges::binary_search(place->second, guid);
  }

  const std::vector<EarlierBundle>& bundles_;
  std::map<const BlockNote*, std::vector<uint64_t>> guids_;
  Status failure_;
};

}  // namespace

std::optional<std::vector<StampedPlan>> PlanAmendments(const std::vector<ByteEdit>& edits,
                                                       const std::vector<EarlierBundle>& bundles,
                                                       BlobStore& store, DigestOwners& shipped) {
  Replanner planner(bundles);
  Result<std::vector<BundlePlan>> old_parts = planner.Plan(edits, &ByteEdit::before);
  Result<std::vector<BundlePlan>> new_parts = planner.Plan(edits, &ByteEdit::after);
  if (!old_parts.ok() || !new_parts.ok()) return std::nullopt;
  std::vector<StampedPlan> amendments;
  std::vector<uint64_t> owners;
  for (size_t i = 0; i < bundles.size(); ++i) {
    const Result<StampedPlan> before = Stamp(std::move((*old_parts)[i]), store);
    Result<StampedPlan> after = Stamp(std::move((*new_parts)[i]), store);
    if (!before.ok() || !after.ok()) return std::nullopt;
    for (size_t at = 0; at < after->digests.size(); ++at) {
      const BundleItem& item = after->plan.items[at];
      if (!AreStoredAlike(before->plan.items[at].size, item.size)) return std::nullopt;
      owners.push_back(DigestOwners::Pair(before->digests[at], item.guid.id()));
      owners.push_back(DigestOwners::Pair(after->digests[at], item.guid.id()));
    }
    after->stamp = Restamp(bundles[i].notes().stamp, before->stamp, after->stamp);
    amendments.push_back(*std::move(after));
  }
  if (!shipped.AddUnshared(std::move(owners))) return std::nullopt;
  return amendments;
}

}  // namespace databuild
