#pragma once
#include <mutex>
#include <unordered_set>

#include "databuild/serve/live/current_entries.h"
#include "databuild/serve/live/live_project.h"
#include "databuild/workspace/workspace.h"

namespace databuild::serve {

/// The error of a question that only a build can answer.
Diagnostic NeedsABuild();

/// The branch as last committed, with every later save applied to its graph in memory. It needs no
/// project lock, and runs no compile or import. So it can say which results still hold while a
/// build runs.
class Preview {
 public:
  /// Closed, and yet to look at the sources.
  static Result<std::unique_ptr<Preview>> Make(std::shared_ptr<const LiveProject> loaded);

  /// All else lasts from this until Close, and holds up other builds' commits meanwhile. False when
  /// there has been a commit, or a save since its first look; it is then of no more use.
  Result<bool> Open();
  /// Fails when anything could not be read.
  Status Close();

  const std::shared_ptr<const LiveProject>& loaded() const { return loaded_; }
  const Configuration& configuration() const { return loaded_->configuration; }
  Engine& engine() { return *engine_; }

  /// Fails unless the asset is built, sound and sure to stay so in the next build.
  Result<ManifestEntry> Entry(Guid guid);
  /// The same for all that strong references lead to from `roots`, in GUID order.
  Result<std::vector<ManifestEntry>> Closure(const std::vector<Guid>& roots);

  /// These say how far the graph's lists of assets, which know only the last commit, still hold.
  bool HasSamePackages() const { return same_packages_; }
  bool HasSameAssets() const { return same_assets_; }
  bool IsUnedited() const { return engine_->graph.assets.edits().empty(); }

 private:
  explicit Preview(std::shared_ptr<const LiveProject> loaded) : loaded_(std::move(loaded)) {}
  Status ApplySaves();
  void SummarizeEdits();
  Result<bool> MissesNothing();
  bool MayChange(const Asset& asset);
  bool AnImportMayChange(const Asset& asset) const;

  const std::shared_ptr<const LiveProject> loaded_;
  BuildObserver unobserved_;
  std::unique_ptr<Engine> engine_;
  std::optional<CurrentEntries> entries_;
  /// While it is open.
  std::unique_ptr<Workspace> workspace_;
  /// Of the commit that it shows.
  std::string database_path_;
  uint64_t database_inode_ = 0;
  int64_t database_version_ = 0;
  Hash ids_;
  bool looked_ = false;

  /// An importer has yet to run, and so what it leaves is not known.
  bool import_due_ = false;
  /// The keys under which the store will have such imports.
  std::vector<Hash> awaited_imports_;
  /// ImportsName of each edited importer.
  std::unordered_set<uint64_t> edited_importers_;
  /// Those that no import can change.
  std::unordered_set<AssetKey> steady_;
  bool same_packages_ = true;
  bool same_assets_ = true;
};

/// Keeps a preview for as long as it is true. Any thread may call any method.
class Previews {
 public:
  /// Calls `use` with an open one that covers every save so far, and with cleanings kept out.
  Status With(const std::shared_ptr<const LiveProject>& loaded,
              const std::function<Status(Preview&)>& use);
  /// Gives back its memory, unless it is in use.
  void Forget();

 private:
  Status OpenKept(const std::shared_ptr<const LiveProject>& loaded);

  std::mutex mutex_;
  std::unique_ptr<Preview> kept_;  // Guarded by mutex_.
};

}  // namespace databuild::serve
