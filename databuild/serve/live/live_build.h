#pragma once
#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "databuild/serve/live/live_state.h"
#include "databuild/serve/live/preview.h"
#include "databuild/serve/live/watcher.h"
#include "databuild/upkeep/manifest_pin.h"
#include "databuild/workspace/workflow/with_engine.h"
#include "formats/manifest.h"

namespace databuild::serve {

struct LiveOptions {
  std::string folder;
  /// Must choose one configuration.
  ConfigurationChoice choice;
  /// Called for each project that is loaded.
  std::function<Result<EngineOptions>(const Project&)> engine;
  std::function<Result<std::optional<Binding>>(const Project&)> binding;
  bool pull = false;
  int jobs = 0;
  /// Hears those that are new, on the build's thread.
  std::function<void(const std::vector<Diagnostic>&)> report;
};

/// What an answer from a preview adds to the live manifest.
struct Newcomers {
  /// In GUID order, with all that they refer to. The manifest has them before the answer is given.
  std::vector<ManifestEntry> now;
  /// The next build adds these.
  std::vector<Guid> later;
};

class Follower;
class LiveSet;

/// Keeps the live manifest up to date, on a thread of its own. Any thread may call any method.
class LiveBuild : private BuildObserver {
 public:
  /// Fails when the project does not load. The first look at the sources is in the background.
  static Result<std::unique_ptr<LiveBuild>> Start(LiveOptions options);
  ~LiveBuild() override;

  std::shared_ptr<const LiveProject> project() const;
  LiveState state() const;
  /// Returns when `done` accepts the state, at the timeout, or on Stop.
  LiveState WaitUntil(const std::function<bool(const LiveState&)>& done,
                      std::chrono::milliseconds timeout) const;
  /// The same, for a state whose version is not `version`.
  LiveState StateAfter(const std::string& version, std::chrono::milliseconds timeout) const;
  Watcher& watcher() { return *watcher_; }

  /// Waits for `task` to run on the build's thread, with the graph up to date with every save so
  /// far. What it adds to the live set is in the manifest on return. It runs again when a file is
  /// saved meanwhile.
  using Task = std::function<Status(Engine&, LiveSet&)>;
  Status Run(Task task) { return RunOrPreview(std::move(task), nullptr); }
  /// As Run. But while the build's thread is held up, by a long job or by another command's lock,
  /// `previewed` may answer on this thread. `built` may then outlive the call.
  template <typename T>
  Result<T> Ask(std::function<Result<T>(Engine&, LiveSet&)> built,
                const std::function<Result<T>(Preview&, Newcomers&)>& previewed) {
    const auto late = std::make_shared<T>();
    std::optional<T> early;
    DB_TRY(RunOrPreview(
        [late, built = std::move(built)](Engine& engine, LiveSet& live) -> Status {
          DB_ASSIGN(*late, built(engine, live));
          return {};
        },
        [&] {
          const Status answered = TryPreview([&](Preview& preview, Newcomers& newcomers) -> Status {
            DB_ASSIGN(early, previewed(preview, newcomers));
            return {};
          });
          if (!answered.ok()) early.reset();
          return answered.ok();
        }));
    return std::move(early ? *early : *late);
  }
  /// For so long, keeps the whole build up to date in the background: see Follower.
  void Follow(std::chrono::milliseconds duration);
  /// Builds the whole configuration in the background, followed or not.
  void BuildEverything();
  /// Ends every wait. Later tasks fail.
  void Stop();

 private:
  struct Pending {
    Task task;
    std::promise<Status> done;
    bool answered = false;
  };

  explicit LiveBuild(LiveOptions options);
  Status LoadProjectIfChanged();
  /// `previewed` may be empty.
  Status RunOrPreview(Task task, const std::function<bool()>& previewed);
  Status TryPreview(const std::function<Status(Preview&, Newcomers&)>& answer);
  Status Admit(const Newcomers& newcomers, Preview& preview);
  bool HasNewcomers() const;
  Status AddNewcomers(Engine& engine);
  void Loop();
  Status Cycle(std::vector<Pending>& pending);
  bool IsFollowing();
  bool HasUrgentWork() const;
  void LimitCache();
  void Update(const std::function<void(LiveState&)>& change);
  void Show(std::vector<Diagnostic> diagnostics);

  void Waiting() override;
  void StartPhase(std::string_view verb, size_t steps) override;
  void Advance(std::string_view path) override;

  const LiveOptions options_;
  std::unique_ptr<Watcher> watcher_;
  Previews previews_;
  /// Held from choosing what the next manifest has until it is shown. Taken before mutex_.
  std::mutex publishing_;
  ManifestPin pin_;  // Guarded by publishing_.
  /// These are the build's thread's.
  std::unique_ptr<LiveSet> live_;
  /// What live_->compiled() was when the cache was last measured.
  size_t measured_at_ = 0;
  std::shared_ptr<const LiveProject> built_project_;
  /// LiveProject::StampNow, at the last round.
  Bytes project_stamp_;
  std::unique_ptr<Follower> follower_;
  bool follower_has_work_ = false;

  mutable std::mutex mutex_;  // Guards all below.
  mutable std::condition_variable changed_;
  std::condition_variable work_;
  std::shared_ptr<const LiveProject> project_;
  LiveState state_;
  std::chrono::steady_clock::time_point next_progress_;
  std::vector<Pending> pending_;
  /// The ids that previews have answered for, and that live_ may lack.
  std::set<uint32_t> newcomers_;
  /// From when the build's thread counts as held up. Far ahead while it is idle.
  std::chrono::steady_clock::time_point held_up_from_ =
      std::chrono::steady_clock::time_point::max();
  /// Or a round is due for another reason.
  bool saved_ = true;
  std::chrono::steady_clock::time_point followed_until_;
  bool wants_everything_ = false;
  /// The follower's progress is shown, and not each of its batches'.
  bool shows_follower_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace databuild::serve
