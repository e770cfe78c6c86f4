#include "databuild/serve/live/live_requests.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/diagnostic_json.h"
#include "core/path.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/inspect/explain.h"
#include "databuild/serve/frozen_source.h"
#include "databuild/serve/live/loose_names.h"
#include "databuild/serve/live/package_roots.h"

namespace databuild::serve {
namespace {

Result<Guid> Identify(Graph& graph, const Configuration& configuration, const std::string& word) {
  const std::optional<Guid> guid = Guid::Parse(word);
  const std::optional<std::string> path = ResolveName("", word);
  const Asset* named = guid || !path ? nullptr : FindAsset(graph, *path, {});
  if (!guid && named == nullptr) return NoSuchAsset(graph, path.value_or(word));
  const Asset* chosen = ChosenFile(graph, guid ? guid->id() : named->id(), configuration);
  if (chosen != nullptr && (!guid || chosen->guid() == *guid)) return chosen->guid();
  return Error(codes::kNoSuchAsset, fmt::format("'{}' is not in this configuration", word),
               "see `databuild explain PATH`");
}

// The same for a word that may be an exported file's name too.
Result<Guid> IdentifyFile(Engine& engine, const Configuration& configuration,
                          const std::string& word) {
  Result<Guid> named = Identify(engine.graph, configuration, word);
  if (named.ok() || Guid::Parse(word)) return named;
  const std::optional<Guid> loose =
      FindLooseFile(engine, configuration, ResolveName("", word).value_or(""));
  return loose ? Result<Guid>(*loose) : named;
}

Result<ManifestEntry> Usable(const LiveSet& live, Guid guid) {
  const ManifestEntry* entry = live.Find(guid);
  if (entry != nullptr && !entry->failed) return *entry;
  if (const auto found = live.diagnostics().find(guid.id()); found != live.diagnostics().end()) {
    const auto error = std::ranges::find_if(found->second, &Diagnostic::is_error);
    if (error != found->second.end()) return *error;
  }
  return Error(codes::kAssetFailed, fmt::format("{} has failed to build", guid.ToString()),
               "see the server's diagnostics");
}

Result<ManifestEntry> BuildNamed(Engine& engine, LiveSet& live, const std::string& word) {
  const Result<Guid> guid = IdentifyFile(engine, live.configuration(), word);
  if (!guid.ok()) {
    const ManifestEntry* kept = FindLastGoodFile(engine, live, ResolveName("", word).value_or(""));
    return kept != nullptr ? Result<ManifestEntry>(*kept) : guid.error();
  }
  DB_TRY(live.Add(engine, {guid->id()}));
  return Usable(live, *guid);
}

ServedAsset WithFile(Engine& engine, const Configuration& configuration, ManifestEntry entry) {
  std::string file = LooseFileOf(engine, configuration, entry.path, entry.guid);
  return {std::move(entry), std::move(file)};
}

Json Failure(const Diagnostic& error) { return Json::Object().Add("error", ToJson(error)); }
Json BuiltAsset(Guid guid) { return Json::Object().Add("guid", guid.ToString()); }
Json BuiltPackage(const std::vector<Guid>& members, const PackageRoots& roots) {
  return MemberList(members, true).Add("roots", MemberList(roots.guids, true)["members"]);
}

struct BuiltLists {
  Json assets = Json::Array();
  Json packages = Json::Array();
};

Result<BuiltLists> BuildListed(Engine& engine, LiveSet& live, const Json& body) {
  std::vector<uint32_t> ids;
  std::vector<Result<Guid>> guids;
  std::vector<Result<PackageRoots>> roots;
  for (const Json& word : body["assets"].items) {
    if (guids.emplace_back(Identify(engine.graph, live.configuration(), word.text)).ok())
      ids.push_back(guids.back()->id());
  }
  const auto compile_all = [&] { return live.Compile(engine, live.Unbuilt(engine)); };
  for (const Json& name : body["packages"].items) {
    if (!roots.emplace_back(RootsOf(engine, live.configuration(), name.text, compile_all)).ok())
      continue;
    for (const Guid root : roots.back()->guids) ids.push_back(root.id());
  }
  DB_TRY(live.Add(engine, std::move(ids)));
  BuiltLists built;
  for (const Result<Guid>& guid : guids) {
    const Result<ManifestEntry> entry = guid.ok() ? Usable(live, *guid) : guid.error();
    built.assets.Push(entry.ok() ? BuiltAsset(*guid) : Failure(entry.error()));
  }
  bool complete = true;
  for (const auto& found : roots) {
    built.packages.Push(found.ok() ? BuiltPackage(live.Closure(found->guids, complete), *found)
                                   : Failure(found.error()));
  }
  return built;
}

struct PreviewedPackage {
  PackageRoots roots;
  std::vector<Guid> members;
};

Result<PreviewedPackage> PreviewPackage(Preview& preview, const std::string& name) {
  if (!preview.HasSameAssets()) return NeedsABuild();
  const auto needs_no_edit = [&] { return preview.IsUnedited() ? Status() : NeedsABuild(); };
  PreviewedPackage package;
  DB_ASSIGN(package.roots, RootsOf(preview.engine(), preview.configuration(), name, needs_no_edit));
  if (!package.roots.exact) return NeedsABuild();
  DB_ASSIGN(const std::vector<ManifestEntry> entries, preview.Closure(package.roots.guids));
  for (const ManifestEntry& entry : entries) package.members.push_back(entry.guid);
  return package;
}

Result<BuiltLists> PreviewListed(Preview& preview, const Json& body, Newcomers& newcomers) {
  BuiltLists built;
  std::vector<Guid> wanted;
  for (const Json& word : body["assets"].items) {
    DB_ASSIGN(wanted.emplace_back(),
              Identify(preview.engine().graph, preview.configuration(), word.text));
    built.assets.Push(BuiltAsset(wanted.back()));
  }
  for (const Json& name : body["packages"].items) {
    DB_ASSIGN(const PreviewedPackage package, PreviewPackage(preview, name.text));
    built.packages.Push(BuiltPackage(package.members, package.roots));
    wanted.insert(wanted.end(), package.members.begin(), package.members.end());
  }
  DB_ASSIGN(newcomers.now, preview.Closure(wanted));
  return built;
}

}  // namespace

Result<ServedAsset> RequestAsset(LiveBuild& build, const std::string& word) {
  return build.Ask<ServedAsset>(
      [word](Engine& engine, LiveSet& live) -> Result<ServedAsset> {
        DB_ASSIGN(ManifestEntry entry, BuildNamed(engine, live, word));
        return WithFile(engine, live.configuration(), std::move(entry));
      },
      [&](Preview& preview, Newcomers& newcomers) -> Result<ServedAsset> {
        DB_ASSIGN(const Guid guid, IdentifyFile(preview.engine(), preview.configuration(), word));
        DB_ASSIGN(ManifestEntry entry, preview.Entry(guid));
        newcomers.later = {guid};
        return WithFile(preview.engine(), preview.configuration(), std::move(entry));
      });
}

Result<Json> RequestBuild(LiveBuild& build, const Json& body) {
  DB_ASSIGN(BuiltLists built,
            build.Ask<BuiltLists>(
                [body](Engine& engine, LiveSet& live) { return BuildListed(engine, live, body); },
                [&](Preview& preview, Newcomers& newcomers) {
                  return PreviewListed(preview, body, newcomers);
                }));
  return Json::Object()
      .Add("manifest", build.state().manifest.Hex())
      .Add("assets", std::move(built.assets))
      .Add("packages", std::move(built.packages));
}

Result<std::vector<std::string>> RequestPackageNames(LiveBuild& build) {
  using Names = std::vector<std::string>;
  return build.Ask<Names>(
      [](Engine& engine, LiveSet& live) { return PackageNames(engine, live.configuration()); },
      [](Preview& preview, Newcomers&) -> Result<Names> {
        if (!preview.HasSamePackages()) return NeedsABuild();
        return PackageNames(preview.engine(), preview.configuration());
      });
}

Result<Json> RequestMembers(LiveBuild& build, const std::string& package) {
  return build.Ask<Json>(
      [package](Engine& engine, LiveSet& live) -> Result<Json> {
        DB_ASSIGN(const PackageRoots roots,
                  RootsOf(engine, live.configuration(), package, [] { return Status(); }));
        bool complete = roots.exact;
        const std::vector<Guid> members = live.Closure(roots.guids, complete);
        return MemberList(members, complete);
      },
      [&](Preview& preview, Newcomers&) -> Result<Json> {
        DB_ASSIGN(const PreviewedPackage previewed, PreviewPackage(preview, package));
        return MemberList(previewed.members, true);
      });
}

}  // namespace databuild::serve
