#pragma once
#include "databuild/serve/live/compile_queue.h"
#include "databuild/serve/live/live_project.h"
#include "databuild/serve/live/live_set.h"
#include "databuild/serve/live/live_state.h"

namespace databuild::serve {

/// Keeps the configuration's whole build, and so every diagnostic, up to date. It works in slices,
/// the latest saves first, so that clients' requests go between. In a project that was never built
/// it compiles only what is saved, until it is asked for everything. For the build's thread.
class Follower {
 public:
  /// Call it in each round, followed or not, once the graph is up to date.
  void Notice(Engine& engine, const LiveProject& project, bool project_changed);
  /// It also tries what has failed again.
  void WantEverything();
  /// Compiles until `must_yield`, or for a short while; with nothing to compile, writes the
  /// manifest. Returns whether there is more to do. `of_round` are what every build reports, such
  /// as the pull's diagnostics, which may go with no change to any asset and so are not kept.
  Result<bool> Step(Engine& engine, LiveSet& live, const std::vector<Diagnostic>& of_round,
                    bool pulls, const std::function<bool()>& must_yield);
  /// After a round that failed, whose rows may not have been kept.
  void Distrust();

  WholeState state() const;
  /// Whether it has yet to finish what WantEverything asked for.
  bool owes_everything() const { return wants_everything_; }
  bool is_compiling() const { return queue_.size() > 0; }
  LiveState::Progress progress() const;
  std::vector<Diagnostic> Diagnostics() const;

 private:
  void Restart();
  Status CompileSlice(Engine& engine, LiveSet& live, const std::function<bool()>& must_yield);
  Result<std::vector<Diagnostic>> Link(Engine& engine, LiveSet& live);
  bool builds_all() const { return has_manifest_ || wants_everything_; }

  Bytes database_;
  /// Generations: when this database was first seen, now, and the last that was linked.
  int64_t first_ = 0;
  int64_t now_ = 0;
  std::optional<int64_t> linked_;
  bool has_manifest_ = false;
  bool wants_everything_ = false;
  bool retries_ = false;
  bool withheld_ = false;
  CompileQueue queue_;
  /// What the assets' diagnostics were read at: the generation, builder runs and live assets.
  std::optional<std::tuple<int64_t, size_t, size_t>> read_at_;
  std::vector<Diagnostic> of_assets_;
  std::vector<Diagnostic> of_link_;
};

}  // namespace databuild::serve
