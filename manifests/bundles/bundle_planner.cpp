#include "manifests/bundles/bundle_planner.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "core/json.h"
#include "formats/package_file.h"

namespace databuild {
namespace {

constexpr char kSharedBundle[] = "shared";

class Planner {
 public:
  Planner(const PackageSet& set, std::string_view date)
      : set_(set), date_(date), homes_(set.entries.size()) {}

  Result<std::vector<BundlePlan>> Run(BlobStore& store) {
    std::map<std::vector<uint32_t>, Homes> by_packages;
    for (uint32_t entry = 0; entry < set_.entries.size(); ++entry) {
      const auto [place, is_new] = by_packages.try_emplace(set_.packages_of[entry]);
      if (is_new) place->second = HomesOf(entry);
      homes_[entry] = &place->second;
    }
    const HomesOfAsset homes_of = [&](Guid guid) {
      const std::optional<uint32_t> entry = set_.IndexOf(guid);
      return entry ? *homes_[*entry] : Homes();
    };
    for (uint32_t entry = 0; entry < set_.entries.size(); ++entry)
      AddToPlans(set_.entries[entry], *homes_[entry], homes_of);
    DB_TRY(GatherCopies(store));
    for (const Package& package : set_.packages) {
      if (package.ShipsOn(date_) && !package.file.empty()) DB_TRY(AddList(package, store));
    }
    std::vector<BundlePlan> plans;
    for (auto& [name, plan] : plans_) {
      const auto added = std::ranges::is_sorted_until(plan.items, {}, &BundleItem::guid);
      std::ranges::sort(added, plan.items.end(), {}, &BundleItem::guid);
      std::ranges::inplace_merge(plan.items, added, {}, &BundleItem::guid);
      plans.push_back(std::move(plan));
    }
    return plans;
  }

 private:
  using Homes = std::vector<BundlePlan*>;

  BundlePlan& Plan(const std::string& name, const std::string& key) {
    BundlePlan wanted{key.empty() ? name : "", key};
    return plans_.try_emplace({wanted.name, wanted.key}, wanted).first->second;
  }

  // Where a plain asset lies depends on plain packages alone, so it tells nothing of hidden ones.
  Homes HomesOf(uint32_t entry) {
    Homes homes;
    for (const std::string& key : set_.KeysOf(entry, date_)) homes.push_back(&Plan("", key));
    std::vector<const Package*> plain;
    for (const uint32_t index : set_.packages_of[entry]) {
      const Package& package = set_.packages[index];
      if (package.key.empty() && package.ShipsOn(date_)) plain.push_back(&package);
    }
    if (!plain.empty())
      homes.push_back(&Plan(plain.size() == 1 ? plain[0]->name : kSharedBundle, ""));
    if (plain.size() > 1) {
      for (const Package* package : plain) sharing_.insert(package->name);
    }
    return homes;
  }

  // Moves equal assets of several packages to the shared bundle, which then stores them once. Only
  // packages that need that bundle anyway take part.
  Status GatherCopies(BlobStore& store) {
    if (sharing_.empty()) return {};
    BundlePlan& shared = Plan(kSharedBundle, "");
    std::vector<std::pair<BundlePlan*, std::vector<Digest>>> sources;
    // The one bundle that has the bytes, or the shared one if several do.
    std::unordered_map<Digest, BundlePlan*> places;
    for (auto& [name, plan] : plans_) {
      if (&plan != &shared && !sharing_.contains(plan.name)) continue;
      std::vector<Digest>& digests = sources.emplace_back(&plan, std::vector<Digest>()).second;
      for (const BundleItem& item : plan.items) {
        DB_ASSIGN(digests.emplace_back(), ShippedDigest(store, item));
        BundlePlan*& place = places.try_emplace(digests.back(), &plan).first->second;
        if (place != &plan) place = &shared;
      }
    }
    for (auto& [plan, digests] : sources) {
      if (plan == &shared) continue;
      std::vector<BundleItem> items = std::exchange(plan->items, {});
      for (size_t index = 0; index < items.size(); ++index) {
        BundlePlan* place = IsWorthSharing(items[index]) ? places.at(digests[index]) : plan;
        place->items.push_back(std::move(items[index]));
      }
    }
    return {};
  }

  // So that a game can tell whether it has all of a package.
  Status AddList(const Package& package, BlobStore& store) {
    Json assets = Json::Array();
    for (const uint32_t member : package.members) assets.Push(set_.entries[member].guid.ToString());
    const Bytes list = WriteJson(Json::Object()
                                     .Add("version", 1)
                                     .Add("name", package.name)
                                     .Add("assets", std::move(assets)));
    DB_ASSIGN(const Digest digest, store.Put(list));
    Plan(package.name, package.key)
        .items.push_back({Guid::Make(kPackageTypeNumber, package.id),
                          "#package/" + package.name + ".json", digest, list.size()});
    return {};
  }

  const PackageSet& set_;
  const std::string_view date_;
  std::map<std::pair<std::string, std::string>, BundlePlan> plans_;
  /// For each entry, the bundles that hold it, before copies are gathered.
  std::vector<const Homes*> homes_;
  /// The plain packages that have an asset in common with another.
  std::set<std::string> sharing_;
};

}  // namespace

void AddToPlans(const ManifestEntry& entry, const std::vector<BundlePlan*>& homes,
                const HomesOfAsset& homes_of) {
  std::vector<ManifestReference> weak;
  std::ranges::copy_if(entry.references, std::back_inserter(weak), &ManifestReference::weak);
  std::ranges::sort(weak, {}, &ManifestReference::offset);
  for (BundlePlan* home : homes) {
    BundleItem item{entry.guid, entry.path, entry.digest, entry.size};
    for (const ManifestReference& reference : weak) {
      const std::vector<BundlePlan*> places = homes_of(reference.target);
      if (std::ranges::any_of(
              places, [&](const BundlePlan* place) { return place->key.empty() || place == home; }))
        continue;
      item.null_at.push_back(reference.offset);
      // Between two keys it stays null: either bundle would give away a GUID of the other.
      if (!home->key.empty()) continue;
      for (BundlePlan* place : places)
        place->fixups.push_back({entry.guid, reference.offset, reference.target});
    }
    home->items.push_back(std::move(item));
  }
}

Result<std::vector<BundlePlan>> PlanBundles(const PackageSet& set, std::string_view date,
                                            BlobStore& store) {
  return Planner(set, date).Run(store);
}

}  // namespace databuild
