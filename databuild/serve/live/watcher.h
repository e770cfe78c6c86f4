#pragma once
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "core/platform/folder.h"
#include "core/platform/folder_events.h"
#include "databuild/project/project.h"
#include "databuild/source/change_hints.h"
#include "databuild/source/links.h"

namespace databuild::serve {

/// Knows which folders of a project's assets have changed. Any thread may call any method.
class Watcher {
 public:
  /// `saved` is called, from the watcher's thread, when a build is due.
  explicit Watcher(std::function<void()> saved);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  /// Starts again, with the project's assets. `files`, which are absolute, only make a build due.
  void Watch(const Project& project, const std::vector<std::string>& other_folders,
             const std::set<std::string>& files);
  /// Covers every write that has finished by now. Nullopt for a question about other assets.
  std::optional<ChangedFolders> Since(const std::string& assets_folder, uint64_t filter,
                                      const std::string& cursor);

 private:
  struct Watched;

  void Loop(const std::stop_token& stop);
  /// Lists every folder now and then, for what raises no event: a write through a mapping, or
  /// through a link from elsewhere.
  void SweepLoop(const std::stop_token& stop);
  void Sweep(const std::stop_token& stop);
  // These need mutex_ held.
  void Drain();
  void Note(const FolderEvent& event);
  void NoteIn(const std::string& folder, const FolderEvent& event);
  void WatchAll();
  void WatchTree(const std::string& folder, const FolderRoute& route);
  /// `route` is of the folder that holds it. Returns whether it is a folder, or leads to one.
  bool WatchEntry(const std::string& path, FileKind kind, FolderRoute route);
  /// For a folder or a link that may have come, gone or changed.
  void WatchAgain(const std::string& path, bool was_folder);
  void WatchLinksAgain(const std::set<std::string>& links);

  const std::function<void()> saved_;
  const std::string id_;
  FolderEvents events_;
  std::mutex mutex_;  // Guards all below.
  std::shared_ptr<Watched> watched_;
  uint64_t clock_ = 0;
  /// Anything may have changed at this time.
  uint64_t lost_at_ = 0;
  /// When each folder last changed.
  std::map<std::string, uint64_t> changed_at_;
  /// A save has finished, or a write has begun that may never be closed.
  bool due_ = false;
  bool writing_ = false;
  std::jthread thread_;
  std::jthread sweeper_;
};

}  // namespace databuild::serve
