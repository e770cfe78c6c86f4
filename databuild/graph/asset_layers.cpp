#include "databuild/graph/asset_layers.h"

#include "core/made_names.h"
#include "core/path.h"
#include "databuild/graph/membership.h"
#include "databuild/graph/names.h"

namespace databuild {

Layers LayersOf(Graph& graph, const Asset& asset) {
  if (asset.IsPart()) {
    const std::vector<const Asset*> parents = ParentsOf(graph, asset);
    if (asset.kind == AssetKind::kSharedPart || parents.empty())
      return {graph.project, graph.builders};
    return LayersOf(graph, SourceFileOf(graph, *parents.front()));
  }
  const SourceFile& source = SourceFileOf(graph, asset).file;
  if (!asset.importer)
    return graph.classifier.LayersOf(source.path, graph.classifier.Identify(source.path),
                                     source.sidecar);
  return graph.classifier.LayersOfImported(source.path, source.sidecar,
                                           std::string(OriginalName(asset.name())));
}

Traits TraitsFor(Graph& graph, const Asset& asset, std::string_view use) {
  const SourceFile& file = asset.file;
  const Asset* importer = asset.importer ? graph.assets.Find(*asset.importer) : nullptr;
  if (importer == nullptr)
    return graph.classifier.Classify(file.path, graph.classifier.Identify(file.path), file.sidecar,
                                     use);
  return LayersOf(graph, asset)
      .OfFile(FileNameOf(std::string_view(file.path).substr(importer->file.path.size() + 1)), use);
}

}  // namespace databuild
