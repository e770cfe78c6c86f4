// The upper half of writing a bundle: from a plan to blocks.
#pragma once
#include "manifests/bundles/bundle_plan.h"
#include "runtime/bundle_key.h"

namespace databuild {

/// Equal for plans that give the same bytes. Also checks the plan's order (codes::kBadBundle).
Result<bundle::Sha> StampOf(const BundlePlan& plan, BlobStore& store);

/// `key` is null for a plain bundle. Returns the digest that ends the file.
Result<Digest> EncodeBundle(const BundlePlan& plan, const bundle::Sha& stamp, BlobStore& store,
                            const runtime::BundleKey* key, const ByteSink& sink);

}  // namespace databuild
