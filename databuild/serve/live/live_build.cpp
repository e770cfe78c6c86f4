#include "databuild/serve/live/live_build.h"

#include <fmt/core.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/compile/asset_diagnostics.h"
#include "databuild/driver/build.h"
#include "databuild/project/configurations.h"
#include "databuild/serve/live/follower.h"
#include "databuild/serve/live/wider_manifest.h"
#include "databuild/upkeep/clean.h"
#include "databuild/workspace/changes.h"

namespace databuild::serve {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kProgressEvery(100);
// Measuring the cache would delay a save, so it waits for a pause.
constexpr std::chrono::seconds kPause(2);
constexpr std::chrono::seconds kRetryAfter(2);
// A usual round is over by then, and a preview would only repeat its work.
constexpr std::chrono::milliseconds kUsualRound(10);
// What kept a preview from answering may pass before the build ends.
constexpr std::chrono::milliseconds kPreviewEvery(500);
// Requests come in bursts, which should not each wait for a link.
constexpr std::chrono::milliseconds kLullBeforeLink(80);
constexpr int kRestPerPreview = 10;

}  // namespace

LiveBuild::LiveBuild(LiveOptions options)
    : options_(std::move(options)),
      live_(std::make_unique<LiveSet>()),
      follower_(std::make_unique<Follower>()) {
  state_.root = EncodeManifestRoot({});
  state_.manifest = Sha256(state_.root);
  watcher_ = std::make_unique<Watcher>([this] {
    const std::lock_guard lock(mutex_);
    saved_ = true;
    work_.notify_one();
  });
}

Result<std::unique_ptr<LiveBuild>> LiveBuild::Start(LiveOptions options) {
  std::unique_ptr<LiveBuild> build(new LiveBuild(std::move(options)));
  DB_TRY(build->LoadProjectIfChanged());
  build->thread_ = std::thread([self = build.get()] {
    tbb::task_arena(self->options_.jobs > 0 ? self->options_.jobs : tbb::task_arena::automatic)
        .execute([&] { self->Loop(); });
  });
  return build;
}

LiveBuild::~LiveBuild() {
  Stop();
  if (thread_.joinable()) thread_.join();
  watcher_.reset();
}

void LiveBuild::Stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  work_.notify_one();
  changed_.notify_all();
}

Status LiveBuild::LoadProjectIfChanged() {
  const std::shared_ptr<const LiveProject> old = project();
  project_stamp_ = old != nullptr ? old->StampNow() : "";
  if (old != nullptr && project_stamp_ == old->stamp) return {};
  auto loaded = std::make_shared<LiveProject>();
  DB_ASSIGN(loaded->open, OpenProject::Load(options_.folder));
  const Project& project = loaded->project();
  DB_ASSIGN(const auto configurations, ExpandConfigurations(project, options_.choice));
  if (configurations.size() != 1)
    return Error(codes::kUsage,
                 fmt::format("a server has one configuration, and the flags choose {}",
                             configurations.size()),
                 "give one name to each configuration flag");
  loaded->configuration = configurations[0];
  DB_ASSIGN(loaded->options, options_.engine(project));
  DB_ASSIGN(loaded->binding, options_.binding(project));
  loaded->options.hints = [this, folder = project.assets_folder](uint64_t filter,
                                                                 const std::string& cursor) {
    return watcher_->Since(folder, filter, cursor);
  };

  DB_ASSIGN(const std::set<std::string> own, ProjectFilesOf(project));
  for (const std::string& path : own) {
    if (path != kIdFile) loaded->files.insert(JoinPath(project.root, path));
  }
  // What was seen before the load, so that a save during it loads the project again.
  loaded->stamp = project_stamp_;
  std::set<std::string> watched = loaded->files;
  watched.insert({JoinPath(project.root, kIdFile), JoinPath(project.schemas_folder, "new.ddl")});
  if (loaded->binding) watched.insert(loaded->binding->Folder() + "/workspace.db-journal");
  std::vector<std::string> other_folders = loaded->options.graph.other_folders;
  other_folders.push_back(loaded->CacheFolder());
  watcher_->Watch(project, other_folders, watched);
  const std::lock_guard lock(mutex_);
  project_ = std::move(loaded);
  return {};
}

