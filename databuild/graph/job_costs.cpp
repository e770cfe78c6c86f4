#include "databuild/graph/job_costs.h"

#include <algorithm>

#include "databuild/graph/parts.h"
#include "store/blob_head.h"

namespace databuild {
namespace {

// What a smaller file holds cannot make a scan or a split costly, unless it is an image.
constexpr uint64_t kWorthARead = uint64_t{64} << 10;
// A job holds about as much of a chain: see JobAssembler.
constexpr size_t kMostDependenciesCounted = 32;

Bytes StoredHead(Graph& graph, const Digest& digest) {
  BlobStore& store = graph.cache.store;
  if (!store.Has(digest)) return {};
  return HeadOf([&](const ByteSink& sink) { return store.Stream(digest, sink); });
}

Bytes HeadAt(Graph& graph, const Asset& asset, size_t file) {
  return IsInStore(asset, file) ? StoredHead(graph, asset.FileAt(file).digest)
                                : graph.reader.Head(asset.FileAt(file));
}

Bytes HeadIfLarge(Graph& graph, const Asset& asset, size_t file) {
  return asset.FileAt(file).size >= kWorthARead ? HeadAt(graph, asset, file) : Bytes();
}

// An atlas or a composed texture decodes the images that it includes, whatever their files' sizes.
uint64_t IncludedImagesMemory(Graph& graph, const Asset& asset, const Settings& options) {
  const Builder* texture = graph.builders.Find(kTextureType);
  if (texture == nullptr || !graph.BuilderOf(asset).info().isolated) return 0;
  uint64_t memory = 0;
  for (size_t file = 1; file < asset.tree_size(); ++file) {
    if (std::ranges::count(texture->info().suffixes, asset.SuffixAt(file)) == 0) continue;
    memory += texture->Estimate(HeadAt(graph, asset, file), asset.FileAt(file).size, options)
                  .memory_bytes;
  }
  return memory;
}

// Of the dependencies that its builder reads as its own files, such as bases.
uint64_t BaseBytes(Graph& graph, const Asset& asset) {
  if (asset.analysis.dependencies.empty()) return 0;
  uint64_t bytes = 0;
  std::vector<const Asset*> found = {&asset};
  size_t counted = 0;
  for (size_t next = 0; next < found.size(); ++next) {
    for (const Dependency& dependency : found[next]->analysis.dependencies) {
      if (++counted > kMostDependenciesCounted) return bytes;
      const Asset* base = graph.assets.Find(dependency.key);
      if (base == nullptr || base->traits->type != asset.traits->type) continue;
      found.push_back(base);
      bytes += base->TreeBytes();
    }
  }
  return bytes;
}

}  // namespace

uint64_t ScanMemory(Graph& graph, const Asset& asset, size_t file) {
  const uint64_t size = asset.FileAt(file).size;
  if (size < kWorthARead) return 0;
  const Builder& builder = graph.BuilderOf(asset);
  // One that copies holds nothing but for its scan.
  if (builder.info().copies) return builder.Builder::Estimate("", size, {}).memory_bytes;
  return builder.Estimate(HeadAt(graph, asset, file), size, {}).memory_bytes;
}

Cost SplitCost(Graph& graph, const Asset& asset) {
  const Builder& builder = graph.BuilderOf(asset);
  const uint64_t bytes = asset.TreeBytes();
  Cost cost = builder.Estimate(HeadIfLarge(graph, asset, 0), bytes, {});
  // A builder's own time is that of its compile, unless importing is all that it does.
  if (!builder.info().imports)
    cost.microseconds = builder.Builder::Estimate("", bytes, {}).microseconds;
  cost.memory_bytes += IncludedImagesMemory(graph, asset, {});
  return cost;
}

Cost CompileCost(Graph& graph, const Asset& asset, const Settings& options) {
  const Builder& builder = graph.BuilderOf(asset);
  if (const StoredPart* part = asset.Replacement())
    return builder.Estimate("", part->size, options);
  // Only the costly, isolated builders are worth a read of a small file.
  const bool peeks =
      asset.IsSource() ? builder.info().isolated : asset.traits->type == kTextureType;
  const Bytes head = peeks                   ? HeadAt(graph, asset, 0)
                     : builder.info().copies ? Bytes()
                                             : HeadIfLarge(graph, asset, 0);
  Cost cost = builder.Estimate(head, asset.TreeBytes() + BaseBytes(graph, asset), options);
  cost.memory_bytes += IncludedImagesMemory(graph, asset, options);
  return cost;
}

}  // namespace databuild
