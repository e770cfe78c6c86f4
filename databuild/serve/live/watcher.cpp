#include "databuild/serve/live/watcher.h"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <atomic>
#include <charconv>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/identity.h"
#include "core/sleep.h"
#include "databuild/serve/live/link_watch.h"
#include "databuild/source/asset_filter.h"
#include "databuild/source/folder_pull.h"
#include "databuild/source/sidecar.h"
#include "manifests/output_folder.h"

namespace databuild::serve {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = FolderEvent::Kind;

constexpr std::chrono::milliseconds kTick(100);
constexpr std::chrono::milliseconds kUnclosedWrite(500);
constexpr std::chrono::seconds kBlindInterval(2);
// A sweep takes a sixth of one core at most.
constexpr std::chrono::seconds kLeastRest(2);
constexpr int kRestPerSweep = 5;

uint64_t StampOfFile(const std::string& path) {
  return StampOf({path, StatusOf(path).value_or(FileStatus{})});
}

// With the targets of links, and with no folder, as those have stamps of their own.
uint64_t StampOfFiles(const std::string& folder, const Result<std::vector<FolderEntry>>& entries) {
  if (!entries.ok()) return 0;
  uint64_t sum = 1;
  for (const FolderEntry& entry : *entries) {
    if (entry.name.starts_with('.') || entry.status.kind == FileKind::kFolder) continue;
    sum += entry.status.kind == FileKind::kLink ? StampOfFile(JoinPath(folder, entry.name))
                                                : StampOf(entry);
  }
  return sum;
}

}  // namespace

struct Watcher::Watched {
  Project project;
  AssetFilter filter;
  std::set<std::string> files;
  uint64_t root_inode = 0;
  /// By watch: asset paths, of which links give a folder several; and the folders of `files`.
  std::set<std::pair<int, std::string>> folders;
  std::map<int, std::string> file_folders;
  LinkWatch links;
  std::set<std::string> linked_folders;
  std::set<std::string> hard_linked;
  /// By folder, from before it was last said to have changed; and when that was.
  std::map<std::string, std::pair<uint64_t, uint64_t>> stamps;
  uint64_t files_stamp = 0;
  /// Some changes would raise no event.
  bool blind = false;
  bool needs_walk = true;

  Watched(Project watched, const std::vector<std::string>& other_folders, std::set<std::string> own)
      : project(std::move(watched)), filter(project, other_folders), files(std::move(own)) {}

  std::string OnDisk(std::string_view path) const { return JoinPath(project.assets_folder, path); }
  bool Matters(const std::string& path) const {
    return !filter.SkipsFile(path) || path.ends_with(kSidecarSuffix);
  }
  void ForgetFolder(const std::string& path) {
    const auto within = [&](const std::string& known) { return IsWithin(known, path); };
    std::erase_if(folders, [&](const auto& known) { return within(known.second); });
    std::erase_if(stamps, [&](const auto& known) { return within(known.first); });
    std::erase_if(linked_folders, within);
    std::erase_if(hard_linked, within);
  }
  uint64_t StampOfFolder(const std::string& path) const {
    return StampOfFiles(OnDisk(path), ListFolder(OnDisk(path)));
  }
  uint64_t StampOfOwnFiles() const {
    uint64_t sum = 0;
    for (const std::string& file : files) sum += StampOfFile(file);
    const Result<std::vector<std::string>> schemas = ListTree(project.schemas_folder);
    for (const std::string& name : schemas.ok() ? *schemas : std::vector<std::string>())
      sum += Hash64(name);
    return sum;
  }
  uint64_t RootInode() const {
    return StatusOf(project.assets_folder).value_or(FileStatus{}).inode;
  }
};

Watcher::Watcher(std::function<void()> saved)
    : saved_(std::move(saved)),
      id_(RandomHex(8) + ":"),
      thread_([this](const std::stop_token& stop) { Loop(stop); }),
      sweeper_([this](const std::stop_token& stop) { SweepLoop(stop); }) {}

Watcher::~Watcher() = default;

void Watcher::Watch(const Project& project, const std::vector<std::string>& other_folders,
                    const std::set<std::string>& files) {
  const std::lock_guard lock(mutex_);
  watched_ = std::make_shared<Watched>(project, other_folders, files);
}

