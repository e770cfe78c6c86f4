#include "core/diagnostic_json.h"
#include "databuild/compile/asset_diagnostics.h"
#include "databuild/serve/page/asset_list.h"
#include "databuild/serve/page/asset_view.h"
#include "databuild/serve/page/page_api.h"
#include "databuild/serve/page/paging.h"
#include "databuild/serve/page/source_lines.h"
#include "databuild/workspace/workflow/json_forms.h"

namespace databuild::serve {
namespace {

// Longer than the page waits between two requests.
constexpr std::chrono::seconds kFollowedFor(10);

Result<Json> ProjectFacts(LiveBuild& build) {
  build.Follow(kFollowedFor);
  const std::shared_ptr<const LiveProject> live = build.project();
  const Result<Digest> manifest = DigestOfFile(live->ManifestFile());
  const std::optional<Binding>& binding = live->binding;
  return Json::Object()
      .Add("name", live->project().name)
      .Add("configuration", live->configuration.name)
      .Add("branch", binding ? Json(binding->branch) : Json())
      .Add("whole_build", manifest.ok() ? Json(manifest->Hex()) : Json());
}

Json PageStatus(LiveBuild& build, const HttpRequest& request) {
  constexpr const char* kWhole[] = {"never built", "behind", "current", "withheld", "old project"};
  build.Follow(request.Wait() + kFollowedFor);
  const LiveState state = build.StateAfter(request.Query("after"), request.Wait());
  const auto errors = std::ranges::count_if(*state.diagnostics, &Diagnostic::is_error);
  return StatusJson(state)
      .Add("whole", kWhole[static_cast<size_t>(state.whole)])
      .Add("errors", errors)
      .Add("warnings", std::ssize(*state.diagnostics) - errors)
      .Add("diagnostics", state.diagnostics_version);
}

// The most urgent first.
Json ListDiagnostics(const LiveState& state, size_t skip) {
  std::vector<const Diagnostic*> all;
  for (const Diagnostic& found : *state.diagnostics) all.push_back(&found);
  std::ranges::stable_sort(all, std::greater(),
                           [](const Diagnostic* found) { return UrgencyOf(*found); });
  const size_t total = KeepPage(all, skip);
  Json list = Json::Array();
  for (const Diagnostic* found : all) list.Push(ToJson(*found));
  return Json::Object().Add("total", total).Add("diagnostics", std::move(list));
}

Result<Json> QuotePlaces(LiveBuild& build, std::vector<Json> places) {
  KeepPage(places, 0);
  return build.Ask<Json>(
      [&build, places](Engine& engine, LiveSet&) {
        return SourceLines(engine, *build.project(), places);
      },
      [&](Preview& preview, Newcomers&) {
        return SourceLines(preview.engine(), *preview.loaded(), places);
      });
}

void AddListRoutes(HttpServer& server, LiveBuild& build) {
  const auto list = std::make_shared<AssetList>();
  const auto get = [&](const char* route, auto answer) {
    server.Get(route, InJson([&build, list, answer](const HttpRequest& request) -> Result<Json> {
                 Json json;
                 DB_TRY(build.Run([&](Engine& engine, LiveSet& live) {
                   json = answer(*list, engine, live, request);
                   return engine.branch->status();
                 }));
                 return json;
               }));
  };
  get("/api/search",
      [](AssetList& assets, Engine& engine, LiveSet& live, const HttpRequest& request) {
        return assets.Search(engine, live, request.Query("q"), request.Query("type"),
                             NumberIn(request, "skip"));
      });
  get("/api/folder",
      [](AssetList& assets, Engine& engine, LiveSet& live, const HttpRequest& request) {
        return assets.Folder(engine, live, request.Query("path"), NumberIn(request, "skip"));
      });
}

Result<Json> RepositoryOverview(LiveBuild& build, const HttpRequest& request) {
  const std::shared_ptr<const LiveProject> live = build.project();
  if (!live->binding)
    return Error(codes::kUsage, "this project is not a workspace of a repository",
                 "see `databuild repo import`");
  DB_ASSIGN(const auto server, repository::Connect(live->binding->access));
  DB_ASSIGN(repository::OverviewReply overview, server->Overview({}));
  const size_t checkouts = KeepPage(overview.checkouts, NumberIn(request, "skip"));
  const size_t conflicts = KeepPage(overview.conflicts, 0);
  return ToJson(overview).Add("total_checkouts", checkouts).Add("total_conflicts", conflicts);
}

}  // namespace

void AddProjectRoutes(HttpServer& server, LiveBuild& build) {
  server.Get("/api/project", InJson([&](const HttpRequest&) { return ProjectFacts(build); }));
  server.Get("/api/status",
             InJson([&](const HttpRequest& request) { return PageStatus(build, request); }));
  server.Get("/api/diagnostics", InJson([&](const HttpRequest& request) {
               return ListDiagnostics(build.state(), NumberIn(request, "skip"));
             }));
  server.Post("/api/source-lines", InJson([&](const HttpRequest& request) {
                return QuotePlaces(build, request.body["places"].items);
              }));
  AddListRoutes(server, build);
  server.Get("/api/repository", InJson([&](const HttpRequest& request) {
               return RepositoryOverview(build, request);
             }));
  server.Get("/api/asset", InJson([&](const HttpRequest& request) {
               return DescribeAsset(build, request.Query("path"), NumberIn(request, "skip"));
             }));
  server.Post("/api/build-everything", [&](const HttpRequest&) {
    build.BuildEverything();
    return HttpReply::Of(Json::Object());
  });
}

}  // namespace databuild::serve
