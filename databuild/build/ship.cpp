#include "databuild/build/ship.h"

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/build/package_checks.h"
#include "manifests/bundle_planner.h"
#include "manifests/output_folder.h"

namespace databuild {

std::string BundleFolderOf(const Project& project, const std::string& out,
                           const std::string& configuration) {
  return JoinPath(out.empty() ? project.StateFolder() + "/bundles" : out, configuration);
}

Result<std::vector<Diagnostic>> Shipment::Audit(const Configuration& configuration,
                                                const ManifestReader& manifest,
                                                GateCounts& counts) {
  const Content content(manifest.digest(), configuration.environment);
  if (audits_.contains(content)) return audits_[content];
  DB_ASSIGN(const PackageSet set, LoadPackages(workspace_, configuration, manifest));
  DB_ASSIGN(GateResult gate, AuditPackages(workspace_, set, request_.date, request_.executables));
  counts = {std::max(counts.guarded_packages, gate.counts.guarded_packages),
            std::max(counts.words, gate.counts.words), counts.scanned + gate.counts.scanned};
  return audits_[content] = std::move(gate.diagnostics);
}

// So that a later build does not take the bundles for assets.
Status Shipment::MarkOutFolder() const {
  const Project& project = workspace_.project;
  if (IsWithin(request_.out, project.assets_folder) &&
      !IsWithin(request_.out, project.StateFolder()))
    DB_TRY(OutputFolder::Open(request_.out));
  return {};
}

Result<std::vector<Diagnostic>> Shipment::Prepare(const Configuration& configuration,
                                                  const ManifestReader& manifest) {
  const Content content(manifest.digest(), configuration.environment);
  configurations_[configuration.name] = content;
  if (plans_.contains(content)) return std::vector<Diagnostic>();

  DB_ASSIGN(const PackageSet set, LoadPackages(workspace_, configuration, manifest));
  DB_ASSIGN(const std::vector<BundlePlan> plans,
            PlanBundles(set, request_.date, *workspace_.store));
  if (!keys_) {
    const std::string beside = workspace_.project.root + "/keys";
    DB_ASSIGN(KeyRing keys,
              KeyRing::Load(request_.keys.empty() && IsFolder(beside) ? beside : request_.keys));
    keys_.emplace(std::move(keys));
  }
  for (const BundlePlan& plan : plans) {
    if (!plan.key.empty()) DB_TRY(keys_->Require(plan.key));
  }
  plans_[content] = Encode(plans);
  return std::vector<Diagnostic>();
}

Result<std::map<std::string, PublishCounts>> Shipment::Publish() {
  DB_TRY(MarkOutFolder());
  std::map<std::string, PublishCounts> published;
  for (const auto& [name, content] : configurations_) {
    if (Interrupted()) return InterruptedError();
    const std::string folder = BundleFolderOf(workspace_.project, request_.out, name);
    const auto plans = Decode<std::vector<BundlePlan>>(plans_.at(content));
    DB_ASSIGN(published[folder], PublishBundles(*plans, *workspace_.store, *keys_, folder));
  }
  return published;
}

}  // namespace databuild
