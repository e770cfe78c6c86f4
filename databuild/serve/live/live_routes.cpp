#include <fmt/core.h>

#include <algorithm>

#include "core/diagnostic_json.h"
#include "core/path.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/inspect/explain.h"
#include "databuild/serve/frozen_source.h"
#include "databuild/serve/http/media_types.h"
#include "databuild/serve/live/loose_names.h"
#include "databuild/serve/live/package_roots.h"
#include "databuild/serve/routes.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostDiagnostics = 500;

Result<Guid> Identify(Engine& engine, const LiveSet& live, const std::string& word) {
  const std::optional<Guid> guid = Guid::Parse(word);
  const std::optional<std::string> path = ResolveName("", word);
  const Asset* named = guid || !path ? nullptr : FindAsset(engine.graph, *path, {});
  if (!guid && named == nullptr) return NoSuchAsset(engine.graph, path.value_or(word));
  const Asset* chosen = live.Chosen(engine, guid ? guid->id() : named->id());
  if (chosen != nullptr && (!guid || chosen->guid() == *guid)) return chosen->guid();
  return Error(codes::kNoSuchAsset, fmt::format("'{}' is not in this configuration", word),
               "see `databuild explain PATH`");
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

Json Failure(const Diagnostic& error) { return Json::Object().Add("error", ToJson(error)); }

Result<HttpReply> BuildRequested(LiveBuild& build, const Json& body) {
  Json assets;
  Json packages;
  DB_TRY(build.Run([&](Engine& engine, LiveSet& live) -> Status {
    assets = packages = Json::Array();
    std::vector<uint32_t> ids;
    std::vector<Result<Guid>> guids;
    std::vector<Result<PackageRoots>> roots;
    for (const Json& word : body["assets"].items) {
      if (guids.emplace_back(Identify(engine, live, word.text)).ok())
        ids.push_back(guids.back()->id());
    }
    for (const Json& name : body["packages"].items) {
      if (!roots.emplace_back(RootsOf(engine, live, name.text, true)).ok()) continue;
      for (const Guid root : roots.back()->guids) ids.push_back(root.id());
    }
    DB_TRY(live.Add(engine, std::move(ids)));
    for (const Result<Guid>& guid : guids) {
      const Result<ManifestEntry> entry = guid.ok() ? Usable(live, *guid) : guid.error();
      assets.Push(entry.ok() ? Json::Object().Add("guid", guid->ToString())
                             : Failure(entry.error()));
    }
    bool complete = true;
    for (const auto& found : roots)
      packages.Push(found.ok() ? MemberList(live.Closure(found->guids, complete), true)
                                     .Add("roots", MemberList(found->guids, true)["members"])
                               : Failure(found.error()));
    return {};
  }));
  return HttpReply::Of(Json::Object()
                           .Add("manifest", build.state().manifest.Hex())
                           .Add("assets", std::move(assets))
                           .Add("packages", std::move(packages)));
}

// One that neither the store nor the farm has is made again.
Result<HttpReply> LiveBlob(LiveBuild& build, Blobs& blobs, const Digest& digest,
                           std::optional<uint64_t> size) {
  Result<HttpReply> reply = blobs.Reply(digest, size);
  if (reply.ok() || reply.error().code != codes::kMissingBlob) return reply;
  DB_TRY(build.Run([&](Engine& engine, LiveSet& live) {
    const ManifestEntry* entry = live.FindBlob(digest);
    return entry != nullptr ? live.Add(engine, {entry->guid.id()}, {digest}) : Status();
  }));
  return blobs.Reply(digest, std::nullopt);
}

// `word` is a path or a GUID, or else the name of an exported file.
Result<ManifestEntry> BuildNamed(Engine& engine, LiveSet& live, const std::string& word) {
  const std::string name = ResolveName("", word).value_or("");
  const Asset* at_path = FindAsset(engine.graph, name, {});
  std::optional<Guid> guid;
  if (!Guid::Parse(word) && (at_path == nullptr || live.Chosen(engine, at_path->id()) == nullptr)) {
    guid = FindLooseFile(engine, live, name);
    const ManifestEntry* kept = guid ? nullptr : FindLastGoodFile(engine, live, name);
    if (kept != nullptr) return *kept;
  }
  if (!guid) {
    DB_ASSIGN(guid, Identify(engine, live, word));
  }
  DB_TRY(live.Add(engine, {guid->id()}));
  return Usable(live, *guid);
}

Result<HttpReply> CompiledAsset(LiveBuild& build, Blobs& blobs, const std::string& word) {
  ManifestEntry entry;
  std::string file;
  DB_TRY(build.Run([&](Engine& engine, LiveSet& live) -> Status {
    DB_ASSIGN(entry, BuildNamed(engine, live, word));
    file = LooseFileOf(engine, live, entry.path, entry.guid);
    return {};
  }));
  DB_ASSIGN(HttpReply reply, LiveBlob(build, blobs, entry.digest, entry.size));
  reply.type = MediaTypeOf(file);
  return reply;
}

Result<HttpReply> PackageIndex(LiveBuild& build) {
  Json list;
  DB_TRY(build.Run([&](Engine& engine, LiveSet& live) {
    list = Json::Array();
    for (const std::string& name : PackageNames(engine, live))
      list.Push(Json::Object().Add("name", name).Add("href", "packages/" + ToHex(name)));
    return Status();
  }));
  return HttpReply::Of(Json::Object().Add("live", true).Add("packages", std::move(list)));
}

Result<HttpReply> PackageMembers(LiveBuild& build, const std::string& name) {
  Json list;
  DB_TRY(build.Run([&](Engine& engine, LiveSet& live) -> Status {
    DB_ASSIGN(const PackageRoots roots, RootsOf(engine, live, name, false));
    bool complete = roots.exact;
    const std::vector<Guid> members = live.Closure(roots.guids, complete);
    list = MemberList(members, complete);
    return {};
  }));
  return HttpReply::Of(list);
}

HttpReply StatusReply(const LiveState& state, const LiveProject& project) {
  // The errors are last.
  const std::vector<Diagnostic>& all = *state.diagnostics;
  const std::vector shown(
      all.end() - static_cast<ptrdiff_t>(std::min(all.size(), kMostDiagnostics)), all.end());
  const auto& [verb, done, total] = state.progress;
  return HttpReply::Of(
      Json::Object()
          .Add("version", state.version)
          .Add("configuration", project.configuration.name)
          .Add("manifest", state.manifest.Hex())
          .Add("assets", state.assets)
          .Add("compiled", state.compiled)
          .Add("progress",
               verb.empty()
                   ? Json()
                   : Json::Object().Add("verb", verb).Add("done", done).Add("total", total))
          .Add("diagnostics", ToJson(shown)));
}

}  // namespace

