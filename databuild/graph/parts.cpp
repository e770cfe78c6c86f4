#include "databuild/graph/parts.h"

#include <fmt/core.h>
#include <tbb/parallel_for_each.h>

#include <set>

#include "core/wire.h"
#include "databuild/graph/job_inputs.h"
#include "databuild/graph/membership.h"

namespace databuild {

Result<StoredSplit> RunSplit(Graph& graph, const Asset& asset) {
  DB_ASSIGN(const Job job, MakeSplitJob(graph, asset));
  DB_ASSIGN(SplitOutput output, graph.runner.Split(graph.BuilderOf(asset), job));
  StoredSplit split{.diagnostics = std::move(output.diagnostics)};
  for (const Part& part : output.parts) {
    if (graph.builders.Find(part.type) == nullptr) {
      return Error(codes::kBuilderCrashed,
                   fmt::format("a part has the unknown type '{}'", part.type),
                   "correct the builder");
    }
    DB_ASSIGN(const Digest digest, graph.cache.store.Put(part.bytes));
    split.parts.push_back(
        {part.name, part.type, part.suffix, digest, part.bytes.size(), part.settings, part.shared});
    if (part.origins.empty()) continue;
    DB_ASSIGN(split.parts.back().origins, graph.cache.store.Put(Encode(part.origins)));
  }
  return split;
}

std::optional<BlobId> PartBlobOf(const Asset& asset) {
  if (const StoredPart* part = asset.Replacement()) return BlobId{part->digest, part->size};
  if (asset.kind == AssetKind::kFile) return std::nullopt;
  return BlobId{asset.file.digest, asset.file.size};
}

void RestoreParts(Graph& graph, const std::vector<const Asset*>& assets) {
  std::vector<BlobId> absent;
  std::set<const Asset*> parents;
  for (const Asset* asset : assets) {
    const std::optional<BlobId> blob = PartBlobOf(*asset);
    if (!blob || graph.cache.store.Has(blob->digest)) continue;
    absent.push_back(*blob);
    const std::vector<const Asset*> found =
        asset->kind == AssetKind::kFile ? std::vector{asset} : ParentsOf(graph, *asset);
    if (!found.empty()) parents.insert(found.front());
  }
  // What is still absent after this fails its job.
  tbb::parallel_for_each(parents,
                         [&](const Asset* parent) { static_cast<void>(RunSplit(graph, *parent)); });
  graph.cache.Fetch(std::move(absent));
}

}  // namespace databuild
