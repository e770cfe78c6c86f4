#pragma once
#include <map>
#include <memory>
#include <optional>

#include "databuild/workspace/downloads.h"
#include "repository/snapshot.h"

namespace databuild {

using repository::Content;
using repository::Entry;

enum class Mark : uint8_t { kNone, kAdded, kDeleted, kArchived };

/// What is known of a file besides its bytes. A file with no such row is based on the newest
/// version, whether or not it is on the disk.
struct LocalAsset {
  /// The version that the work started from. None for a new file.
  std::optional<Entry> base;
  Mark mark = Mark::kNone;
  bool checked_out = false;

  bool removes() const { return mark == Mark::kDeleted || mark == Mark::kArchived; }
  DATABUILD_FIELDS(base, mark, checked_out)
};

/// How far the snapshot has been pulled.
struct PullPoint {
  int64_t commit = 0;
  std::string token;
  DATABUILD_FIELDS(commit, token)
};

inline int64_t CommitOf(const std::optional<Entry>& entry) { return entry ? entry->commit : 0; }
inline std::optional<Content> ContentOf(const std::optional<Entry>& entry) {
  return entry ? std::optional(entry->content) : std::nullopt;
}

/// A workspace's database, locked against other commands for as long as this lives. It layers three
/// tables into one view: the snapshot of the last pull, this workspace's commits since, and local
/// work. Paths are from the project's folder. For one thread at a time.
class Workspace {
 public:
  /// Finishes an operation that a crash cut short.
  static Result<std::unique_ptr<Workspace>> Open(Binding binding);

  const Binding& binding() const { return binding_; }
  Database& database() { return *database_; }
  repository::Snapshot& snapshot() { return snapshot_; }
  Downloads& downloads() { return downloads_; }
  /// The bytes that the journal names and the repository may not have.
  Result<BranchlessStore*> Kept();
  /// From the journal's store, or else from the repository.
  Status Stream(const repository::FileId& file, const ByteSink& sink);
  Result<Bytes> Read(const repository::FileId& file);
  /// Makes the stores durable, and then the rows written since the last call.
  Status Commit();

  /// The newest version that is known here, unless that is a deletion.
  std::optional<Entry> Head(std::string_view path);
  /// Those at or below `path`, in path order. With `archived`, only archived ones.
  std::vector<Entry> HeadsUnder(const std::string& path, bool archived = false);
  const std::map<std::string, Entry, std::less<>>& committed() const { return committed_; }
  void AddCommitted(const Entry& entry);
  void ForgetCommittedThrough(int64_t commit);

  const std::map<std::string, LocalAsset, std::less<>>& local() const { return local_; }
  /// Its row, or what having none means.
  LocalAsset Local(const std::string& path);
  /// Keeps no row that would say nothing.
  void SetLocal(const std::string& path, const LocalAsset& asset);
  /// Keeps the row, as the head is about to move.
  void PinLocal(const std::string& path, const LocalAsset& asset);

  PullPoint Pulled();
  Bytes Property(std::string_view name);
  void SetProperty(std::string_view name, ByteView value);

  /// Adds to the change feed. "" means that anything may have changed.
  void Announce(const std::vector<std::string>& paths);

  /// The assets folder, from the project's. Read leniently, so that a broken project file can be
  /// reverted.
  const std::string& Assets();
  void ForgetAssets() { assets_.reset(); }
  /// From the assets folder, as users write it.
  std::string Shown(const std::string& path);
  Diagnostic Shown(const Diagnostic& error);
  /// What a user wrote: a path from the assets folder, or failing that from the project's folder or
  /// the current one. It need not exist.
  Result<std::string> PathOf(const std::string& word);
  Result<std::vector<std::string>> PathsOf(const std::vector<std::string>& words);
  std::string OnDisk(std::string_view path) const;

 private:
  Workspace(Binding binding, File lock, std::unique_ptr<Database> database);
  bool Knows(const std::string& path);
  std::optional<std::string> InAnotherCase(const std::string& path);

  const Binding binding_;
  const File lock_;
  const std::unique_ptr<Database> database_;
  repository::Snapshot snapshot_{*database_};
  Downloads downloads_{binding_};
  std::unique_ptr<BranchlessStore> kept_;
  std::map<std::string, Entry, std::less<>> committed_;
  std::map<std::string, LocalAsset, std::less<>> local_;
  std::optional<std::string> assets_;
};

inline constexpr std::string_view kPulledProperty = "pulled";
inline std::string WorkspaceDatabasePath(const Binding& binding) {
  return binding.Folder() + "/workspace.db";
}

}  // namespace databuild
