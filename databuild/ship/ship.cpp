#include "databuild/ship/ship.h"

#include <algorithm>

#include "core/date.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/ship/bundle_output.h"
#include "databuild/ship/gate_keeper.h"
#include "databuild/ship/loose_files.h"
#include "manifests/bundles/bundle_planner.h"
#include "manifests/output_folder.h"

namespace databuild {
namespace {

// What is left out decides too, and two configurations can differ in that alone.
Hash ContentOf(Graph& graph, const Configuration& configuration, const ManifestReader& manifest,
               const std::vector<std::string>& strays) {
  WireWriter content;
  content.Add(manifest.digest(), configuration.environment, strays);
  for (const auto& [group, state] : graph.assets.groups())
    content.Add(group != 0 && state.assets > 0 && Group::Unpack(group).Enters(configuration));
  return Hash128(content.bytes());
}

}  // namespace

struct Shipment::Prepared {
  std::vector<Diagnostic> diagnostics;
  std::optional<PlannedBundles> bundles;
  LooseFiles loose;
  // These loose files go out whatever has failed.
  bool is_development = false;
};

struct Shipment::Added {
  Outgoing outgoing;
  Prepared* prepared = nullptr;
  std::optional<BundleOutput> output;
};

std::string ShipRequest::KeysFolder(const Project& project) const {
  const std::string beside = project.root + "/keys";
  return keys.empty() && IsFolder(beside) ? beside : keys;
}

std::vector<std::string> ShipRequest::AllExecutables(const Project& project) const {
  std::vector<std::string> paths = executables;
  for (const std::string& path : project.gate_executables) {
    if (reads_project_executables) paths.push_back(AbsolutePath(path, project.root));
  }
  return paths;
}

std::string BundleFolderOf(const Project& project, const std::string& out,
                           const std::string& configuration) {
  return JoinPath(out.empty() ? project.state().Bundles() : out, configuration);
}

Shipment::Shipment(Graph& graph, GuardReader& guards, ShipRequest request,
                   const std::vector<Diagnostic>& warnings)
    : graph_(graph), guards_(guards), request_(std::move(request)) {
  if (request_.date.empty()) request_.date = Today();
  if (request_.way == WayOut::kNone) return;
  doubts_ = DoubtsAmong(graph, warnings);
}

Shipment::~Shipment() = default;

Status Shipment::LoadKeys() {
  if (keys_) return {};
  DB_ASSIGN(KeyRing keys, KeyRing::Load(request_.KeysFolder(graph_.project)));
  keys_.emplace(std::move(keys));
  gate_ = std::make_unique<GateKeeper>(graph_, request_, *keys_, doubts_, report_.chains);
  return {};
}

Status Shipment::PlanFor(Outgoing& outgoing, Prepared& prepared) {
  DB_ASSIGN(const PackageSet* const set, outgoing.Packages());
  const auto unpackaged =
      static_cast<size_t>(std::ranges::count_if(set->packages_of, &std::vector<uint32_t>::empty));
  DB_ASSIGN(const std::vector<BundlePlan> plans,
            PlanBundles(*set, request_.date, graph_.cache.store));
  if (plans.empty() && !set->entries.empty()) {
    prepared.diagnostics.push_back(
        Warning(codes::kNothingShips, "no package ships in " + outgoing.configuration().name,
                "see `databuild package list`; a project with a package file has no `main`"));
  }
  if (request_.way == WayOut::kLooseFiles) {
    DB_ASSIGN(prepared.loose, ReadableWithoutKeys(outgoing.manifest(), *set, plans, request_.date));
    return {};
  }
  for (const BundlePlan& plan : plans) {
    if (!plan.key.empty()) DB_TRY(keys_->Require(plan.key));
  }
  outgoing.DropPackages();
  prepared.bundles = {Encode(plans), unpackaged};
  return {};
}

Status Shipment::Prepare(Outgoing& outgoing, const std::vector<std::string>& strays, bool sound,
                         Prepared& prepared) {
  const bool loose = request_.way == WayOut::kLooseFiles;
  if (loose && !request_.Gates(outgoing.configuration().environment)) {
    DB_ASSIGN(const PackageSet* const set, outgoing.Packages());
    prepared.loose = AllFiles(outgoing.manifest(), *set);
    prepared.is_development = true;
    return {};
  }
  DB_TRY(LoadKeys());
  DB_ASSIGN(prepared.diagnostics, gate_->Check(outgoing, strays, sound));
  report_.gate = gate_->counts();
  DB_TRY(graph_.database.status());
  return loose && !HasErrors(prepared.diagnostics) ? PlanFor(outgoing, prepared) : Status();
}

Result<std::vector<Diagnostic>> Shipment::Add(const Configuration& configuration,
                                              const ManifestReader& manifest, bool sound) {
  const bool writes = request_.way == WayOut::kBundles || request_.way == WayOut::kLooseFiles;
  const bool gated = request_.Gates(configuration.environment);
  // Only development's loose files go out with failed assets.
  if (writes ? !sound && (gated || request_.way == WayOut::kBundles) : !gated)
    return std::vector<Diagnostic>();
  // Players would get these too.
  const std::vector<std::string> strays =
      request_.way == WayOut::kBundles
          ? StrayBundles(BundleFolderOf(graph_.project, request_.out, configuration.name))
          : std::vector<std::string>();
  std::unique_ptr<Prepared>& prepared =
      by_content_[ContentOf(graph_, configuration, manifest, strays)];
  const bool is_new = prepared == nullptr;
  if (is_new) prepared = std::make_unique<Prepared>();
  Added& added = *(configurations_[configuration.name] = std::make_unique<Added>(Added{
                       {graph_, guards_, configuration, manifest, request_.date}, prepared.get()}));
  Outgoing& outgoing = added.outgoing;
  Status status = is_new ? Prepare(outgoing, strays, sound, *prepared) : Status();
  if (status.ok() && request_.way == WayOut::kBundles && !HasErrors(prepared->diagnostics)) {
    const BundleOutput& output = added.output.emplace(
        graph_.project.state(), outgoing, TermsOfShipping(graph_, request_.date, *keys_));
    // Planning may wait only where it has passed before, so that nothing is written ahead of an
    // error.
    if (!prepared->bundles && (outgoing.has_packages() || !output.MayAmend()))
      status = PlanFor(outgoing, *prepared);
  }
  outgoing.DropPackages();
  if (!status.ok()) prepared->diagnostics = {status.error()};
  DB_TRY(status);
  return prepared->diagnostics;
}

Result<BundleCounts> Shipment::WriteFolder(Added& added, const std::string& folder) {
  if (!added.prepared->bundles) {
    size_t unpackaged = 0;
    DB_ASSIGN(const std::optional<BundleCounts> amended,
              added.output->Amend(*keys_, folder, unpackaged));
    if (amended) {
      report_.unpackaged = std::max(report_.unpackaged, unpackaged);
      return *amended;
    }
    DB_TRY(PlanFor(added.outgoing, *added.prepared));
  }
  report_.unpackaged = std::max(report_.unpackaged, added.prepared->bundles->unpackaged);
  return added.output->Write(*added.prepared->bundles, *keys_, folder);
}

Result<ShipReport> Shipment::Finish(bool all_passed) {
  const Project& project = graph_.project;
  for (const auto& [name, added] : configurations_) {
    const Prepared* prepared = added->prepared;
    if (!prepared->loose.root.empty() && (all_passed || prepared->is_development))
      report_.loose[name] = prepared->loose;
    if (request_.way != WayOut::kBundles || !all_passed) continue;
    if (Interrupted()) return InterruptedError();
    // So that a later build does not take the bundles for assets.
    if (IsWithin(request_.out, project.assets_folder) &&
        !IsWithin(request_.out, project.state().folder()))
      DB_TRY(MarkAsOutput(request_.out));
    const std::string folder = BundleFolderOf(project, request_.out, name);
    DB_ASSIGN(report_.bundles[folder], WriteFolder(*added, folder));
  }
  return std::move(report_);
}

}  // namespace databuild
