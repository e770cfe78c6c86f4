#include <fmt/core.h>

#include <algorithm>

#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/commands/commands.h"
#include "databuild/cli/output.h"
#include "databuild/cli/package_session.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/inspect/carriers.h"
#include "databuild/inspect/explain.h"
#include "manifests/export.h"
#include "manifests/gate/protection.h"

namespace databuild {
namespace {

Result<const Package*> FindPackage(const PackageSet& set, const std::string& name) {
  std::vector<std::string> names;
  for (const Package& package : set.packages) {
    if (Fold(package.name) == Fold(name) || package.file == name) return &package;
    names.push_back(package.name);
  }
  return Error(codes::kNoSuchPackage, fmt::format("there is no package '{}'", name),
               SuggestName(name, names));
}

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

// A line each, in path order, with the date and keys that it takes from all its packages.
Status PrintEntries(const PackageSession& open, std::vector<uint32_t> entries, bool as_json) {
  const PackageSet& set = open.packages;
  std::ranges::sort(entries, {},
                    [&](uint32_t entry) { return std::string_view(set.entries[entry].path); });
  std::string text;
  for (const uint32_t index : entries) {
    const ManifestEntry& entry = set.entries[index];
    const ManifestType& type = open.manifest.TypeOf(entry.guid);
    const std::string ships = set.ShipsOf(index);
    const std::vector<std::string> keys = set.KeysOf(index, open.date);
    if (as_json) {
      text += WriteJson(
                  ToJson(entry, type).Add("ships", OrNull(ships)).Add("keys", Json::Array(keys))) +
              "\n";
    } else {
      text += fmt::format("{:10} {:>10} {:10} {:10} {}\n", type.name, entry.size,
                          ships.empty() ? "-" : ships, keys.empty() ? "-" : Join(keys, ","),
                          Printable(entry.file()));
    }
  }
  return WriteOutput(text);
}

// For each package, the nearest asset in it that is `word`'s or is built from it.
std::map<uint32_t, Carrier> CarriersByPackage(const PackageSession& open, const std::string& word,
                                              const Result<ManifestEntry>& entry) {
  const PackageSet& set = open.packages;
  Graph& graph = open.session.engine->graph;
  const Asset* asset =
      entry.ok() ? ChosenFile(graph, entry->guid.id(), open.configuration)
                 : FindAsset(graph, ToAssetPath(graph, word), open.configuration.audience);
  std::map<uint32_t, Carrier> nearest;
  if (asset == nullptr) return nearest;
  const auto is_listed = [&](Guid guid) { return set.IndexOf(guid).has_value(); };
  for (const Carrier& carrier : FindCarriers(graph, *asset, open.configuration, is_listed).found) {
    for (const uint32_t package : set.packages_of[*set.IndexOf(carrier.guid)])
      nearest.try_emplace(package, carrier);
  }
  return nearest;
}

int StatusOf(const PackageSession& open) { return open.failed ? kFailed : kSucceeded; }

}  // namespace

Result<int> RunPackageList(const Options& options) {
  DB_ASSIGN(const auto open, PackageSession::Open(options));
  std::string text;
  for (const Package& package : open->packages.packages) {
    if (package.left_out && package.root_patterns.empty()) continue;
    uint64_t size = 0;
    for (const uint32_t member : package.members) size += open->packages.entries[member].size;
    const bool included = package.ShipsOn(open->date);
    if (options.json) {
      Json json = Json::Object()
                      .Add("name", package.name)
                      .Add("file", OrNull(package.file))
                      .Add("ships", OrNull(package.ships));
      json.Add("key", OrNull(package.key))
          .Add("assets", package.members.size())
          .Add("size", size)
          .Add("included", included);
      text += WriteJson(json) + "\n";
    } else {
      text += fmt::format("{}: {}, {} bytes{}\n", Printable(DescribePackage(package)),
                          Counted(package.members.size(), "asset"), size,
                          included ? "" : "; not in the bundles of " + open->date);
    }
  }
  DB_TRY(WriteOutput(text));
  return StatusOf(*open);
}

Result<int> RunPackageShow(const Options& options) {
  DB_ASSIGN(const auto open, PackageSession::Open(options));
  DB_ASSIGN(const Package* const package, FindPackage(open->packages, options.arguments[0]));
  DB_TRY(PrintEntries(*open, package->members, options.json));
  return StatusOf(*open);
}

Result<int> RunPackageUnused(const Options& options) {
  DB_ASSIGN(const auto open, PackageSession::Open(options));
  std::vector<uint32_t> unused;
  for (uint32_t entry = 0; entry < open->packages.entries.size(); ++entry) {
    if (open->packages.packages_of[entry].empty()) unused.push_back(entry);
  }
  DB_TRY(PrintEntries(*open, std::move(unused), options.json));
  return StatusOf(*open);
}

Result<int> RunPackageWhy(const Options& options) {
  DB_ASSIGN(const auto open, PackageSession::Open(options));
  const PackageSet& set = open->packages;
  // PATH and PACKAGE may come in either order.
  std::vector<std::string> words = options.arguments;
  if (words.size() == 2 && !FindPackage(set, words[1]).ok() && FindPackage(set, words[0]).ok())
    std::swap(words[0], words[1]);
  const Package* only = nullptr;
  if (words.size() == 2) {
    DB_ASSIGN(only, FindPackage(set, words[1]));
  }
  const Result<ManifestEntry> entry = open->session.FindEntry(open->manifest, words[0]);
  const std::map<uint32_t, Carrier> carriers = CarriersByPackage(*open, words[0], entry);
  // A file that only feeds others is in no manifest.
  if (!entry.ok() && (carriers.empty() || carriers.begin()->second.made_from.empty()))
    return entry.error();
  const std::string path = entry.ok() ? entry->path : carriers.begin()->second.made_from.back();
  Json chains = Json::Array();
  Json built_into = Json::Array();
  std::string text;
  for (const auto& [number, carrier] : carriers) {
    const Package& package = set.packages[number];
    if (only != nullptr && only != &package) continue;
    const std::vector<uint32_t> chain = set.ChainTo(package, *set.IndexOf(carrier.guid));
    Json files = Json::Array();
    for (const uint32_t step : chain) files.Push(set.entries[step].file());
    Json json = Json::Object().Add("name", package.name).Add("chain", std::move(files));
    std::string line = DescribePackage(package) + ": " + set.Describe(chain);
    for (const std::string& file : carrier.made_from) line += ", built from " + file;
    text += Printable(line) + "\n";
    if (!carrier.made_from.empty()) json.Add("made_from", Json::Array(carrier.made_from));
    (carrier.made_from.empty() ? chains : built_into).Push(std::move(json));
  }
  if (text.empty())
    text = Printable((entry.ok() ? entry->file() : path) +
                     (only != nullptr ? " is not in that package" : " is in no package")) +
           "\n";
  Json json = Json::Object().Add("path", path).Add("packages", std::move(chains));
  DB_TRY(options.json ? PrintJson(json.Add("built_into", std::move(built_into)))
                      : WriteOutput(text));
  return StatusOf(*open);
}

}  // namespace databuild