std::shared_ptr<const LiveProject> LiveBuild::project() const {
  const std::lock_guard lock(mutex_);
  return project_;
}

LiveState LiveBuild::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

LiveState LiveBuild::WaitUntil(const std::function<bool(const LiveState&)>& done,
                               std::chrono::milliseconds timeout) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout, [&] { return stopping_ || done(state_); });
  return state_;
}

LiveState LiveBuild::StateAfter(const std::string& version,
                                std::chrono::milliseconds timeout) const {
  return WaitUntil([&](const LiveState& now) { return std::to_string(now.version) != version; },
                   timeout);
}

void LiveBuild::Update(const std::function<void(LiveState&)>& change) {
  const std::lock_guard lock(mutex_);
  change(state_);
  ++state_.version;
  changed_.notify_all();
}

Status LiveBuild::RunOrPreview(Task task, const std::function<bool()>& previewed) {
  std::unique_lock lock(mutex_);
  const bool held_up = Clock::now() >= held_up_from_;
  lock.unlock();
  // Not queued first, or each answer of a long wait would leave a task behind.
  if (previewed && held_up && previewed()) return {};
  lock.lock();
  if (stopping_) return InterruptedError();
  std::future<Status> done = pending_.emplace_back(Pending{std::move(task)}).done.get_future();
  work_.notify_one();
  lock.unlock();
  Clock::duration patience = kUsualRound;
  while (previewed && done.wait_for(patience) == std::future_status::timeout) {
    const Clock::time_point start = Clock::now();
    if (previewed()) return {};
    patience = std::max(std::min<Clock::duration>(patience * 2, kPreviewEvery),
                        (Clock::now() - start) * kRestPerPreview);
  }
  return done.get();
}

Status LiveBuild::TryPreview(const std::function<Status(Preview&, Newcomers&)>& answer) {
  return previews_.With(project(), [&](Preview& preview) -> Status {
    Newcomers newcomers;
    DB_TRY(answer(preview, newcomers));
    // The build's thread may need the branch before it lets go of publishing_.
    DB_TRY(preview.Close());
    return Admit(newcomers, preview);
  });
}

Status LiveBuild::Admit(const Newcomers& newcomers, Preview& preview) {
  std::unique_lock publishing(publishing_, std::defer_lock);
  if (!newcomers.now.empty()) {
    publishing.lock();
    const Bytes shown = state().root;
    DB_ASSIGN(const ManifestRoot wider, WiderManifest(shown, newcomers.now, preview));
    const Bytes root = EncodeManifestRoot(wider);
    if (root == shown) return {};
    DB_TRY(preview.engine().store->Flush());
    DB_TRY(pin_.Hold(preview.loaded()->CacheFolder(), root));
    Update([&](LiveState& state) {
      state.root = root;
      state.manifest = Sha256(root);
      state.assets = 0;
      for (const ManifestType& type : wider.types) {
        for (const ManifestShard& shard : type.shards) state.assets += shard.entries;
      }
    });
  }
  const std::lock_guard lock(mutex_);
  for (const ManifestEntry& entry : newcomers.now) newcomers_.insert(entry.guid.id());
  for (const Guid guid : newcomers.later) newcomers_.insert(guid.id());
  work_.notify_one();
  return {};
}

bool LiveBuild::HasNewcomers() const {
  const std::lock_guard lock(mutex_);
  return !newcomers_.empty();
}

Status LiveBuild::AddNewcomers(Engine& engine) {
  std::unique_lock lock(mutex_);
  const std::set<uint32_t> ids = std::exchange(newcomers_, {});
  lock.unlock();
  return live_->Add(engine, {ids.begin(), ids.end()});
}

