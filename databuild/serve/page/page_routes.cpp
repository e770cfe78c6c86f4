// The web page's files and what it asks for. See docs/web-page.md.
#include <charconv>

#include "databuild/serve/page/asset_view.h"
#include "databuild/serve/page/field_editor.h"
#include "databuild/serve/page/paging.h"
#include "databuild/serve/page/web_files.h"
#include "databuild/serve/page/whole_build.h"
#include "databuild/serve/routes.h"
#include "databuild/workspace/workflow/json_forms.h"
#include "manifests/reports/report_history.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostTimedPackages = 6;

Result<HttpReply> WebFile(const std::string& name) {
  const auto found = WebFiles().find(name);
  if (found == WebFiles().end())
    return Error(codes::kNoSuchRoute, "the page has no file '" + name + "'", "open /");
  const std::string type = name.ends_with(".js")    ? "text/javascript"
                           : name.ends_with(".css") ? "text/css"
                           : name.ends_with(".svg") ? "image/svg+xml"
                                                    : "text/html";
  return HttpReply{type + "; charset=utf-8", Bytes(found->second), Hash128(found->second).Hex()};
}

size_t SkipOf(const HttpRequest& request) {
  const std::string text = request.Query("skip");
  uint32_t skip = 0;
  std::from_chars(text.data(), text.data() + text.size(), skip);
  return skip;
}

class Api {
 public:
  Api(LiveBuild& build, Blobs& blobs) : build_(build), whole_(build, blobs) {}

  Result<Json> Project(const HttpRequest&) {
    const std::shared_ptr<const LiveProject> live = build_.project();
    const Result<Digest> manifest =
        DigestOfFile(live->project().state().Manifests().Of(live->configuration.name));
    const std::optional<Binding>& binding = live->binding;
    return Json::Object()
        .Add("name", live->project().name)
        .Add("configuration", live->configuration.name)
        .Add("branch", binding ? Json(binding->branch) : Json())
        .Add("whole_build", manifest.ok() ? Json(manifest->Hex()) : Json());
  }

  Result<Json> Tiles(const HttpRequest& request) {
    DB_ASSIGN(const auto whole, whole_.Last(*build_.project()));
    TreemapPlace place{request.Query("by"), std::nullopt, request.Query("type"),
                       request.Query("at"), SkipOf(request)};
    if (request.query.contains("package")) place.package = request.Query("package");
    return whole->Show(place);
  }

  Result<Json> Search(const HttpRequest& request) {
    DB_ASSIGN(const auto whole, whole_.Last(*build_.project()));
    const ManifestIndex& index = whole->index();
    std::vector<uint32_t> found = index.Search(request.Query("q"));
    const size_t total = KeepPage(found, SkipOf(request));
    Json assets = Json::Array();
    for (const uint32_t entry : found) {
      assets.Push(Json::Object()
                      .Add("path", index.PathOf(entry))
                      .Add("type", index.types()[index.TypeOf(entry)])
                      .Add("bytes", index.SizeOf(entry)));
    }
    return Json::Object().Add("total", total).Add("assets", std::move(assets));
  }

  Result<Json> Describe(const HttpRequest& request) {
    return DescribeAsset(build_, request.Query("path"), SkipOf(request));
  }

  Result<Json> Included(const HttpRequest& request) {
    DB_ASSIGN(const auto whole, whole_.Last(*build_.project()));
    return WhyIncluded(whole->index(), Guid::Parse(request.Query("guid")).value_or(Guid{}));
  }

  Result<Json> Trends(const HttpRequest&) {
    const std::shared_ptr<const LiveProject> live = build_.project();
    DB_ASSIGN(Json sizes, whole_.Sizes(*live));
    DB_ASSIGN(std::vector<LoadRecord> records,
              ReadLoadHistory(live->project().state().LoadTimes().Of(live->configuration.name)));
    std::map<std::string, uint64_t> worst;
    for (const LoadRecord& record : records) {
      for (const auto& [package, time] : record.read_microseconds)
        worst[package] = std::max(worst[package], time);
    }
    std::set<std::pair<uint64_t, std::string>> slowest;
    for (const auto& [package, time] : worst) {
      slowest.emplace(time, package);
      if (slowest.size() > kMostTimedPackages) slowest.erase(slowest.begin());
    }
    Json loads = Json::Array();
    for (LoadRecord& record : records) {
      std::erase_if(record.read_microseconds, [&](const auto& read) {
        return !slowest.contains({worst[read.first], read.first});
      });
      loads.Push(ToJson(record));
    }
    return Json::Object().Add("sizes", std::move(sizes)).Add("loads", std::move(loads));
  }

  Result<Json> Repository(const HttpRequest& request) {
    const std::shared_ptr<const LiveProject> live = build_.project();
    if (!live->binding)
      return Error(codes::kUsage, "this project is not a workspace of a repository",
                   "see `databuild repo import`");
    DB_ASSIGN(const auto server, repository::Connect(live->binding->access));
    DB_ASSIGN(repository::OverviewReply overview, server->Overview({}));
    const size_t checkouts = KeepPage(overview.checkouts, SkipOf(request));
    const size_t conflicts = KeepPage(overview.conflicts, 0);
    return ToJson(overview).Add("total_checkouts", checkouts).Add("total_conflicts", conflicts);
  }

  Result<Json> Fields(const HttpRequest& request) {
    return FieldEditor::Read(*build_.project(), request.Query("path"), SkipOf(request));
  }
  Result<Json> Set(const HttpRequest& request) {
    return editor_.Set(*build_.project(), request.body);
  }
  Result<Json> Undo(const HttpRequest&) { return editor_.Undo(*build_.project()); }
  Result<Json> Redo(const HttpRequest&) { return editor_.Redo(*build_.project()); }

  Result<Json> BuildEverything(const HttpRequest&) {
    build_.BuildEverything();
    return Json::Object();
  }

 private:
  LiveBuild& build_;
  WholeBuild whole_;
  FieldEditor editor_;
};

}  // namespace

void AddPageRoutes(HttpServer& server, LiveBuild& build, Blobs& blobs) {
  const auto api = std::make_shared<Api>(build, blobs);
  const auto answer = [&](Result<Json> (Api::*method)(const HttpRequest&)) -> Handler {
    return [api, method](const HttpRequest& request) -> Result<HttpReply> {
      DB_ASSIGN(const Json json, (*api.*method)(request));
      return HttpReply::Of(json);
    };
  };
  server.Get("/", [](const HttpRequest&) { return WebFile("index.html"); });
  server.Get("/page/*", [](const HttpRequest& request) { return WebFile(request.rest); });
  server.Get("/api/project", answer(&Api::Project));
  server.Get("/api/treemap", answer(&Api::Tiles));
  server.Get("/api/search", answer(&Api::Search));
  server.Get("/api/asset", answer(&Api::Describe));
  server.Get("/api/included", answer(&Api::Included));
  server.Get("/api/trends", answer(&Api::Trends));
  server.Get("/api/repository", answer(&Api::Repository));
  server.Get("/api/fields", answer(&Api::Fields));
  server.Get("/api/thumbnail", [&build](const HttpRequest& request) -> Result<HttpReply> {
    DB_ASSIGN(Bytes pixels, Thumbnail(build, request.Query("path")));
    return HttpReply{.body = std::move(pixels)};
  });
  server.Post("/api/set", answer(&Api::Set));
  server.Post("/api/undo", answer(&Api::Undo));
  server.Post("/api/redo", answer(&Api::Redo));
  server.Post("/api/build-everything", answer(&Api::BuildEverything));
}

}  // namespace databuild::serve
