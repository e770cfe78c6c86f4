#include "databuild/serve/live/preview.h"

#include <algorithm>

#include "core/platform/lock_file.h"
#include "core/text.h"
#include "databuild/compile/plan.h"
#include "databuild/graph/branch_database.h"
#include "databuild/graph/membership.h"
#include "databuild/workspace/checkout.h"

namespace databuild::serve {
namespace {

uint64_t InodeOf(const std::string& path) { return StatusOf(path).value_or(FileStatus{}).inode; }
int64_t CommitsSeen(Database& database) { return database.QueryInt("PRAGMA data_version"); }

bool DeclaresPackages(const Builder& builder) {
  return builder.info().type_id == kPackageType || builder.info().makes_packages;
}

// The assets that one is made from, other than source files that it includes.
std::vector<const Asset*> MadeFrom(Graph& graph, const Asset& asset) {
  std::vector<const Asset*> inputs;
  if (asset.kind == AssetKind::kPart || asset.importer) inputs = ParentsOf(graph, asset);
  for (const Dependency& dependency : asset.analysis.dependencies)
    inputs.push_back(graph.assets.Find(dependency.key));
  for (const IncludedFile& included : asset.analysis.includes) {
    if (included.content != IncludedFile::Content::kSource)
      inputs.push_back(graph.assets.Find(included.asset));
  }
  return inputs;
}

}  // namespace

Diagnostic NeedsABuild() { return Error(codes::kStale, "only a build can answer this", "wait"); }

Result<std::unique_ptr<Preview>> Preview::Make(std::shared_ptr<const LiveProject> loaded) {
  std::unique_ptr<Preview> preview(new Preview(std::move(loaded)));
  const LiveProject& live = *preview->loaded_;
  Sources sources = SourcesAsTheyLie(live.project(), live.binding, live.options.hints);
  preview->database_path_ = BranchDatabasePath(live.project().state(), sources.branch);
  preview->database_inode_ = InodeOf(preview->database_path_);
  DB_ASSIGN(preview->engine_,
            Engine::OpenToLook(*live.open, live.options, std::move(sources), preview->unobserved_));
  Engine& engine = *preview->engine_;
  preview->entries_.emplace(engine, live.configuration);
  preview->database_version_ = CommitsSeen(*engine.branch);
  preview->ids_ = engine.graph.ids.Fingerprint();
  // The build that keeps it out may be waiting for the workspace, which this holds while it is
  // open.
  engine.branch->Run("PRAGMA busy_timeout=50");
  DB_TRY(preview->Close());
  // Before a first commit nothing is built, and a look would be all the first build's scans again.
  if (engine.graph.assets.next_generation() == 1) return NeedsABuild();
  return preview;
}

Result<bool> Preview::Open() {
  // Before the transaction, as a command that has the workspace may want to commit.
  if (loaded_->binding) {
    DB_ASSIGN(workspace_, Workspace::Open(*loaded_->binding));
    RepositoryOf(*engine_)->Pin(*workspace_, {});
  }
  if (InodeOf(database_path_) != database_inode_) return false;
  engine_->branch->Begin();
  if (CommitsSeen(*engine_->branch) != database_version_ ||
      !IsOfStore(*engine_->branch, engine_->store->Identity()))
    return false;
  if (std::exchange(looked_, true)) return MissesNothing();
  DB_TRY(ApplySaves());
  return engine_->graph.reader.TakeChanged().empty();
}

Status Preview::Close() {
  Status read = engine_->branch->Commit();
  if (workspace_ != nullptr) RepositoryOf(*engine_)->Unpin();
  workspace_.reset();
  DB_TRY(engine_->store->Flush());
  return read;
}

Status Preview::ApplySaves() {
  Graph& graph = engine_->graph;
  const auto no_results = [&](const std::vector<const Asset*>& wanted) {
    import_due_ = import_due_ || !wanted.empty();
    return std::vector<NeededResult>(wanted.size());
  };
  const auto put_off = [&](const Asset& asset, const Hash& key) {
    if (!graph.BuilderOf(asset).info().imports) return;
    import_due_ = true;
    awaited_imports_.push_back(key);
  };
  DB_TRY(UpdateGraph(graph, engine_->executor, engine_->options.graph,
                     {.results = no_results, .put_off = put_off}));
  SummarizeEdits();
  return {};
}

void Preview::SummarizeEdits() {
  Graph& graph = engine_->graph;
  for (const AssetTable::Edit& edit : graph.assets.edits()) {
    const Asset* before = edit.before.get();
    for (const Asset* asset : {before, static_cast<const Asset*>(edit.after)}) {
      const Builder* builder =
          asset != nullptr ? graph.builders.Find(asset->traits->type) : nullptr;
      if (builder == nullptr) continue;
      if (builder->info().imports) edited_importers_.insert(ImportsName(Fold(asset->name())));
      same_packages_ = same_packages_ && !DeclaresPackages(*builder);
    }
    const bool same = before != nullptr && edit.after != nullptr &&
                      before->file.path == edit.after->file.path &&
                      before->PackedGroup() == edit.after->PackedGroup();
    // A part is reached only through its parent.
    const Asset* either = before != nullptr ? before : edit.after;
    same_assets_ = same_assets_ && (same || either == nullptr || either->IsPart());
  }
  const auto makes_packages = [](const Builder* builder) { return builder->info().makes_packages; };
  if (import_due_ && std::ranges::any_of(graph.builders.All(), makes_packages))
    same_packages_ = false;
  same_assets_ = same_assets_ && same_packages_ && !import_due_;
}

Result<bool> Preview::MissesNothing() {
  Graph& graph = engine_->graph;
  DB_ASSIGN(const IdFile ids, IdFile::Load(graph.project.root));
  const auto has_run = [&](const Hash& key) { return engine_->store->FindScan(key).has_value(); };
  if (ids.Fingerprint() != ids_ || std::ranges::any_of(awaited_imports_, has_run)) return false;
  const AssetFilter filter(graph.project, engine_->options.graph.other_folders);
  DB_ASSIGN(const SourceChanges changes, graph.provider.Pull(filter, graph.sources, graph.reader));
  return changes.changed.empty() && changes.removed.empty();
}

// An import may leave a file that this looked for, or one that gives an image a use or a feeder a
// user.
bool Preview::AnImportMayChange(const Asset& asset) const {
  const auto awaits = [&](const Lookup& lookup) {
    return lookup.kind == LookupKind::kImports && edited_importers_.contains(lookup.name);
  };
  return (engine_->graph.BuilderOf(asset).info().has_uses && !asset.IsPart()) ||
         asset.analysis.has_uses || asset.traits->feeder ||
         std::ranges::any_of(asset.analysis.lookups.Unpack(), awaits);
}

bool Preview::MayChange(const Asset& asset) {
  if (engine_->graph.assets.IsEdited(asset.key)) return true;
  if (!import_due_) return false;
  std::unordered_set<AssetKey> seen;
  for (std::vector<const Asset*> stack = {&asset}; !stack.empty();) {
    const Asset* next = stack.back();
    stack.pop_back();
    if (next == nullptr || AnImportMayChange(*next)) return true;
    if (steady_.contains(next->key) || !seen.insert(next->key).second) continue;
    std::ranges::copy(MadeFrom(engine_->graph, *next), std::back_inserter(stack));
  }
  steady_.merge(seen);
  return false;
}

Result<ManifestEntry> Preview::Entry(Guid guid) {
  const Asset* asset = ChosenFile(engine_->graph, guid.id(), configuration());
  if (asset == nullptr || asset->guid() != guid || MayChange(*asset)) return NeedsABuild();
  std::optional<ManifestEntry> entry = entries_->Of(*asset);
  if (!entry || entry->failed) return NeedsABuild();
  return *std::move(entry);
}

Result<std::vector<ManifestEntry>> Preview::Closure(const std::vector<Guid>& roots) {
  std::unordered_set<Guid> seen(roots.begin(), roots.end());
  std::vector<Guid> guids(seen.begin(), seen.end());
  std::vector<ManifestEntry> entries;
  for (size_t next = 0; next < guids.size(); ++next) {
    DB_ASSIGN(entries.emplace_back(), Entry(guids[next]));
    for (const ManifestReference& reference : entries.back().references) {
      if (!reference.weak && seen.insert(reference.target).second)
        guids.push_back(reference.target);
    }
  }
  std::ranges::sort(entries, {}, &ManifestEntry::guid);
  return entries;
}

Status Previews::OpenKept(const std::shared_ptr<const LiveProject>& loaded) {
  if (kept_ != nullptr && kept_->loaded() == loaded) {
    DB_ASSIGN(const bool holds, kept_->Open());
    if (holds) return {};
  }
  kept_.reset();
  DB_ASSIGN(kept_, Preview::Make(loaded));
  DB_ASSIGN(const bool holds, kept_->Open());
  return holds ? Status() : NeedsABuild();
}

Status Previews::With(const std::shared_ptr<const LiveProject>& loaded,
                      const std::function<Status(Preview&)>& use) {
  if (loaded->StampNow() != loaded->stamp) return NeedsABuild();
  DB_ASSIGN(const File no_cleaning, WaitForSharedLock(loaded->CacheFolder() + "/lock", nullptr));
  const std::lock_guard lock(mutex_);
  const Status opened = OpenKept(loaded);
  Status used = opened.ok() ? use(*kept_) : opened;
  if (opened.ok() && kept_->Close().ok()) return used;
  kept_.reset();
  return NeedsABuild();
}

void Previews::Forget() {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock.owns_lock()) kept_.reset();
}

}  // namespace databuild::serve
