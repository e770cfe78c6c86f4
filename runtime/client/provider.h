// Where snapshots come from: a source, or a folder of bundles.
#pragma once
#include "runtime/client/databuild_client.h"
#include "runtime/client/snapshot.h"
#include "runtime/client/source.h"

namespace databuild::client {

/// What a load is of. One is set.
struct Target {
  Guid guid;
  std::string path;
  std::string package;
};

struct Members {
  std::vector<Guid> guids;
  /// False while a live server has not built them all.
  bool complete = true;
};

/// Threads may share one.
class Provider {
 public:
  virtual ~Provider() = default;

  SnapshotPointer Current() const;
  /// Until Current is not `known`, or the client stops.
  void AwaitOtherThan(const SnapshotPointer& known, const std::stop_token& stop) const;

  /// Whether it builds what is asked for.
  virtual bool live() const = 0;
  /// Makes Current as new as the provider is now.
  virtual Status Refresh(const std::stop_token& stop) = 0;
  /// For a live one. Gives each target's GUIDs, which Current then holds.
  virtual Result<std::vector<Result<Members>>> Build(const std::vector<Target>& targets,
                                                     const std::stop_token& stop) = 0;
  virtual Result<std::vector<std::string>> PackageNames(const std::stop_token& stop) = 0;
  virtual Result<Members> MembersOf(const std::string& package, const std::stop_token& stop) = 0;
  virtual Status AddKey(std::string_view text) = 0;

  Result<databuild_presence> PresenceOf(const std::string& package, const std::stop_token& stop);

 protected:
  void Show(SnapshotPointer snapshot);

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable_any published_;
  SnapshotPointer current_;  // Guarded by mutex_.
};

/// Follows the source's manifest, on a thread of its own, if that can change.
Result<std::unique_ptr<Provider>> OpenSource(std::unique_ptr<Source> source);
Result<std::unique_ptr<Provider>> OpenBundles(const std::string& folder);

/// From an array of their text.
Result<std::vector<Guid>> ParseGuids(const Json& list);

}  // namespace databuild::client
