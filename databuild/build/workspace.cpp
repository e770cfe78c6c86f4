#include "databuild/build/workspace.h"

#include <tbb/parallel_invoke.h>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/lock_file.h"
#include "core/platform/sharing.h"
#include "core/platform/system.h"
#include "databuild/build/branch_database.h"
#include "databuild/build/move_journal.h"
#include "databuild/project/given_folders.h"
#include "databuild/source/folder_pull.h"
#include "databuild/source/git_branch.h"
#include "databuild/working_copy/repository_origin.h"
#include "manifests/output_folder.h"
#include "store/store_files.h"

namespace databuild {
namespace {

std::string CachePointer(const Project& project) { return project.StateFolder() + "/cache-dir"; }
std::string DefaultCache(const Project& project) { return project.StateFolder() + "/cache"; }

Status WriteIfAbsent(const std::string& folder, std::string_view name, ByteView bytes = "") {
  const std::string path = JoinPath(folder, name);
  return StatusOf(path) ? Status() : WriteFile(path, bytes, Durability::kLazy);
}

Status RememberCache(const Project& project, const std::string& folder) {
  if (folder.empty() || folder == DefaultCache(project)) return RemovePath(CachePointer(project));
  if (!IsFile(JoinPath(folder, kStoreDatabase))) {
    DB_TRY(MakeSharedFolders(folder));
    DB_TRY(WriteIfAbsent(folder, kCacheMarker));
    // So that a build without --cache-dir does not take it for assets, nor git for sources.
    DB_TRY(WriteIfAbsent(folder, kOutputMarker));
    DB_TRY(WriteIfAbsent(folder, ".gitignore", "*\n"));
  }
  DB_TRY(WriteIfAbsent(folder, kCacheMarker));
  return WriteFileIfChanged(CachePointer(project), folder);
}

Status MarkStateFolder(const Project& project) {
  if (!project.state_folder.empty()) {
    DB_TRY(WriteIfAbsent(project.state_folder, kStateMarker));
    // The same goes for a state folder elsewhere, unless a person's files are in it too.
    if (!IsFolder(project.state_folder + "/branches"))
      DB_TRY(WriteIfAbsent(project.state_folder, kOutputMarker));
  }
  const std::string rules = project.StateFolder() + "/.gitignore";
  const bool written = StatusOf(rules).value_or(FileStatus{}).size > 0;
  return written ? Status() : WriteFile(rules, "*\n", Durability::kLazy);
}

Diagnostic EmptyProjectWarning() {
  return Warning("empty-project", "the file has no settings, so no rules apply",
                 "restore it if it lost them, or add the line [project] to keep the defaults")
      .In(std::string(kProjectFile));
}

}  // namespace

Result<std::unique_ptr<Workspace>> Workspace::Open(const OpenProject& open,
                                                   WorkspaceOptions options,
                                                   BuildObserver& observer) {
  const Project& project = open.project();
  DB_ASSIGN(File lock, WaitForLock(project.StateFolder() + "/lock", [&] { observer.Waiting(); }));
  DB_TRY(MarkStateFolder(project));
  DB_TRY(RememberCache(project, options.cache_folder));
  options.other_folders.push_back(LastCacheFolder(project));
  DB_ASSIGN(File cache_lock,
            WaitForSharedLock(LastCacheFolder(project) + "/lock", [&] { observer.Waiting(); }));
  std::vector<Diagnostic> warnings;
  if (project.sets_nothing) warnings.push_back(EmptyProjectWarning());
  DB_TRY(FinishInterruptedMove(project, warnings));
  DB_ASSIGN(IdFile ids, IdFile::Load(project.root));
  DB_ASSIGN(auto store, BranchlessStore::Open(LastCacheFolder(project)));
  const Bytes identity = store->Identity();
  DB_TRY(store->Flush());
  std::string branch_name = BranchNameOf(project);
  DB_ASSIGN(auto branch,
            OpenBranchDatabase(project.StateFolder(), branch_name, identity, &warnings));
  std::unique_ptr<SourceOrigin> origin = std::make_unique<FolderOrigin>(project, options.hints);
  if (options.binding)
    origin = std::make_unique<RepositoryOrigin>(project, *options.binding, options.hints);
  return std::unique_ptr<Workspace>(new Workspace{.project = project,
                                                  .builders = open.builders(),
                                                  .classifier = open.classifier(),
                                                  .schema = open.schema(),
                                                  .options = std::move(options),
                                                  .observer = observer,
                                                  .lock = std::move(lock),
                                                  .cache_lock = std::move(cache_lock),
                                                  .warnings = std::move(warnings),
                                                  .ids = std::move(ids),
                                                  .store = std::move(store),
                                                  .branch = std::move(branch),
                                                  .runner = JobRunner(open),
                                                  .branch_name = std::move(branch_name),
                                                  .origin = std::move(origin)});
}

Status Workspace::Commit() {
  DB_TRY(store->Flush());
  compiled.InvalidateShards();
  DB_TRY(branch->Commit());
  branch->Begin();
  return {};
}

void Workspace::WhileStoreFlushes(const std::function<void()>& write_branch) const {
  // The store keeps a failure, and the next commit reports it.
  tbb::parallel_invoke(write_branch, [&] { static_cast<void>(store->Flush()); });
}

std::string BranchNameOf(const Project& project) {
  const Result<Binding> binding = Binding::Find(project.root);
  return binding.ok() ? binding->branch : CurrentBranch(project.root);
}

std::string CacheFolderOf(const Project& project, const WorkspaceOptions& options) {
  return options.cache_folder.empty() ? DefaultCache(project) : options.cache_folder;
}

std::string LastCacheFolder(const Project& project) {
  const Result<Bytes> folder = ReadFile(CachePointer(project));
  return folder.ok() ? *folder : DefaultCache(project);
}

std::string ManifestPath(const Project& project, const std::string& configuration) {
  return project.StateFolder() + "/manifests/" + configuration + ".manifest";
}

}  // namespace databuild
