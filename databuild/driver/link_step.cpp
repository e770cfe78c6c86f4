#include "databuild/driver/link_step.h"

#include <algorithm>

#include "core/platform/system.h"
#include "databuild/ship/budget_check.h"
#include "databuild/ship/manifest_writer.h"
#include "databuild/ship/reference_check.h"
#include "manifests/last_good.h"
#include "manifests/manifest_history.h"

namespace databuild {
namespace {

class LinkStep {
 public:
  LinkStep(Engine& engine, const BuildRequest& request, const Plan& plan,
           const Soundness& soundness, const DiagnosticSink& sink, BuildReport& report)
      : engine_(engine),
        request_(request),
        plan_(plan),
        soundness_(soundness),
        sink_(sink),
        report_(report) {}

  Status Run() {
    std::vector<bool> sound;
    for (size_t i = 0; i < plan_.configurations.size(); ++i) {
      if (Interrupted()) return InterruptedError();
      DB_ASSIGN(const bool passed, LinkOne(plan_.configurations[i], plan_.slices[i]));
      sound.push_back(passed);
    }
    DB_TRY(engine_.Commit());

    const bool all_sound = std::ranges::count(sound, false) == 0;
    const bool bundles = request_.ship.way == WayOut::kBundles;
    if (bundles && all_sound) engine_.executor.timeline.Begin("bundle");
    DB_ASSIGN(report_.shipped, shipment_.Finish(all_sound));
    if (request_.ship.way == WayOut::kRehearsal) return {};
    for (size_t i = 0; i < sound.size(); ++i) {
      const Configuration& configuration = plan_.configurations[i];
      // One bad file blocks nobody in development. Later environments take only a whole, sound
      // build.
      if (configuration.environment != Environment::kDevelopment &&
          !(bundles ? all_sound : sound[i])) {
        report_.withheld.push_back(configuration.name);
        continue;
      }
      const Bytes& root = report_.roots[configuration.name];
      const StatePaths state = engine_.graph.project.state();
      const std::string path = state.Manifests().Of(configuration.name);
      const std::string history = state.ManifestHistory().Of(configuration.name);
      DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(root, *engine_.store));
      DB_TRY(RecordLastGoods(history, path, manifest));
      // Every build checks these files again, so one lost with the power costs nothing.
      DB_TRY(WriteFileIfChanged(path, root, Durability::kLazy));
      report_.manifests[configuration.name] = manifest.digest();
      DB_TRY(RecordManifest(history, manifest.digest(), request_.draft));
    }
    return {};
  }

 private:
  std::vector<Diagnostic> Warnings() const {
    std::vector<Diagnostic> all = report_.diagnostics;
    all.insert(all.end(), engine_.warnings.begin(), engine_.warnings.end());
    return all;
  }

  bool IsSound(const std::map<TypeId, Slice>& slices) const {
    for (const auto& [type, slice] : slices) {
      for (const int64_t group : slice.groups) {
        if (soundness_.unsound_groups.contains({slice.compiler, group})) return false;
      }
    }
    return soundness_.project;
  }

  // A check that fails over an asset's content is that asset's error. Any other stops the build.
  Result<bool> Passes(Result<std::vector<Diagnostic>> found) {
    if (!found.ok() && (found.error().path.empty() || found.error().path == kProjectFile))
      return found.error();
    return !sink_(found.ok() ? *std::move(found) : std::vector{found.error()});
  }

  Result<bool> LinkOne(const Configuration& configuration, const std::map<TypeId, Slice>& slices) {
    DB_ASSIGN(const ManifestRoot made, writer_.Make(slices));
    const Bytes& root = report_.roots[configuration.name] = EncodeManifestRoot(made);
    // In the store too, so that `manifest diff` can take any earlier build's digest.
    DB_TRY(engine_.store->Put(root));
    DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(root, *engine_.store));

    DB_ASSIGN(const bool linked, Passes(references_.Run(configuration, manifest)));
    DB_ASSIGN(const bool within_budget, Passes(CheckBudgets(engine_.graph, guards_, configuration,
                                                            manifest, shipment_.date())));
    const bool sound = linked && within_budget && IsSound(slices);
    DB_ASSIGN(const bool released, Passes(shipment_.Add(configuration, manifest, sound)));
    return sound && released;
  }

  Engine& engine_;
  const BuildRequest& request_;
  const Plan& plan_;
  const Soundness& soundness_;
  const DiagnosticSink& sink_;
  BuildReport& report_;
  ManifestWriter writer_{engine_.graph, engine_.results};
  GuardReader guards_{engine_.graph, engine_.results};
  Shipment shipment_{engine_.graph, guards_, request_.ship, Warnings()};
  ReferenceCheck references_{engine_.graph, guards_, shipment_.date(), shipment_.chains()};
};

}  // namespace

Status LinkManifests(Engine& engine, const BuildRequest& request, const Plan& plan,
                     const Soundness& soundness, const DiagnosticSink& report_diagnostics,
                     BuildReport& report) {
  return LinkStep(engine, request, plan, soundness, report_diagnostics, report).Run();
}

}  // namespace databuild
