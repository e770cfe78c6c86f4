#include "databuild/graph/graph_update.h"

#include <tbb/parallel_for_each.h>

#include <algorithm>

#include "core/platform/system.h"
#include "databuild/graph/analyzer.h"
#include "databuild/graph/hash_order.h"
#include "databuild/graph/intake.h"
#include "databuild/graph/membership.h"

namespace databuild {
namespace {

// Opens for editing every asset that the edits so far may affect. Each one opened joins the list
// being walked, so dirtiness spreads to any depth.
void SpreadDirtiness(AssetTable& assets) {
  const auto reopen = [&](AssetKey key) {
    if (!assets.IsEdited(key) && assets.Find(key) != nullptr) assets.Change(key);
  };
  for (size_t next = 0; next < assets.edits().size(); ++next) {
    const Asset* before = assets.edits()[next].before.get();
    const Asset* after = assets.edits()[next].after;
    const bool same_identity = before != nullptr && after != nullptr &&
                               before->name() == after->name() &&
                               before->traits->type == after->traits->type;
    for (const Asset* asset : {before, same_identity ? nullptr : after}) {
      if (asset == nullptr || asset->kind != AssetKind::kFile) continue;
      for (const AssetTable::User& user : assets.UsersOf(asset->NameHash())) {
        if (user.kind == LookupKind::kContent || !same_identity) reopen(user.key);
      }
      if (asset->specialization() != Specialization{}) continue;
      for (const Asset* sibling : assets.FamilyOf(asset->id())) reopen(sibling->key);
    }
  }
}

std::vector<Asset*> EditedFiles(const AssetTable& assets) {
  std::vector<Asset*> files;
  for (const AssetTable::Edit& edit : assets.edits()) {
    if (edit.after != nullptr && edit.after->kind == AssetKind::kFile) files.push_back(edit.after);
  }
  return files;
}

Status AnalyzeEdited(Graph& graph, Executor& executor, Intake& intake) {
  std::vector<Asset*> files = EditedFiles(graph.assets);
  PrefetchForScans(graph, files);
  executor.observer.StartPhase("Scanning", files.size());
  tbb::parallel_for_each(files, [&](Asset* asset) {
    if (Interrupted()) return;
    const Timeline::Clock::time_point start = Timeline::Clock::now();
    Analyze(graph, *asset);
    executor.timeline.Record(asset->file.path, start);
    executor.observer.Advance(asset->file.path);
  });
  executor.observer.EndPhase();
  if (Interrupted()) return InterruptedError();

  std::erase_if(files, [](const Asset* asset) { return asset->analysis.parts.empty(); });
  std::ranges::sort(files, {},
                    [](const Asset* asset) { return std::string_view(asset->file.path); });
  for (Asset* parent : files) intake.AddParts(*parent);
  return {};
}

}  // namespace

Result<std::vector<Diagnostic>> UpdateGraph(Graph& graph, Executor& executor,
                                            const GraphOptions& options) {
  executor.timeline.Begin("pull");
  const AssetFilter filter(graph.project, options.other_folders);
  DB_ASSIGN(SourceChanges changes, graph.provider.Pull(filter, graph.sources, graph.reader));
  std::vector<Diagnostic> diagnostics = std::move(changes.diagnostics);

  executor.timeline.Begin("intake");
  Intake intake(graph);
  intake.Apply(std::move(changes));
  for (const AssetKey key : graph.assets.ToRetry()) {
    if (graph.assets.Find(key) != nullptr) graph.assets.Change(key);
  }
  // A first build has opened every asset already.
  if (graph.assets.next_generation() > 1) SpreadDirtiness(graph.assets);
  DB_TRY(graph.database.status());
  executor.timeline.Begin("scan");
  DB_TRY(AnalyzeEdited(graph, executor, intake));
  executor.timeline.Begin("hash");
  HashEditedAssets(graph);
  SettleMembership(graph);
  DB_TRY(graph.database.status());
  DB_TRY(intake.Finish(options.frozen));
  return diagnostics;
}

}  // namespace databuild
