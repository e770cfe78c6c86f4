#include "databuild/serve/page/packages/inclusion.h"

#include <algorithm>

#include "core/date.h"
#include "databuild/compile/plan.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/inspect/carriers.h"
#include "databuild/inspect/explain.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostHoldersShown = 10;
constexpr size_t kLongestChain = 20;
// The search holds up the game's requests, and one include may be in every material.
constexpr size_t kEnoughCarriers = 2000;

// Why the configuration does not take this file, if it does not.
const char* StandingOfFile(const Asset& asset, const Asset* chosen,
                           const Configuration& configuration) {
  if (chosen == &asset) return "taken";
  if (asset.PackedGroup() == 0) return "feeder";
  if (asset.stage < configuration.environment) return "stage";
  if (chosen != nullptr) return "replaced";
  return configuration.audience.Takes(asset.specialization()) ? "region" : "audience";
}

// Null stands for the middle of a long one.
Json ChainInJson(const ManifestIndex& index, const std::vector<uint32_t>& chain) {
  Json steps = Json::Array();
  for (size_t i = 0; i < chain.size(); ++i) {
    if (i < kLongestChain / 2 || i + kLongestChain / 2 >= chain.size()) {
      steps.Push(Json::Object()
                     .Add("path", index.PathOf(chain[i]))
                     .Add("failed", index.HasFailed(chain[i])));
    } else if (i == kLongestChain / 2) {
      steps.Push(Json());
    }
  }
  return steps;
}

Json TermsInJson(const Package& package, const std::string& date) {
  Json json = Json::Object().Add("name", package.name).Add("ships", package.ships);
  json.Add("key", package.key).Add("goes_out", package.ShipsOn(date));
  json.Add("left_out", package.left_out).Add("implicit", package.file.empty());
  return std::move(json.Add("assets", package.members.size()));
}

// Those that go out today are first, so that the list's start says whether anything does.
std::vector<const Package*> NamedPackagesOf(const ManifestIndex& index, const std::string& date) {
  std::vector<const Package*> packages;
  for (const std::vector<Package>* list : {&index.packages(), &index.left_out()}) {
    for (const Package& package : *list) {
      if (!package.name.empty()) packages.push_back(&package);
    }
  }
  std::stable_partition(packages.begin(), packages.end(),
                        [&](const Package* package) { return package->ShipsOn(date); });
  return packages;
}

void AddHolders(const ManifestIndex& index, const std::vector<const Package*>& packages,
                const std::vector<Carrier>& carriers, const std::string& date, Json& out) {
  constexpr uint32_t kNoCarrier = UINT32_MAX;
  std::vector<uint32_t> carrier_of(index.size(), kNoCarrier);
  for (uint32_t i = 0; i < carriers.size(); ++i) carrier_of[*index.Find(carriers[i].guid)] = i;
  Json holders = Json::Array();
  size_t total = 0;
  for (const Package* package : packages) {
    uint32_t nearest = kNoCarrier;
    for (const uint32_t member : package->members) nearest = std::min(nearest, carrier_of[member]);
    if (nearest == kNoCarrier || ++total > kMostHoldersShown) continue;
    const Carrier& carrier = carriers[nearest];
    Json json = TermsInJson(*package, date);
    json.Add("chain", ChainInJson(index, index.ChainTo(*package, *index.Find(carrier.guid))));
    holders.Push(std::move(json.Add("made_from", Json::Array(carrier.made_from))));
  }
  out.Add("total", total).Add("packages", std::move(holders));
}

}  // namespace

Result<Json> DescribeInclusion(LiveBuild& build, const ManifestIndex& index,
                               const std::string& path) {
  const Package* unpackaged = index.FindPackage("");
  const auto is_packaged = [&](Guid guid) {
    const std::optional<uint32_t> entry = index.Find(guid);
    if (!entry) return false;
    const auto holds = [&](const Package& package) {
      return std::ranges::binary_search(package.members, *entry);
    };
    return unpackaged == nullptr || !holds(*unpackaged) ||
           std::ranges::any_of(index.left_out(), holds);
  };
  Json json;
  Guid guid;
  Carriers carriers;
  DB_TRY(build.Run([&](Engine& engine, LiveSet&) -> Status {
    const Configuration configuration = build.project()->configuration;
    const Asset* asset = FindAsset(engine.graph, path, configuration.audience);
    if (asset == nullptr) return NoSuchAsset(engine.graph, path);
    guid = asset->guid();
    const Asset* chosen = ChosenFile(engine.graph, guid.id(), configuration);
    json = Json::Object().Add("standing", StandingOfFile(*asset, chosen, configuration));
    json.Add("stage", EnvironmentName(asset->stage));
    json.Add("chosen", chosen != nullptr ? chosen->file.path : "");
    carriers = FindCarriers(engine.graph, *asset, configuration, is_packaged, kEnoughCarriers);
    return engine.branch->status();
  }));

  const std::string date = Today();
  const std::vector<const Package*> packages = NamedPackagesOf(index, date);
  const auto defined = std::ranges::find(packages, guid.id(), &Package::id);
  const bool is_package_file = guid.type() == kPackageType && defined != packages.end();
  json.Add("defines", is_package_file ? TermsInJson(**defined, date) : Json());
  const std::optional<uint32_t> entry = index.Find(guid);
  const std::optional<uint64_t> size = index.LastGoodSize(guid);
  json.Add("in_manifest", entry.has_value()).Add("complete", carriers.complete);
  json.Add("failed",
           entry ? index.HasFailed(*entry) : is_package_file && index.FileFailed(**defined));
  json.Add("bytes", size ? Json(*size) : Json());
  AddHolders(index, packages, carriers.found, date, json);
  return json;
}

}  // namespace databuild::serve
