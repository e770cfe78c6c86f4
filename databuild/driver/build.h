#pragma once
#include <map>
#include <string>
#include <vector>

#include "databuild/compile/compile_step.h"
#include "databuild/driver/engine.h"
#include "databuild/sharing/publish.h"
#include "databuild/ship/ship.h"

namespace databuild {

/// What to do with the engine's farm.
struct FarmRequest {
  bool distribute = false;
  bool pull = false;
  bool publish = false;
  /// Empty for the checked-out one.
  std::string branch;
  /// A name under which a publish is also kept for good, or empty.
  std::string reservation;
};

/// One pass of a build on demand, with the graph up to date.
class BuildPass {
 public:
  virtual ~BuildPass() = default;

  virtual const Plan& plan() const = 0;
  /// Costs nothing for the assets that are not selected. Returns the number of builder runs.
  virtual Result<size_t> Compile(const Selection& selection, BlobFilter needs_bytes) = 0;
  /// Adds to the report the stored diagnostics of every asset that has been compiled.
  virtual void ReportAll() = 0;
};

struct BuildRequest {
  /// What `--compile` named. When empty, the build stops after the pull.
  std::vector<std::string> compile;
  /// Chooses the assets instead, once the pull is done. May be empty.
  std::function<Result<Selection>(Engine&)> select;
  /// In place of `compile`, for a caller that finds out what it needs as it goes. It is called
  /// again when a file is saved meanwhile. The build then commits nothing, so that the caller can
  /// answer first. May be empty.
  std::function<Status(BuildPass&)> on_demand;
  std::vector<Configuration> configurations;
  bool incremental = true;
  /// Warnings count as errors.
  bool strict = false;
  /// False to stop after compiling, and leave the manifests as they are.
  bool links = true;
  /// Nobody asked for this build, which its manifests' history notes.
  bool draft = false;
  ShipRequest ship;
  FarmRequest farm;
  /// The blobs that the caller will read, besides those that the build itself does. May be empty.
  BlobFilter needs_bytes;
  /// How many of the reused results, in a hundred, are compiled again and compared.
  double recheck_percent = 0;
};

struct BuildReport {
  /// Those that some configuration takes, each counted once.
  size_t assets = 0;
  /// By suffix: those of them that are kept as they are, and the feeders that nothing uses.
  std::map<std::string, size_t> stored;
  std::map<std::string, size_t> unused;
  /// These count results: an asset has one for each compiler ID.
  size_t compiled = 0;
  size_t reused = 0;
  size_t left_out = 0;
  size_t failed = 0;
  /// Runs of importers.
  size_t imported = 0;
  /// See CompileCounts.
  size_t copied = 0;
  size_t distributed = 0;
  size_t pulled = 0;
  size_t fetched = 0;
  size_t audited = 0;
  /// Source files, from an asset repository.
  size_t downloaded = 0;
  PublishOutcome published;
  Traffic traffic;
  std::map<std::string, size_t> counters;
  /// The manifests that now stand for this build, by configuration.
  std::map<std::string, Digest> manifests;
  /// The configurations whose manifests stay as they were.
  std::vector<std::string> withheld;
  /// Every configuration's manifest as it was made, withheld or not.
  std::map<std::string, Bytes> roots;
  ShipReport shipped;
  std::vector<Diagnostic> diagnostics;
};

/// Pulls, compiles and links, on the calling TBB arena. A failed asset is in the report's
/// diagnostics; an error means that the build could not run.
Result<BuildReport> Build(Engine& engine, const BuildRequest& request);

}  // namespace databuild
