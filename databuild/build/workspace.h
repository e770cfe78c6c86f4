#pragma once
#include <memory>
#include <string>
#include <vector>

#include "databuild/build/asset_table.h"
#include "databuild/build/compiled_table.h"
#include "databuild/build/job_runner.h"
#include "databuild/build/observer.h"
#include "databuild/build/timeline.h"
#include "databuild/project/open_project.h"
#include "databuild/source/change_hints.h"
#include "databuild/source/source_reader.h"
#include "databuild/source/source_table.h"
#include "databuild/working_copy/binding.h"
#include "remote/farm.h"
#include "store/branchless_store.h"

namespace databuild {

class SharedCache;

struct WorkspaceOptions {
  /// Absolute. Empty for the default, inside the state folder.
  std::string cache_folder;
  /// Absolute folders that hold no assets, wherever they are.
  std::vector<std::string> other_folders;
  /// A change to databuild.ids is an error.
  bool frozen = false;
  RemoteSettings remote;
  /// For a workspace of a repository.
  std::optional<Binding> binding;
  /// May be empty.
  ChangeHints hints;
  /// Not 0 to run jobs in an order that this seeds.
  uint64_t shuffle = 0;
};

/// What Builder::Flatten has made in this build, by type and tree hash.
struct FlattenedAssets {
  std::mutex mutex;
  FlatMap<Hash, Bytes> bytes;
};

/// A project and its state, locked against other builds for as long as this lives.
struct Workspace {
  /// Waits for the lock. `open` and `observer` must outlive the workspace.
  static Result<std::unique_ptr<Workspace>> Open(const OpenProject& open, WorkspaceOptions options,
                                                 BuildObserver& observer);

  /// Makes the store durable, and then the branch's rows, which name its blobs.
  Status Commit();
  /// The two databases have a writer each, so `write_branch` may as well run beside a flush.
  void WhileStoreFlushes(const std::function<void()>& write_branch) const;
  const Builder& BuilderOf(const Asset& asset) const { return *builders.Find(asset.traits->type); }

  /// Its rule's, or else its type's.
  const std::string& OwnerOf(const Asset& asset) const {
    return asset.traits->owner.empty() ? BuilderOf(asset).info().owner : asset.traits->owner;
  }

  const Project& project;
  const BuilderRegistry& builders;
  const Classifier& classifier;
  const schema::Schema& schema;
  const WorkspaceOptions options;
  BuildObserver& observer;
  File lock;
  /// Shared with other builds, and keeps a cleaning out.
  File cache_lock;
  /// Of what was found on opening.
  std::vector<Diagnostic> warnings;
  IdFile ids;
  std::unique_ptr<BranchlessStore> store;
  std::unique_ptr<Database> branch;
  JobRunner runner;
  /// That of the repository, or of git.
  const std::string branch_name;
  std::unique_ptr<SourceOrigin> origin;
  SourceTable sources{*branch};
  SourceReader reader{project.assets_folder, project.memory_budget / 8, project.StateFolder(),
                      origin.get()};
  AssetTable assets{*branch};
  CompiledTable compiled{*branch};
  Farm farm{options.remote};
  Timeline timeline;
  FlattenedAssets flattened;
  /// Set while a build with `--compiledpull` runs.
  SharedCache* shared = nullptr;
};

/// That of the repository, or of git.
std::string BranchNameOf(const Project& project);
std::string CacheFolderOf(const Project& project, const WorkspaceOptions& options);
/// The cache that the project's last build used, where its manifests' blobs are.
std::string LastCacheFolder(const Project& project);
std::string ManifestPath(const Project& project, const std::string& configuration);

}  // namespace databuild