void LiveBuild::Follow(std::chrono::milliseconds duration) {
  const bool has_manifest = IsFile(project()->ManifestFile());
  const std::lock_guard lock(mutex_);
  // Another command's first build raises no event.
  if (Clock::now() >= followed_until_ || (has_manifest && state_.whole == WholeState::kNeverBuilt))
    saved_ = true;
  followed_until_ = std::max(followed_until_, Clock::now() + duration);
  work_.notify_one();
}

void LiveBuild::BuildEverything() {
  const std::lock_guard lock(mutex_);
  wants_everything_ = saved_ = true;
  work_.notify_one();
}

bool LiveBuild::IsFollowing() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(wants_everything_, false)) follower_->WantEverything();
  return Clock::now() < followed_until_ || follower_->owes_everything();
}

bool LiveBuild::HasUrgentWork() const {
  return stopping_ || saved_ || !pending_.empty() || !newcomers_.empty();
}

void LiveBuild::Loop() {
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    const auto has_work = [&] { return follower_has_work_ || HasUrgentWork(); };
    if (follower_has_work_ && !follower_->is_compiling())
      work_.wait_for(lock, kLullBeforeLink, [&] { return HasUrgentWork(); });
    if (live_->compiled() != measured_at_ && !work_.wait_for(lock, kPause, has_work)) {
      lock.unlock();
      LimitCache();
      lock.lock();
    }
    if (std::ranges::any_of(*state_.diagnostics, MayPass)) {
      work_.wait_for(lock, kRetryAfter, has_work);
    } else {
      work_.wait(lock, has_work);
    }
    std::vector<Pending> pending = std::exchange(pending_, {});
    last = stopping_;
    saved_ = follower_has_work_ = false;
    held_up_from_ = Clock::now() + kUsualRound;
    lock.unlock();

    const Status cycled = last ? InterruptedError() : Cycle(pending);
    previews_.Forget();
    lock.lock();
    held_up_from_ = Clock::time_point::max();
    // They would make a build that keeps failing run without a pause. A client asks again.
    if (!cycled.ok()) newcomers_.clear();
    lock.unlock();
    if (!cycled.ok()) live_->Distrust();
    for (Pending& waiting : pending) {
      if (!waiting.answered) waiting.done.set_value(cycled);
    }
    if (cycled.ok() || cycled.error().code == codes::kInterrupted) {
      if (Interrupted()) Stop();
      continue;
    }
    follower_->Distrust();
    Update([&](LiveState& state) {
      shows_follower_ = false;
      state.progress = {};
      state.whole = WholeState::kBehind;
    });
    Show({cycled.error()});
  }
}

