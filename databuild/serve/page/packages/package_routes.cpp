#include "databuild/serve/page/packages/whole_build.h"
#include "databuild/serve/page/page_api.h"
#include "databuild/serve/page/paging.h"
#include "manifests/reports/report_history.h"

namespace databuild::serve {
namespace {

constexpr size_t kMostTimedPackages = 6;
constexpr size_t kMostPackages = 10;
constexpr size_t kLongestChain = 20;

// Some of the packages that hold it, each with a chain from a root.
Json WhyIncluded(const ManifestIndex& index, Guid guid) {
  const std::optional<uint32_t> entry = index.Find(guid);
  Json packages = Json::Array();
  size_t total = 0;
  for (const Package& package : index.packages()) {
    if (!entry || package.name.empty() || !std::ranges::binary_search(package.members, *entry) ||
        ++total > kMostPackages)
      continue;
    const std::vector<uint32_t> chain = index.ChainTo(package, *entry);
    Json paths = Json::Array();
    // Null stands for the middle of a long chain.
    for (size_t i = 0; i < chain.size(); ++i) {
      if (i < kLongestChain / 2 || i + kLongestChain / 2 >= chain.size()) {
        paths.Push(index.PathOf(chain[i]));
      } else if (i == kLongestChain / 2) {
        paths.Push(Json());
      }
    }
    Json json = Json::Object().Add("name", package.name).Add("ships", package.ships);
    packages.Push(std::move(json.Add("chain", std::move(paths))));
  }
  Json json = Json::Object().Add("in_manifest", entry.has_value()).Add("total", total);
  return std::move(json.Add("packages", std::move(packages)));
}

Result<Json> Tiles(LiveBuild& build, WholeBuild& whole_build, const HttpRequest& request) {
  DB_ASSIGN(const auto whole, whole_build.Last(*build.project()));
  TreemapPlace place{request.Query("by"), std::nullopt, request.Query("type"), request.Query("at"),
                     NumberIn(request, "skip")};
  if (request.query.contains("package")) place.package = request.Query("package");
  return whole->Show(place);
}

Result<Json> Included(LiveBuild& build, WholeBuild& whole_build, const HttpRequest& request) {
  DB_ASSIGN(const auto whole, whole_build.Last(*build.project()));
  return WhyIncluded(whole->index(), Guid::Parse(request.Query("guid")).value_or(Guid{}));
}

Result<Json> Trends(LiveBuild& build, WholeBuild& whole_build, const HttpRequest&) {
  const std::shared_ptr<const LiveProject> live = build.project();
  DB_ASSIGN(Json sizes, whole_build.Sizes(*live));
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
  get("/api/trends", Trends);
}

}  // namespace databuild::serve