void Watcher::WatchTree(const std::string& folder, const FolderRoute& route) {
  Watched& watched = *watched_;
  // Before the listing, so that nothing falls between them.
  const std::optional<int> watch = events_.Watch(route.back(), true);
  const Result<std::vector<FolderEntry>> entries = ListFolder(route.back());
  if (!watch || !entries.ok()) {
    watched.blind |= IsFolder(watched.OnDisk(folder)) || folder.empty();
    return;
  }
  watched.folders.emplace(*watch, folder);
  if (!folder.empty() && std::ranges::count(*entries, kOutputMarker, &FolderEntry::name) > 0)
    return;
  watched.stamps[folder] = {StampOfFiles(watched.OnDisk(folder), entries), clock_};
  std::atomic<bool> hard_linked = false;
  tbb::parallel_for_each(*entries, [&](const FolderEntry& entry) {
    if (AliasOf(watched.OnDisk(JoinPath(folder, entry.name))) == Alias::kHardLink)
      hard_linked = true;
  });
  if (hard_linked) watched.hard_linked.insert(folder);
  for (const FolderEntry& entry : *entries) {
    if (entry.status.kind != FileKind::kFile)
      WatchEntry(JoinPath(folder, entry.name), entry.status.kind, route);
  }
}

bool Watcher::WatchEntry(const std::string& path, FileKind kind, FolderRoute route) {
  Watched& watched = *watched_;
  const std::string location = JoinPath(route.back(), FileNameOf(path));
  if (kind == FileKind::kFolder && !watched.filter.SkipsFolder(path)) {
    route.back() = location;
  } else if (kind == FileKind::kLink && !IsFilteredLink(watched.filter, path)) {
    // Even one that is skipped now, as its target may come.
    watched.links.Add(events_, path, location);
    const Result<std::string> target = FollowLink(watched.project, route, FileNameOf(path));
    if (!target.ok() || !IsFolder(*target)) return false;
    watched.linked_folders.insert(path);
    route.push_back(*target);
  } else {
    return false;
  }
  WatchTree(path, route);
  return true;
}

void Watcher::WatchAgain(const std::string& path, bool was_folder) {
  Watched& watched = *watched_;
  was_folder = was_folder || watched.linked_folders.contains(path);
  if (was_folder) watched.ForgetFolder(path);
  watched.links.Remove(path);
  const std::string folder(FolderOf(path));
  const std::optional<FolderRoute> route = RouteTo(watched.project, folder);
  const FileKind kind = AliasOf(watched.OnDisk(path)) == Alias::kSymbolicLink
                            ? FileKind::kLink
                            : StatusOf(watched.OnDisk(path)).value_or(FileStatus{}).kind;
  const bool is_folder = route && WatchEntry(path, kind, *route);
  (was_folder || is_folder ? lost_at_ : changed_at_[folder]) = ++clock_;
}

void Watcher::WatchLinksAgain(const std::set<std::string>& links) {
  for (const std::string& link : links) {
    // It may lie below an earlier one, which now leads elsewhere.
    if (watched_->links.Has(link)) WatchAgain(link, false);
  }
}

void Watcher::WatchAll() {
  Watched& watched = *watched_;
  watched.folders.clear();
  watched.links = {};
  watched.linked_folders.clear();
  watched.hard_linked.clear();
  watched.stamps.clear();
  watched.blind = watched.needs_walk = false;
  watched.root_inode = watched.RootInode();
  for (const std::string& file : watched.files) {
    const std::string folder(FolderOf(file));
    if (const std::optional<int> watch = events_.Watch(folder))
      watched.file_folders[*watch] = folder;
  }
  WatchTree("", {watched.project.assets_folder});
  changed_at_.clear();
  lost_at_ = ++clock_;
}

void Watcher::Note(const FolderEvent& event) {
  Watched& watched = *watched_;
  bool& pending = event.kind == Kind::kWriting ? writing_ : due_;
  if (const auto own = watched.file_folders.find(event.watch); own != watched.file_folders.end())
    pending |=
        watched.files.contains(JoinPath(own->second, event.name)) || event.name.ends_with(".ddl");
  if (event.kind == Kind::kOverflow) watched.needs_walk = due_ = true;
  const std::set<std::string> links = watched.links.ReachedBy(event);
  pending |= !links.empty();
  WatchLinksAgain(links);
  const std::vector<std::pair<int, std::string>> folders(
      watched.folders.lower_bound({event.watch, ""}),
      watched.folders.lower_bound({event.watch + 1, ""}));
  for (const auto& folder : folders) {
    if (watched.folders.contains(folder)) NoteIn(folder.second, event);
  }
}

