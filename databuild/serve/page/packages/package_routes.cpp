#include "databuild/serve/page/packages/inclusion.h"
#include "databuild/serve/page/packages/size_trends.h"
#include "databuild/serve/page/page_api.h"
#include "manifests/reports/report_history.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostTimedPackages = 6;

std::optional<std::string> PackageAskedFor(const HttpRequest& request) {
  if (!request.query.contains("package")) return std::nullopt;
  return request.Query("package");
}

Result<Json> Tiles(LiveBuild& build, WholeBuild& whole_build, const HttpRequest& request) {
  DB_ASSIGN(const auto whole, whole_build.Last(*build.project()));
  return whole->Show({request.Query("by"), PackageAskedFor(request), request.Query("type"),
                      request.Query("at"), NumberIn(request, "skip")});
}

Result<Json> Included(LiveBuild& build, WholeBuild& whole_build, const HttpRequest& request) {
  DB_ASSIGN(const auto whole, whole_build.Last(*build.project()));
  return DescribeInclusion(build, whole->index(), request.Query("path"));
}

// Those of one package, or of the slowest.
Result<Json> LoadTimes(LiveBuild& build, WholeBuild&, const HttpRequest& request) {
  const std::shared_ptr<const LiveProject> live = build.project();
  DB_ASSIGN(std::vector<LoadRecord> records,
            ReadLoadHistory(live->project().state().LoadTimes().Of(live->configuration.name)));
  const std::optional<std::string> only = PackageAskedFor(request);
  std::map<std::string, uint64_t> worst;
  for (const LoadRecord& record : records) {
    for (const auto& [package, time] : record.read_microseconds) {
      if (!only || package == *only) worst[package] = std::max(worst[package], time);
    }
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
    if (!record.read_microseconds.empty()) loads.Push(ToJson(record));
  }
  return Json::Object().Add("loads", std::move(loads));
}

TrendsPlace TrendsPlaceIn(const HttpRequest& request) {
  return {PackageAskedFor(request), request.Query("build"), request.Query("since"),
          request.Query("by") == "type", NumberIn(request, "skip")};
}

}  // namespace

void AddPackageRoutes(HttpServer& server, LiveBuild& build, Blobs& blobs) {
  const auto whole_build = std::make_shared<WholeBuild>(build, blobs);
  const auto get = [&](const char* route, auto answer) {
    server.Get(route, InJson([&build, whole_build, answer](const HttpRequest& request) {
                 return answer(build, *whole_build, request);
               }));
  };
  get("/api/treemap", Tiles);
  get("/api/included", Included);
  get("/api/load-times", LoadTimes);
  const auto trends = std::make_shared<SizeTrends>(whole_build);
  server.Get("/api/trends", InJson([&build, trends](const HttpRequest& request) {
               return trends->Show(*build.project(), TrendsPlaceIn(request));
             }));
  server.Get("/api/size-changes", InJson([&build, trends](const HttpRequest& request) {
               return trends->Changes(*build.project(), TrendsPlaceIn(request));
             }));
}

}  // namespace databuild::serve
