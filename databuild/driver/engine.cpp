#include "databuild/driver/engine.h"

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/lock_file.h"
#include "core/platform/sharing.h"
#include "core/platform/system.h"
#include "databuild/compile/needed_results.h"
#include "databuild/graph/branch_database.h"
#include "databuild/project/given_folders.h"
#include "manifests/output_folder.h"
#include "store/store_files.h"

namespace databuild {
namespace {

Status WriteIfAbsent(const std::string& folder, std::string_view name, ByteView bytes = "") {
  const std::string path = JoinPath(folder, name);
  return StatusOf(path) ? Status() : WriteFile(path, bytes, Durability::kLazy);
}

Status RememberCache(const Project& project, const std::string& folder) {
  if (folder.empty() || folder == project.state().Cache())
    return RemovePath(project.state().CachePointer());
  if (!IsFile(JoinPath(folder, kStoreDatabase))) {
    DB_TRY(MakeSharedFolders(folder));
    DB_TRY(WriteIfAbsent(folder, kCacheMarker));
    // So that a build without --cache-dir does not take it for assets, nor git for sources.
    DB_TRY(WriteIfAbsent(folder, kOutputMarker));
    DB_TRY(WriteIfAbsent(folder, ".gitignore", "*\n"));
  }
  DB_TRY(WriteIfAbsent(folder, kCacheMarker));
  return WriteFileIfChanged(project.state().CachePointer(), folder);
}

Status MarkStateFolder(const Project& project) {
  if (!project.state_folder.empty()) {
    DB_TRY(WriteIfAbsent(project.state_folder, kStateMarker));
    // The same goes for a state folder elsewhere, unless a person's files are in it too.
    if (!IsFolder(project.state().Branches()))
      DB_TRY(WriteIfAbsent(project.state_folder, kOutputMarker));
  }
  const std::string rules = project.state().GitIgnore();
  const bool written = StatusOf(rules).value_or(FileStatus{}).size > 0;
  return written ? Status() : WriteFile(rules, "*\n", Durability::kLazy);
}

Diagnostic EmptyProjectWarning() {
  return Warning(codes::kEmptyProject, "the file has no settings, so no rules apply",
                 "restore it if it lost them, or add the line [project] to keep the defaults")
      .In(std::string(kProjectFile));
}

// A row that stayed behind in its old group could enter a manifest that its asset has left.
void DropRegroupedRows(const AssetTable& assets, CompiledTable& rows) {
  for (const AssetTable::Edit& edit : assets.edits()) {
    if (edit.before == nullptr) continue;
    if (edit.after != nullptr && edit.after->PackedGroup() == edit.before->PackedGroup()) continue;
    rows.EraseEverywhere(edit.before->traits->type, edit.key);
  }
}

}  // namespace

struct Engine::Opened {
  std::optional<File> lock;
  std::optional<File> cache_lock;
  std::vector<Diagnostic> warnings;
  Sources sources;
  std::unique_ptr<BranchlessStore> store;
  std::unique_ptr<Database> branch;
  IdFile ids;
};

Engine::Engine(const OpenProject& open, EngineOptions chosen, BuildObserver& observer,
               Opened opened)
    : options(std::move(chosen)),
      lock(std::move(opened.lock)),
      cache_lock(std::move(opened.cache_lock)),
      warnings(std::move(opened.warnings)),
      sources(std::move(opened.sources)),
      store(std::move(opened.store)),
      branch(std::move(opened.branch)),
      graph{open.project(),    open.builders(), open.classifier(),    open.schema(), *branch,
            *sources.provider, cache,           std::move(opened.ids)},
      executor{open.project(), open.builders(), cache, observer, options.shuffle} {}

Result<std::unique_ptr<Engine>> Engine::Open(const OpenProject& open, EngineOptions options,
                                             BuildObserver& observer) {
  const Project& project = open.project();
  DB_ASSIGN(File lock, WaitForLock(project.state().Lock(), [&] { observer.Waiting(); }));
  DB_TRY(MarkStateFolder(project));
  DB_TRY(open.tool_digests().Save());
  DB_TRY(RememberCache(project, options.cache_folder));
  options.graph.other_folders.push_back(LastCacheFolder(project));
  DB_ASSIGN(File cache_lock,
            WaitForSharedLock(LastCacheFolder(project) + "/lock", [&] { observer.Waiting(); }));
  std::vector<Diagnostic> warnings;
  if (project.sets_nothing) warnings.push_back(EmptyProjectWarning());
  DB_ASSIGN(Sources sources, options.open_sources(project, options.hints, warnings));
  DB_ASSIGN(IdFile ids, IdFile::Load(project.root));
  DB_ASSIGN(auto store, BranchlessStore::Open(LastCacheFolder(project)));
  const Bytes identity = store->Identity();
  DB_TRY(store->Flush());
  DB_ASSIGN(auto branch, OpenBranchDatabase(project.state(), sources.branch, identity, &warnings));
  return std::unique_ptr<Engine>(
      new Engine(open, std::move(options), observer,
                 {std::move(lock), std::move(cache_lock), std::move(warnings), std::move(sources),
                  std::move(store), std::move(branch), std::move(ids)}));
}

Result<std::unique_ptr<Engine>> Engine::OpenToLook(const OpenProject& open, EngineOptions options,
                                                   Sources sources, BuildObserver& observer) {
  const Project& project = open.project();
  const std::string cache_folder = CacheFolderOf(project, options);
  options.graph.other_folders.push_back(cache_folder);
  Opened opened{.sources = std::move(sources)};
  DB_ASSIGN(
      opened.branch,
      OpenBranchFile(BranchDatabasePath(project.state(), opened.sources.branch), Opening::kToLook));
  DB_ASSIGN(opened.ids, IdFile::Load(project.root));
  DB_ASSIGN(opened.store, BranchlessStore::Open(cache_folder));
  opened.branch->Begin();
  std::unique_ptr<Engine> engine(new Engine(open, std::move(options), observer, std::move(opened)));
  engine->graph.sources.KeepInMemory();
  return engine;
}

Result<std::vector<Diagnostic>> Engine::Pull(Saving saving,
                                             std::function<bool(const Asset&)> imports_again) {
  const auto obtain = [&](const std::vector<const Asset*>& assets) {
    return ObtainNeededResults(graph, executor, assets);
  };
  DB_ASSIGN(std::vector<Diagnostic> diagnostics,
            UpdateGraph(graph, executor, options.graph, {obtain, std::move(imports_again)}));
  executor.timeline.Begin("save");
  DropRegroupedRows(graph.assets, results.rows);
  if (saving == Saving::kLater) {
    graph.assets.Save();
    DB_TRY(branch->status());
    return diagnostics;
  }
  cache.WhileStoreFlushes([&] { graph.assets.Save(); });
  DB_TRY(Commit());
  return diagnostics;
}

Status Engine::Commit() {
  DB_TRY(store->Flush());
  results.rows.InvalidateShards();
  DB_TRY(branch->Commit());
  branch->Begin();
  return {};
}

std::string CacheFolderOf(const Project& project, const EngineOptions& options) {
  return options.cache_folder.empty() ? project.state().Cache() : options.cache_folder;
}

std::string LastCacheFolder(const Project& project) {
  const Result<Bytes> folder = ReadFile(project.state().CachePointer());
  return folder.ok() ? *folder : project.state().Cache();
}

}  // namespace databuild
