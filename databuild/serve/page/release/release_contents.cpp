#include "databuild/serve/page/release/release_contents.h"

#include <algorithm>

#include "core/text.h"
#include "databuild/serve/page/path_query.h"
#include "databuild/ship/source_uses.h"

namespace databuild::serve {
namespace {

Standing StandingOf(const PackageDefinition& package, std::string_view date) {
  if (!package.ShipsOn(date)) return Standing::kWithheld;
  return package.key.empty() ? Standing::kReadable : Standing::kEncrypted;
}

class ContentsSorter {
 public:
  ContentsSorter(const PackageSet& set, std::string_view date) : set_(set), date_(date) {}

  ReleaseContents Run(const ManifestReader& manifest, const std::vector<LeftOutFile>& left_out) {
    std::map<uint32_t, const LeftOutFile*> by_id;
    for (const LeftOutFile& file : left_out) by_id.emplace(file.guid.id(), &file);
    for (const Package& package : set_.packages) {
      const auto file = by_id.find(package.id);
      AddPackage(package, file != by_id.end() ? file->second : nullptr);
    }
    for (uint32_t index = 0; index < set_.entries.size(); ++index) {
      const ManifestEntry& entry = set_.entries[index];
      AddItem({entry.file(), manifest.TypeOf(entry.guid).name,
               entry.failed ? std::nullopt : std::optional(entry.size), PlaceOf(index),
               entry.failed});
    }
    for (const LeftOutFile& file : left_out) {
      if (file.guid.type() != kPackageType)
        AddItem({file.path, file.type, std::nullopt, PlaceFor(file.reason, file.detail)});
    }
    for (const auto& [package, lot] : lot_of_)
      contents_.lots[lot].elsewhere = package->members.size() - contents_.lots[lot].assets;
    std::ranges::sort(contents_.items, {}, &ReleaseContents::Item::path);
    return std::move(contents_);
  }

 private:
  void AddPackage(const Package& package, const LeftOutFile* file) {
    // It only stands in for a left-out asset, which is listed as that.
    if (package.left_out && package.root_patterns.empty() && package.members.empty()) return;
    lot_of_[&package] = static_cast<uint32_t>(contents_.lots.size());
    ReleaseContents::Lot& lot = contents_.lots.emplace_back();
    lot.id = lot.package = package.name;
    lot.standing = StandingOf(package, date_);
    if (package.left_out) {
      lot.reason = file != nullptr ? file->reason : "unreadable";
      lot.detail = file != nullptr ? file->detail : "";
      return;
    }
    if (lot.standing == Standing::kWithheld) lot.reason = "date";
    lot.ships = package.ships;
    lot.key = package.key;
    if (!package.ships.empty()) contents_.dates[package.ships].push_back(package.name);
  }

  uint32_t AddPlace(ReleaseContents::Place place) {
    contents_.places.push_back(std::move(place));
    return static_cast<uint32_t>(contents_.places.size() - 1);
  }

  // Of what is withheld by no package's doing.
  uint32_t PlaceFor(const std::string& reason, const std::string& detail) {
    const auto [known, is_new] = by_reason_.try_emplace(reason + "/" + detail);
    if (!is_new) return known->second;
    known->second = AddPlace({Standing::kWithheld, {static_cast<uint32_t>(contents_.lots.size())}});
    contents_.lots.push_back({{}, known->first, Standing::kWithheld, reason, detail});
    return known->second;
  }

  // As the bundles' planner decides it.
  Standing StandingOfEntry(uint32_t entry) const {
    if (!set_.KeysOf(entry, date_).empty()) return Standing::kEncrypted;
    const auto ships = [&](uint32_t package) { return set_.packages[package].ShipsOn(date_); };
    return std::ranges::any_of(set_.packages_of[entry], ships) ? Standing::kReadable
                                                               : Standing::kWithheld;
  }

  uint32_t PlaceOf(uint32_t entry) {
    const std::vector<uint32_t>& packages = set_.packages_of[entry];
    if (packages.empty()) return PlaceFor("unpackaged", "");
    const auto [known, is_new] = by_packages_.try_emplace(packages);
    if (!is_new) return known->second;
    ReleaseContents::Place place{StandingOfEntry(entry)};
    for (const uint32_t package : packages) {
      const uint32_t lot = lot_of_.at(&set_.packages[package]);
      if (contents_.lots[lot].standing == place.standing) place.lots.push_back(lot);
    }
    return known->second = AddPlace(std::move(place));
  }

  void AddItem(ReleaseContents::Item item) {
    const auto count_in = [&](ReleaseContents::Tally& tally) {
      ++tally.assets;
      tally.bytes += item.bytes.value_or(0);
    };
    const ReleaseContents::Place& place = contents_.places[item.place];
    count_in(contents_.totals[static_cast<size_t>(place.standing)]);
    for (const uint32_t lot : place.lots) count_in(contents_.lots[lot]);
    contents_.items.push_back(std::move(item));
  }

  const PackageSet& set_;
  const std::string_view date_;
  ReleaseContents contents_;
  std::map<const Package*, uint32_t> lot_of_;
  /// Places.
  std::map<std::vector<uint32_t>, uint32_t> by_packages_;
  std::map<std::string, uint32_t> by_reason_;
};

}  // namespace

std::vector<LeftOutFile> ListLeftOut(Graph& graph, const Configuration& configuration) {
  std::vector<LeftOutFile> files;
  const uint8_t region = configuration.audience.region;
  for (const Asset* asset : LeftOutFiles(graph, configuration, [](TypeId) { return true; })) {
    LeftOutFile& file = files.emplace_back(LeftOutFile{
        asset->file.path, graph.BuilderOf(*asset).info().type, asset->guid(), "audience"});
    if (asset->stage < configuration.environment) {
      file.reason = "stage";
      file.detail = EnvironmentName(asset->stage);
    } else if (Group::Unpack(asset->PackedGroup()).Excludes(region)) {
      file.reason = "region";
      file.detail = graph.project.regions().NameOf(region);
    }
  }
  return files;
}

ReleaseContents ReleaseContents::Of(const ManifestReader& manifest, const PackageSet& set,
                                    const std::vector<LeftOutFile>& left_out,
                                    std::string_view date) {
  return ContentsSorter(set, date).Run(manifest, left_out);
}

std::vector<const ReleaseContents::Item*> ReleaseContents::Search(Standing standing,
                                                                  std::string_view lot,
                                                                  std::string_view query) const {
  std::vector<bool> wanted;
  wanted.reserve(places.size());
  for (const Place& place : places) {
    const auto is_named = [&](uint32_t own) { return lots[own].id == lot; };
    wanted.push_back(place.standing == standing &&
                     (lot.empty() || std::ranges::any_of(place.lots, is_named)));
  }
  const PathQuery words(query);
  std::vector<const Item*> found;
  for (const Item& item : items) {
    if (wanted[item.place] && (words.MatchesAll() || words.Matches(Fold(item.path))))
      found.push_back(&item);
  }
  return found;
}

}  // namespace databuild::serve