void AddLiveRoutes(HttpServer& server, LiveBuild& build, Blobs& blobs) {
  server.Get("/manifest", [&](const HttpRequest& request) -> Result<HttpReply> {
    const std::optional<Digest> known = Digest::Parse(request.Query("after"));
    const LiveState state = build.WaitUntil(
        [&](const LiveState& now) { return now.manifest != known; }, request.Wait());
    return HttpReply{.body = state.root,
                     .etag = state.manifest.Hex(),
                     .status = state.manifest == known ? 304 : 200};
  });
  server.Get("/status", [&](const HttpRequest& request) -> Result<HttpReply> {
    const std::string known = request.Query("after");
    const LiveState state = build.WaitUntil(
        [&](const LiveState& now) { return std::to_string(now.version) != known; }, request.Wait());
    return StatusReply(state, *build.project());
  });
  server.Get("/blobs/*", [&](const HttpRequest& request) -> Result<HttpReply> {
    DB_ASSIGN(const Digest digest, DigestInPath(request.rest));
    const Result<Json> size = ParseJson(request.Query("size"));
    return LiveBlob(build, blobs, digest, size.ok() ? size->AsUint() : std::nullopt);
  });
  server.Get("/assets/*",
             [&](const HttpRequest& request) { return CompiledAsset(build, blobs, request.rest); });
  server.Get("/packages.json", [&](const HttpRequest&) { return PackageIndex(build); });
  server.Get("/packages/*", [&](const HttpRequest& request) {
    return PackageMembers(build, FromHex(request.rest).value_or(request.rest));
  });
  server.Post("/build",
              [&](const HttpRequest& request) { return BuildRequested(build, request.body); });
}

}  // namespace databuild::serve
