#include "databuild/graph/asset_shape.h"

#include <algorithm>

#include "core/platform/identity.h"
#include "databuild/graph/branch_database.h"

namespace databuild {
namespace {

constexpr std::string_view kShapeProperty = "shape";
constexpr size_t kShapeMarkBytes = 16;
constexpr size_t kMostShapesCompared = 100'000;

struct MarkedGeneration {
  int64_t generation = -1;
  /// Random, since branches count their generations alike.
  Bytes mark;

  DATABUILD_FIELDS(generation, mark)
};

MarkedGeneration LoadShapeMark(Database& database) {
  return Decode<MarkedGeneration>(GetProperty(database, kShapeProperty))
      .value_or(MarkedGeneration());
}

void ForgetBytes(SourceFile& file, LinkList& list) {
  file.digest = {};
  file.size = 0;
  std::vector<Link> links = std::exchange(list, {}).Unpack();
  for (Link& link : links) link.request.at = {};
  list.Add(links);
}

// By leaving out, so that a field that is added later counts.
Bytes ShapeOf(Asset asset) {
  Analysis& analysis = asset.analysis;
  ForgetBytes(asset.file, analysis.links);
  for (IncludedFile& included : analysis.includes.Edit())
    ForgetBytes(included.file, included.links);
  for (Dependency& dependency : analysis.dependencies.Edit()) dependency.tree_hash = {};
  for (StoredPart& part : analysis.parts.Edit()) {
    part.digest = {};
    part.size = 0;
    part.origins.reset();
  }
  analysis.with_lf.clear();
  asset.tree_hash = asset.source_hash = {};
  asset.changes.clear();
  asset.changed_in = 0;
  return Encode(asset);
}

}  // namespace

Bytes ShapeMark(Database& database, int64_t generation) {
  MarkedGeneration marked = LoadShapeMark(database);
  if (marked.generation != generation) {
    marked = {generation, RandomHex(kShapeMarkBytes)};
    SetProperty(database, kShapeProperty, Encode(marked));
  }
  return marked.mark;
}

bool KeepsShapeMark(Database& database, int64_t generation,
                    const std::vector<AssetTable::Edit>& edits) {
  if (edits.size() > kMostShapesCompared || LoadShapeMark(database).generation != generation)
    return false;
  return std::ranges::all_of(edits, [](const AssetTable::Edit& edit) {
    if (edit.before == nullptr || edit.after == nullptr)
      return edit.before == nullptr && edit.after == nullptr;
    return ShapeOf(*edit.before) == ShapeOf(*edit.after);
  });
}

void CarryShapeMark(Database& database, int64_t next_generation) {
  SetProperty(database, kShapeProperty,
              Encode(MarkedGeneration{next_generation, LoadShapeMark(database).mark}));
}

}  // namespace databuild
