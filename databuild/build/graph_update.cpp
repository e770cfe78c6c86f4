#include "databuild/build/graph_update.h"

#include <tbb/parallel_for_each.h>

#include <algorithm>

#include "core/platform/system.h"
#include "databuild/build/analyzer.h"
#include "databuild/build/demand.h"
#include "databuild/build/hash_order.h"
#include "databuild/build/intake.h"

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
      if (asset == nullptr || asset->origin != Origin::kFile) continue;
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
    if (edit.after != nullptr && edit.after->origin == Origin::kFile) files.push_back(edit.after);
  }
  return files;
}

Status AnalyzeEdited(Workspace& workspace, Intake& intake) {
  std::vector<Asset*> files = EditedFiles(workspace.assets);
  PrefetchForScans(workspace, files);
  workspace.observer.StartPhase("Scanning", files.size());
  tbb::parallel_for_each(files, [&](Asset* asset) {
    if (Interrupted()) return;
    const Timeline::Clock::time_point start = Timeline::Clock::now();
    Analyze(workspace, *asset);
    workspace.timeline.Record(asset->file.path, start);
    workspace.observer.Advance(asset->file.path);
  });
  workspace.observer.EndPhase();
  if (Interrupted()) return InterruptedError();

  std::erase_if(files, [](const Asset* asset) { return asset->analysis.parts.empty(); });
  std::ranges::sort(files, {},
                    [](const Asset* asset) { return std::string_view(asset->file.path); });
  for (Asset* parent : files) intake.AddParts(*parent);
  return {};
}

// A row that stayed behind in its old group could enter a manifest that its asset has left.
void DropRegroupedRows(Workspace& workspace) {
  for (const AssetTable::Edit& edit : workspace.assets.edits()) {
    if (edit.before == nullptr) continue;
    if (edit.after != nullptr && edit.after->PackedGroup() == edit.before->PackedGroup()) continue;
    workspace.compiled.EraseEverywhere(edit.before->traits->type, edit.key);
  }
}

}  // namespace

Result<std::vector<Diagnostic>> UpdateGraph(Workspace& workspace, Saving saving) {
  workspace.timeline.Begin("pull");
  const AssetFilter filter(workspace.project, workspace.options.other_folders);
  DB_ASSIGN(SourceChanges changes,
            workspace.origin->Pull(filter, workspace.sources, workspace.reader));
  std::vector<Diagnostic> diagnostics = std::move(changes.diagnostics);

  workspace.timeline.Begin("intake");
  Intake intake(workspace);
  intake.Apply(std::move(changes));
  for (const AssetKey key : workspace.assets.ToRetry()) {
    if (workspace.assets.Find(key) != nullptr) workspace.assets.Change(key);
  }
  // A first build has opened every asset already.
  if (workspace.assets.next_generation() > 1) SpreadDirtiness(workspace.assets);
  DB_TRY(workspace.branch->status());
  workspace.timeline.Begin("scan");
  DB_TRY(AnalyzeEdited(workspace, intake));
  workspace.timeline.Begin("hash");
  HashEditedAssets(workspace);
  SettleDemand(workspace);
  DB_TRY(workspace.branch->status());
  DB_TRY(intake.Finish());
  workspace.timeline.Begin("save");
  DropRegroupedRows(workspace);
  if (saving == Saving::kLater) {
    workspace.assets.Save();
    DB_TRY(workspace.branch->status());
    return diagnostics;
  }
  workspace.WhileStoreFlushes([&] { workspace.assets.Save(); });
  DB_TRY(workspace.Commit());
  return diagnostics;
}

}  // namespace databuild
