#include "databuild/serve/page/release/rehearsals.h"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/source/asset_filter.h"

namespace databuild::serve {
namespace {

// A small project's answer comes within the first request.
constexpr std::chrono::milliseconds kAskerPatience(250);
// An open view asks every two seconds.
constexpr std::chrono::seconds kInterestLasts(5);
constexpr std::chrono::milliseconds kLookForSavesEvery(20);
constexpr size_t kAnswersKept = 4;

// Changes with every write among the assets, before any build has seen it.
std::string WatchersCursor(const LiveProject& live) {
  std::vector<std::string> other_folders = live.options.graph.other_folders;
  other_folders.push_back(live.CacheFolder());
  const auto changed =
      live.options.hints(AssetFilter(live.project(), other_folders).Identity(), "");
  return changed ? changed->cursor : "";
}

void AddStatuses(const std::string& path, WireWriter& out) {
  const FileStatus status = StatusOf(path).value_or(FileStatus{});
  out.Add(status.size, status.changed, status.inode);
  if (status.kind != FileKind::kFolder) return;
  const Result<std::vector<FolderEntry>> entries = ListFolder(path);
  if (!entries.ok()) return;
  for (const FolderEntry& entry : *entries) {
    const std::string inner = JoinPath(path, entry.name);
    // A link to a folder may lead in a circle.
    if (entry.status.kind != FileKind::kLink || !IsFolder(inner)) AddStatuses(inner, out);
  }
}

}  // namespace

Rehearsals::Rehearsals(LiveBuild& build, Blobs& blobs, BuildRequest audit)
    : build_(build),
      blobs_(blobs),
      audit_(std::move(audit)),
      thread_([this](const std::stop_token& stop) {
        const size_t jobs =
            tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
        tbb::task_arena(static_cast<int>(jobs)).execute([&] { Loop(stop); });
      }) {}

Rehearsals::State Rehearsals::Ask(const ReleaseQuestion& question) {
  const std::shared_ptr<Inquiry> inquiry = InquiryInto(question);
  if (State state = Look(*inquiry); state.is_current) return state;
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kAskerPatience, [&] { return !inquiry->is_due; });
  lock.unlock();
  return Look(*inquiry);
}

std::shared_ptr<Rehearsals::Inquiry> Rehearsals::InquiryInto(const ReleaseQuestion& question) {
  const std::lock_guard lock(mutex_);
  auto found = std::ranges::find_if(
      inquiries_, [&](const auto& known) { return known->rehearsal->question() == question; });
  if (found == inquiries_.end()) {
    found = inquiries_.insert(found, std::make_shared<Inquiry>());
    Inquiry* const inquiry = found->get();
    inquiry->rehearsal.emplace(question, audit_, [this, inquiry](Rehearsal::Progress progress) {
      const std::lock_guard showing(mutex_);
      inquiry->progress = std::move(progress);
    });
  }
  std::rotate(inquiries_.begin(), found, found + 1);
  const Clock::time_point now = inquiries_.front()->asked = Clock::now();
  while (inquiries_.size() > kAnswersKept && now - inquiries_.back()->asked > kInterestLasts)
    inquiries_.pop_back();
  return inquiries_.front();
}

Rehearsals::State Rehearsals::Look(Inquiry& inquiry) {
  const Hash basis = BasisOf(inquiry);
  const std::lock_guard lock(mutex_);
  inquiry.is_due = inquiry.basis != basis;
  if (inquiry.is_due) changed_.notify_all();
  return {inquiry.release, !inquiry.is_due, inquiry.progress};
}

Hash Rehearsals::BasisOf(const Inquiry& inquiry) const {
  const std::shared_ptr<const LiveProject> live = build_.project();
  const ShipRequest& ship = inquiry.rehearsal->ship();
  WireWriter basis;
  basis.Add(distrusts_.load(), build_.state().sources, WatchersCursor(*live), live->StampNow());
  // The stamp lacks the bytes of a new schema that has yet to load.
  AddStatuses(live->project().schemas_folder, basis);
  AddStatuses(ship.KeysFolder(live->project()), basis);
  for (const std::string& path : ship.AllExecutables(live->project())) AddStatuses(path, basis);
  return Hash128(basis.bytes());
}

std::shared_ptr<Rehearsals::Inquiry> Rehearsals::WaitForWork(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Inquiry> next;
  changed_.wait(lock, stop, [&] {
    const auto due = std::ranges::find(inquiries_, true, &Inquiry::is_due);
    if (due != inquiries_.end() && Clock::now() - (*due)->asked < kInterestLasts) next = *due;
    return next != nullptr;
  });
  return stop.stop_requested() ? nullptr : next;
}

void Rehearsals::Loop(const std::stop_token& stop) {
  // A round answers the requests that have waited, takes in every save, and wakes the pages. What
  // else makes it fail, a turn finds for itself.
  const auto let_server_build = [&] {
    const Status round = build_.Run([](Engine&, LiveSet&) { return Status(); });
    return round.ok() || round.error().code != codes::kInterrupted;
  };
  while (const std::shared_ptr<Inquiry> inquiry = WaitForWork(stop)) {
    if (!let_server_build()) return;
    if (TakeTurn(*inquiry, stop) && !let_server_build()) return;
  }
}

bool Rehearsals::TakeTurn(Inquiry& inquiry, const std::stop_token& stop) {
  const std::shared_ptr<const LiveProject> live = build_.project();
  const std::string cursor = WatchersCursor(*live);
  const Hash basis = BasisOf(inquiry);
  // A save goes first, as a running game waits for it, and it would outdate the answer anyway.
  bool given_up = false;
  Clock::time_point next_look;
  const CancelScope scope([&] {
    if (given_up || Clock::now() < next_look) return given_up;
    next_look = Clock::now() + kLookForSavesEvery;
    // Or the watcher's walk could take up a task of the gate's, which would ask again.
    const bool saved =
        tbb::this_task_arena::isolate([&] { return WatchersCursor(*live) != cursor; });
    const std::lock_guard lock(mutex_);
    return given_up =
               saved || stop.stop_requested() || Clock::now() - inquiry.asked > kInterestLasts;
  });
  Result<std::optional<Release>> turn = inquiry.rehearsal->TakeTurn(*live, blobs_);
  if (Interrupted() || (turn.ok() && !*turn)) return false;
  std::shared_ptr<const Release> release =
      std::make_shared<Release>(turn.ok() ? **std::move(turn) : Release::Failed(turn.error()));
  const std::lock_guard lock(mutex_);
  inquiry.release.swap(release);
  inquiry.basis = basis;
  inquiry.is_due = false;
  inquiry.progress = {};
  changed_.notify_all();
  return true;
}

}  // namespace databuild::serve
