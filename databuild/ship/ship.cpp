#include "databuild/ship/ship.h"

#include <algorithm>

#include "core/date.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/ship/gate_inputs.h"
#include "databuild/ship/loose_files.h"
#include "manifests/bundles/bundle_planner.h"
#include "manifests/output_folder.h"

namespace databuild {
namespace {

void Append(std::vector<Diagnostic> from, std::vector<Diagnostic>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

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

Status Shipment::LoadKeys() {
  if (keys_) return {};
  const std::string beside = graph_.project.root + "/keys";
  DB_ASSIGN(KeyRing keys,
            KeyRing::Load(request_.keys.empty() && IsFolder(beside) ? beside : request_.keys));
  keys_.emplace(std::move(keys));
  return {};
}

std::vector<Diagnostic> Shipment::Doubts(const PackageSet& set, Environment environment) {
  std::vector<Diagnostic> doubts = doubts_;
  Append(set.doubts, doubts);
  if (!mistaken_) mistaken_ = FindMistakenGuards(graph_, request_.date, keys_->names());
  for (const MistakenGuard& mistaken : *mistaken_) {
    if (mistaken.stage >= environment) doubts.push_back(mistaken.error);
  }
  return doubts;
}

Result<std::vector<Diagnostic>> Shipment::RunGate(const PackageSet& set,
                                                  std::vector<std::string> given) {
  const Project& project = graph_.project;
  given.insert(given.end(), request_.executables.begin(), request_.executables.end());
  for (const std::string& path : project.gate_executables) {
    if (request_.reads_project_executables) given.push_back(AbsolutePath(path, project.root));
  }
  DB_ASSIGN(const std::vector<std::string> files, ListGivenFiles(given));
  DB_ASSIGN(GateResult gate, RunLeakGate(set, graph_.cache.store, *keys_,
                                         {request_.date, project.gate_allow, files,
                                          DeclaredContent(graph_.schema)}));
  GateCounts& counts = report_.gate;
  counts = {std::max(counts.guarded_packages, gate.counts.guarded_packages),
            std::max(counts.words, gate.counts.words), counts.scanned + gate.counts.scanned};
  DB_ASSIGN(std::vector<Diagnostic> leaks, source_leaks_.Find(set, request_.date, files));
  Append(std::move(leaks), gate.diagnostics);
  return std::move(gate.diagnostics);
}

Status Shipment::Prepare(const Configuration& configuration, const ManifestReader& manifest,
                         const std::vector<std::string>& strays, Prepared& prepared) {
  DB_ASSIGN(const PackageSet set, guards_.Resolve(configuration, manifest, request_.date));
  const bool gated = request_.Gates(configuration.environment);
  if (!gated && request_.way == WayOut::kLooseFiles) {
    prepared.loose = AllFiles(manifest, set);
    prepared.is_development = true;
    return {};
  }
  DB_TRY(LoadKeys());
  std::vector<Diagnostic>& found = prepared.diagnostics = Doubts(set, configuration.environment);
  // Past a doubt, most of what the gate says would follow from that.
  if (gated && found.empty()) {
    DB_ASSIGN(found, RunGate(set, strays));
  }
  DB_TRY(graph_.database.status());
  if (HasErrors(found) || request_.way == WayOut::kCheck || request_.way == WayOut::kCheckAll)
    return {};

  report_.unpackaged = std::max<size_t>(
      report_.unpackaged, std::ranges::count_if(set.packages_of, &std::vector<uint32_t>::empty));
  DB_ASSIGN(const std::vector<BundlePlan> plans,
            PlanBundles(set, request_.date, graph_.cache.store));
  if (plans.empty() && !set.entries.empty()) {
    found.push_back(
        Warning(codes::kNothingShips, "no package ships in " + configuration.name,
                "see `databuild package list`; a project with a package file has no `main`"));
  }
  if (request_.way == WayOut::kLooseFiles) {
    DB_ASSIGN(prepared.loose, ReadableWithoutKeys(manifest, set, plans, request_.date));
    return {};
  }
  for (const BundlePlan& plan : plans) {
    if (!plan.key.empty()) DB_TRY(keys_->Require(plan.key));
  }
  prepared.plans = Encode(plans);
  return {};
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
  const auto [place, is_new] =
      by_content_.try_emplace(ContentOf(graph_, configuration, manifest, strays));
  configurations_[configuration.name] = &place->second;
  if (is_new) {
    const Status prepared = Prepare(configuration, manifest, strays, place->second);
    if (!prepared.ok()) place->second.diagnostics = {prepared.error()};
    DB_TRY(prepared);
  }
  return place->second.diagnostics;
}

Result<ShipReport> Shipment::Finish(bool all_passed) {
  const Project& project = graph_.project;
  for (const auto& [name, prepared] : configurations_) {
    if (!prepared->loose.root.empty() && (all_passed || prepared->is_development))
      report_.loose[name] = prepared->loose;
    if (request_.way != WayOut::kBundles || !all_passed) continue;
    if (Interrupted()) return InterruptedError();
    // So that a later build does not take the bundles for assets.
    if (IsWithin(request_.out, project.assets_folder) &&
        !IsWithin(request_.out, project.state().folder()))
      DB_TRY(MarkAsOutput(request_.out));
    const std::string folder = BundleFolderOf(project, request_.out, name);
    const auto plans = Decode<std::vector<BundlePlan>>(prepared->plans);
    DB_ASSIGN(report_.bundles[folder], WriteBundles(*plans, graph_.cache.store, *keys_, folder));
  }
  return std::move(report_);
}

}  // namespace databuild