void Watcher::NoteIn(const std::string& folder, const FolderEvent& event) {
  Watched& watched = *watched_;
  if (event.name == kOutputMarker || (event.name.empty() && folder.empty())) {
    watched.needs_walk = due_ = true;
    return;
  }
  if (event.name.empty()) return;
  const std::string path = JoinPath(folder, event.name);
  if (event.kind == Kind::kFolder) {
    if (watched.filter.SkipsFolder(path)) return;
    WatchAgain(path, true);
    due_ = true;
    return;
  }
  if (!watched.Matters(path)) return;
  const Alias alias = AliasOf(watched.OnDisk(path));
  if (alias == Alias::kSymbolicLink && !watched.links.Has(path)) WatchAgain(path, false);
  // Its other name may be in any folder.
  watched.needs_walk |= alias == Alias::kHardLink && !watched.hard_linked.contains(folder);
  changed_at_[folder] = ++clock_;
  (event.kind == Kind::kWriting ? writing_ : due_) = true;
}

void Watcher::Drain() {
  for (const FolderEvent& event : events_.Take()) {
    if (watched_ != nullptr) Note(event);
  }
}

std::optional<ChangedFolders> Watcher::Since(const std::string& assets_folder, uint64_t filter,
                                             const std::string& cursor) {
  const std::lock_guard lock(mutex_);
  if (watched_ == nullptr || assets_folder != watched_->project.assets_folder ||
      filter != watched_->filter.Identity())
    return std::nullopt;
  Drain();
  if (watched_->needs_walk || watched_->root_inode != watched_->RootInode()) WatchAll();
  WatchLinksAgain(watched_->links.Poll());
  uint64_t since = 0;
  if (cursor.starts_with(id_))
    std::from_chars(cursor.data() + id_.size(), cursor.data() + cursor.size(), since);
  ChangedFolders changed{id_ + std::to_string(clock_), watched_->blind || since < lost_at_};
  if (changed.everything) return changed;
  changed.folders.assign(watched_->hard_linked.begin(), watched_->hard_linked.end());
  for (const auto& [folder, time] : changed_at_) {
    if (time <= since) continue;
    changed.folders.push_back(folder);
    // So that no sweep reports this change again.
    const auto stamp = watched_->stamps.find(folder);
    if (stamp != watched_->stamps.end() && stamp->second.second < time)
      stamp->second = {watched_->StampOfFolder(folder), time};
  }
  return changed;
}

void Watcher::Sweep(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Watched> watched = watched_;
  if (watched == nullptr) return;
  const auto before = watched->stamps;
  lock.unlock();
  const uint64_t files_stamp = watched->StampOfOwnFiles();
  for (const auto& [folder, known] : before) {
    if (stop.stop_requested()) return;
    const uint64_t stamp = watched->StampOfFolder(folder);
    if (stamp == known.first) continue;
    const std::lock_guard noting(mutex_);
    const auto now = watched->stamps.find(folder);
    // A build that has listed it meanwhile has taken a stamp of its own.
    if (now == watched->stamps.end() || now->second != known) continue;
    now->second = {stamp, changed_at_[folder] = ++clock_};
    due_ = true;
  }
  lock.lock();
  due_ |= std::exchange(watched->files_stamp, files_stamp) != files_stamp;
}

void Watcher::SweepLoop(const std::stop_token& stop) {
  for (Clock::duration rest = kLeastRest; SleepUnlessStopped(rest, stop);) {
    const Clock::time_point start = Clock::now();
    Sweep(stop);
    rest = std::max<Clock::duration>(kLeastRest, (Clock::now() - start) * kRestPerSweep);
  }
}

void Watcher::Loop(const std::stop_token& stop) {
  Clock::time_point last = Clock::now();
  Clock::time_point deadline = Clock::time_point::max();
  while (!stop.stop_requested()) {
    events_.Wait(kTick);
    std::unique_lock lock(mutex_);
    Drain();
    const Clock::time_point now = Clock::now();
    if (std::exchange(writing_, false)) deadline = now + kUnclosedWrite;
    const bool polls = watched_ != nullptr && (watched_->blind || !watched_->hard_linked.empty() ||
                                               watched_->links.polls());
    if (!due_ && now < deadline && !(polls && now - last > kBlindInterval)) continue;
    due_ = false;
    deadline = Clock::time_point::max();
    last = now;
    lock.unlock();
    saved_();
  }
}

}  // namespace databuild::serve