Status LiveBuild::Cycle(std::vector<Pending>& pending) {
  // Until a broken project file or schema is mended, the last good one serves.
  const Status reloaded = LoadProjectIfChanged();
  const std::shared_ptr<const LiveProject> loaded = project();
  DB_ASSIGN(const auto engine, Engine::Open(*loaded->open, loaded->options, *this));
  const bool project_changed = std::exchange(built_project_, loaded) != loaded;
  std::vector<Status> done;
  int passes = 0;
  std::unique_lock publishing(publishing_, std::defer_lock);
  const auto build_live = [&](BuildPass& pass) -> Status {
    if (publishing.owns_lock()) publishing.unlock();
    if (++passes > 1) live_->Distrust();
    DB_TRY(live_->Refresh(*engine, pass, project_changed));
    done.clear();
    for (const Pending& waiting : pending) done.push_back(waiting.task(*engine, *live_));
    // First without the lock, as what they refer to may take long to compile.
    DB_TRY(AddNewcomers(*engine));
    publishing.lock();
    return AddNewcomers(*engine);
  };
  // A save is in nobody's cache, and should not wait for the farm.
  const bool pulls = options_.pull && (project_changed || !pending.empty() || HasNewcomers());
  DB_ASSIGN(BuildReport report, Build(*engine, {.on_demand = build_live,
                                                .configurations = {loaded->configuration},
                                                .farm = {.pull = pulls}}));
  std::vector<Diagnostic>& diagnostics = report.diagnostics;

  follower_->Notice(*engine, *loaded, project_changed);
  const bool follows = IsFollowing();
  const auto show_follower = [&](LiveState& state) {
    state.progress = follows ? follower_->progress() : LiveState::Progress();
    shows_follower_ = !state.progress.verb.empty();
    state.whole = reloaded.ok() ? follower_->state() : WholeState::kOldProject;
  };

  DB_ASSIGN(const Bytes root, live_->WriteManifest(*engine));
  DB_TRY(engine->store->Flush());
  DB_TRY(pin_.Hold(loaded->CacheFolder(), root));
  Update([&](LiveState& state) {
    state.root = root;
    state.manifest = Sha256(root);
    state.assets = live_->size();
    state.sources = Hash64(
        Encode(engine->sources.branch, engine->graph.assets.next_generation(), project_stamp_));
    state.compiled = live_->compiled();
    show_follower(state);
  });
  publishing.unlock();
  for (size_t i = 0; i < pending.size(); ++i) {
    if (!std::exchange(pending[i].answered, true)) pending[i].done.set_value(done[i]);
  }
  if (follows) {
    // So that previews have what this round has built.
    DB_TRY(engine->Commit());
    DB_ASSIGN(follower_has_work_,
              follower_->Step(*engine, *live_, diagnostics, options_.pull, [this] {
                const std::lock_guard lock(mutex_);
                return HasUrgentWork();
              }));
  }
  if (follows || follower_->state() == WholeState::kCurrent) {
    std::ranges::move(follower_->Diagnostics(), std::back_inserter(diagnostics));
  } else {
    for (const auto& [id, found] : live_->diagnostics())
      diagnostics.insert(diagnostics.end(), found.begin(), found.end());
  }
  if (!reloaded.ok()) diagnostics.push_back(reloaded.error());
  Show(std::move(diagnostics));
  if (follows) Update(show_follower);
  return engine->Commit();
}

void LiveBuild::LimitCache() {
  measured_at_ = live_->compiled();
  const std::shared_ptr<const LiveProject> loaded = project();
  const Result<uint64_t> freed = KeepCacheWithinLimit(*loaded->open, loaded->CacheFolder());
  if (!freed.ok() && freed.error().code != codes::kInterrupted)
    options_.report({Warning(freed.error().code, freed.error().cause, "run `databuild clean`")});
}

void LiveBuild::Show(std::vector<Diagnostic> diagnostics) {
  TidyDiagnostics(diagnostics);
  const auto old = state().diagnostics;
  if (diagnostics == *old) return;
  const std::set<Diagnostic> known(old->begin(), old->end());
  std::vector<Diagnostic> fresh;
  std::ranges::copy_if(diagnostics, std::back_inserter(fresh),
                       [&](const Diagnostic& found) { return !known.contains(found); });
  options_.report(fresh);
  Update([&](LiveState& state) {
    state.diagnostics = std::make_shared<std::vector<Diagnostic>>(std::move(diagnostics));
    ++state.diagnostics_version;
  });
}

void LiveBuild::Waiting() {
  Update([&](LiveState& state) {
    state.progress = {"Waiting for another build"};
    held_up_from_ = Clock::now();
  });
}

void LiveBuild::StartPhase(std::string_view verb, size_t steps) {
  const std::lock_guard lock(mutex_);
  if (shows_follower_) return;
  state_.progress = {std::string(verb), 0, steps};
  next_progress_ = Clock::now() + kProgressEvery;
}

void LiveBuild::Advance(std::string_view) {
  const std::lock_guard lock(mutex_);
  if (shows_follower_) return;
  ++state_.progress.done;
  if (Clock::now() < next_progress_) return;
  next_progress_ = Clock::now() + kProgressEvery;
  ++state_.version;
  changed_.notify_all();
}

}  // namespace databuild::serve
