#include <algorithm>

#include "core/diagnostic_json.h"
#include "databuild/serve/frozen_source.h"
#include "databuild/serve/http/media_types.h"
#include "databuild/serve/live/live_requests.h"
#include "databuild/serve/live/live_set.h"
#include "databuild/serve/routes.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostDiagnostics = 500;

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

Result<HttpReply> CompiledAsset(LiveBuild& build, Blobs& blobs, const std::string& word) {
  DB_ASSIGN(const ServedAsset asset, RequestAsset(build, word));
  DB_ASSIGN(HttpReply reply, LiveBlob(build, blobs, asset.entry.digest, asset.entry.size));
  reply.type = MediaTypeOf(asset.file);
  return reply;
}

Result<HttpReply> PackageIndex(LiveBuild& build) {
  DB_ASSIGN(const std::vector<std::string> names, RequestPackageNames(build));
  Json list = Json::Array();
  for (const std::string& name : names)
    list.Push(Json::Object().Add("name", name).Add("href", "packages/" + ToHex(name)));
  return HttpReply::Of(Json::Object().Add("live", true).Add("packages", std::move(list)));
}

Result<HttpReply> JsonReply(const Result<Json>& json) {
  DB_TRY(json);
  return HttpReply::Of(*json);
}

HttpReply StatusReply(const LiveState& state, const LiveProject& project) {
  const std::vector<Diagnostic>& all = *state.diagnostics;
  const std::vector shown(
      all.end() - static_cast<ptrdiff_t>(std::min(all.size(), kMostDiagnostics)), all.end());
  return HttpReply::Of(StatusJson(state)
                           .Add("configuration", project.configuration.name)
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
    const LiveState state = build.StateAfter(request.Query("after"), request.Wait());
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
    return JsonReply(RequestMembers(build, FromHex(request.rest).value_or(request.rest)));
  });
  server.Post("/build", [&](const HttpRequest& request) {
    return JsonReply(RequestBuild(build, request.body));
  });
}

}  // namespace databuild::serve
