#include "databuild/build/parts.h"

#include <fmt/core.h>
#include <tbb/parallel_for_each.h>

#include <set>

#include "core/wire.h"
#include "databuild/build/demand.h"
#include "databuild/build/job_inputs.h"

namespace databuild {

Result<StoredSplit> RunSplit(Workspace& workspace, const Asset& asset) {
  DB_ASSIGN(const Job job, MakeSplitJob(workspace, asset));
  DB_ASSIGN(SplitOutput output, workspace.runner.Split(workspace.BuilderOf(asset), job));
  StoredSplit split{.diagnostics = std::move(output.diagnostics)};
  for (const Part& part : output.parts) {
    if (workspace.builders.Find(part.type) == nullptr) {
      return Error("builder-crashed", fmt::format("a part has the unknown type '{}'", part.type),
                   "correct the builder");
    }
    DB_ASSIGN(const Digest digest, workspace.store->Put(part.bytes));
    split.parts.push_back(
        {part.name, part.type, part.suffix, digest, part.bytes.size(), part.settings, part.shared});
    if (part.origins.empty()) continue;
    DB_ASSIGN(split.parts.back().origins, workspace.store->Put(Encode(part.origins)));
  }
  return split;
}

std::optional<BlobId> PartBlobOf(const Asset& asset) {
  if (const StoredPart* part = asset.Replacement()) return BlobId{part->digest, part->size};
  if (asset.origin == Origin::kFile) return std::nullopt;
  return BlobId{asset.file.digest, asset.file.size};
}

void RestoreParts(Workspace& workspace, const std::vector<const Asset*>& assets) {
  std::vector<BlobId> absent;
  std::set<const Asset*> parents;
  for (const Asset* asset : assets) {
    const std::optional<BlobId> blob = PartBlobOf(*asset);
    if (!blob || workspace.store->Has(blob->digest)) continue;
    absent.push_back(*blob);
    const std::vector<const Asset*> found =
        asset->origin == Origin::kFile ? std::vector{asset} : ParentsOf(workspace, *asset);
    if (!found.empty()) parents.insert(found.front());
  }
  // What is still absent after this fails its job.
  tbb::parallel_for_each(
      parents, [&](const Asset* parent) { static_cast<void>(RunSplit(workspace, *parent)); });
  workspace.farm.Fetch(std::move(absent), *workspace.store);
}

}  // namespace databuild
