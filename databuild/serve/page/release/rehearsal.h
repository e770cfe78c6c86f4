#pragma once
#include "databuild/serve/blobs.h"
#include "databuild/serve/live/compile_queue.h"
#include "databuild/serve/live/live_build.h"
#include "databuild/serve/page/release/release_contents.h"

namespace databuild::serve {

struct ReleaseQuestion {
  /// The error codes::kUnknownConfiguration unless the names choose exactly one.
  Result<Configuration> ConfigurationIn(const Project& project) const;

  std::string date;
  std::string target;
  std::string environment;
  /// In the order of Project::axes.
  std::array<std::string, 3> audience;
  /// Passes over the project file's executables.
  bool assets_only = false;

  auto operator<=>(const ReleaseQuestion&) const = default;
};

/// What `package audit` finds, and what `--bundle` would send out.
struct Release {
  /// Of a rehearsal that could not run.
  static Release Failed(Diagnostic error) { return {.errors = {std::move(error)}}; }

  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> warnings;
  Chains chains;
  GateCounts gate;
  /// The names of those that the gate had.
  std::vector<std::string> keys;
  /// Absent only after an error.
  std::optional<ReleaseContents> contents;
};

/// Finds one question's Release, as another command would, but in turns: it holds the project's
/// lock only during one. For one thread at a time.
class Rehearsal : private BuildObserver {
 public:
  using Progress = LiveState::Progress;

  /// `audit` lacks only what the question says.
  Rehearsal(ReleaseQuestion question, BuildRequest audit, std::function<void(Progress)> show);

  const ReleaseQuestion& question() const { return question_; }
  const ShipRequest& ship() const { return audit_.ship; }

  /// Compiles for a moment; or, once all is compiled, runs the gate and gives the answer. The next
  /// turn then starts over.
  Result<std::optional<Release>> TakeTurn(const LiveProject& live, Blobs& blobs);

 private:
  Status CompileSome(Engine& engine, BuildPass& pass);
  Result<Release> Audit(std::unique_ptr<Engine> engine, const Configuration& configuration,
                        Blobs& blobs);

  void Waiting() override;

  const ReleaseQuestion question_;
  BuildRequest audit_;
  const std::function<void(Progress)> show_;
  CompileQueue unbuilt_;
  bool is_compiled_ = false;
};

}  // namespace databuild::serve
