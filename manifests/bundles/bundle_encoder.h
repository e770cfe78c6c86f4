// The top of writing a bundle: from a plan to sections.
#pragma once
#include "manifests/bundles/bundle_plan.h"
#include "manifests/bundles/earlier_bundle.h"

namespace databuild {

/// All that decides a block's bytes, besides what it holds. `key` is null for a plain bundle.
Hash MakerOf(const runtime::BundleKey* key);

struct StampedPlan {
  BundlePlan plan;
  /// Of each item, as it ships.
  std::vector<Digest> digests;
  /// Equal for plans that give the same bytes. It is a sum over items and fix-ups.
  bundle::Sha stamp{};
};

/// Also checks the plan's order (codes::kBadBundle).
Result<StampedPlan> Stamp(BundlePlan plan, BlobStore& store);
/// The stamp of a plan in which the part `before` has become `after`.
bundle::Sha Restamp(const bundle::Sha& whole, const bundle::Sha& before, const bundle::Sha& after);

/// `earlier` is null, or has the same maker and spares making the blocks that it has.
Result<BundleNotes> EncodeBundle(const StampedPlan& stamped, BlobStore& store,
                                 const runtime::BundleKey* key, const EarlierBundle* earlier,
                                 const ByteSink& sink);
/// Gives the same bytes from one of PlanAmendments' results, and the rest of `earlier`.
Result<BundleNotes> AmendBundle(const StampedPlan& amendment, BlobStore& store,
                                const EarlierBundle& earlier, const ByteSink& sink);

}  // namespace databuild
