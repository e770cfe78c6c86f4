#include "databuild/serve/page/asset_view.h"
#include "databuild/serve/page/page_api.h"
#include "databuild/serve/page/paging.h"
#include "databuild/workspace/workflow/json_forms.h"

namespace databuild::serve {
namespace {

Result<Json> ProjectFacts(LiveBuild& build) {
    const std::shared_ptr<const LiveProject> live = build.project();
    const Result<Digest> manifest =
        DigestOfFile(live->project().state().Manifests().Of(live->configuration.name));
    const std::optional<Binding>& binding = live->binding;
    return Json::Object()
        .Add("name", live->project().name)
        .Add("configuration", live->configuration.name)
        .Add("branch", binding ? Json(binding->branch) : Json())
        .Add("whole_build", manifest.ok() ? Json(manifest->Hex()) : Json());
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
  server.Get("/api/repository", InJson([&](const HttpRequest& request) { return RepositoryOverview(build, request); }));
  server.Get("/api/asset", InJson([&](const HttpRequest& request) {
    return DescribeAsset(build, request.Query("path"), NumberIn(request, "skip"));
  }));
  server.Post("/api/build-everything", [&](const HttpRequest&) {
    build.BuildEverything();
    return HttpReply::Of(Json::Object());
  });
}

}  // namespace databuild::serve
