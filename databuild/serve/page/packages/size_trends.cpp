#include "databuild/serve/page/packages/size_trends.h"

#include <algorithm>
#include <numeric>

#include "core/wire.h"
#include "databuild/serve/page/paging.h"

namespace databuild::serve {
namespace {

constexpr std::chrono::milliseconds kMeasuringTurn(200);
constexpr size_t kMostTrendLines = 6;
constexpr size_t kBuildIdDigits = 12;

Json WithSum(Json json, const SizeSum& sum) {
  return std::move(
      json.Add("bytes", sum.bytes).Add("assets", sum.assets).Add("failed", sum.failed));
}

Json SizeOrNull(const std::optional<uint64_t>& size) { return size ? Json(*size) : Json(); }

// With those that have gone. The largest change is first, and then the largest package.
void AddPackageRows(const BuildSizes& before, const BuildSizes& after, size_t skip, Json& out) {
  SizeSums sums = after.packages;
  for (const auto& [name, sum] : before.packages) sums.try_emplace(name);
  struct Row {
    std::string name;
    SizeSum sum;
    int64_t growth = 0;
  };
  std::vector<Row> rows;
  rows.reserve(sums.size());
  for (const auto& [name, sum] : sums)
    rows.push_back({name, sum, static_cast<int64_t>(sum.bytes - before.Of(name).bytes)});
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) {
    return std::pair(std::abs(row.growth), row.sum.bytes);
  });
  out.Add("total_packages", KeepPage(rows, skip));
  Json list = Json::Array();
  for (const Row& row : rows)
    list.Push(WithSum(Json::Object().Add("name", row.name).Add("growth", row.growth), row.sum));
  out.Add("packages", std::move(list));
}

}  // namespace

size_t SizeTrends::Measure(const LiveProject& live, const ManifestIndex& last) {
  const std::vector<PastManifest> history =
      ReadManifestHistory(live.project().state().ManifestHistory().Of(live.configuration.name));
  const auto end = std::chrono::steady_clock::now() + kMeasuringTurn;
  const auto known = std::exchange(measured_, {});
  builds_.clear();
  size_t pending = 0;
  bool has_measured = false;
  for (auto past = history.rbegin(); past != history.rend(); ++past) {
    const std::string id =
        std::to_string(past->time) + "-" + past->root.Hex().substr(0, kBuildIdDigits);
    std::shared_ptr<const BuildSizes> sizes;
    if (past == history.rbegin() && past->root == last.digest()) {
      // Always afresh, so that it agrees with the treemap when a guard changes.
      sizes = std::make_shared<BuildSizes>(last);
    } else if (known.contains(id)) {
      sizes = known.at(id);
    } else if (has_measured && std::chrono::steady_clock::now() > end) {
      ++pending;
      continue;
    } else if (auto index = whole_build_->Past(live, *past, newer_ != nullptr ? *newer_ : last);
               index.ok()) {
      newer_ = *std::move(index);
      has_measured = true;
      sizes = std::make_shared<BuildSizes>(*newer_);
    }
    measured_[id] = sizes;
    if (sizes != nullptr) builds_.push_back({id, *past, sizes});
  }
  std::reverse(builds_.begin(), builds_.end());
  if (pending == 0) newer_.reset();
  return pending;
}

std::pair<const SizeTrends::Build*, const SizeTrends::Build*> SizeTrends::Choose(
    const TrendsPlace& place) const {
  const Build* chosen = &builds_.back();
  for (const Build& build : builds_) {
    if (build.id == place.build) chosen = &build;
  }
  if (chosen == builds_.data()) return {nullptr, chosen};
  return {std::find_if(builds_.data(), chosen - 1,
                       [&](const Build& build) { return build.id == place.since; }),
          chosen};
}

Json SizeTrends::Lines(const TrendsPlace& place) const {
  const auto sums = place.by_type ? &BuildSizes::types : &BuildSizes::packages;
  std::map<std::string, uint64_t> peaks;
  for (const Build& build : builds_) {
    for (const auto& [name, sum] : *build.sizes.*sums) {
      if (!place.package || name == *place.package) peaks[name] = std::max(peaks[name], sum.bytes);
    }
  }
  std::vector<std::pair<std::string, uint64_t>> largest(peaks.begin(), peaks.end());
  std::ranges::stable_sort(largest, std::greater(), [](const auto& peak) { return peak.second; });
  largest.resize(std::min(largest.size(), kMostTrendLines));
  Json lines = Json::Array();
  for (const auto& [name, peak] : largest) {
    Json points = Json::Array();
    for (const Build& build : builds_) {
      const SizeSums& all = *build.sizes.*sums;
      points.Push(all.contains(name) ? WithSum(Json::Object(), all.at(name)) : Json());
    }
    lines.Push(Json::Object().Add("name", name).Add("points", std::move(points)));
  }
  return lines;
}

Result<Json> SizeTrends::Show(const LiveProject& live, const TrendsPlace& place) {
  const Result<std::shared_ptr<const Treemap>> last = whole_build_->Last(live);
  if (!last.ok() && last.error().code == codes::kNoManifest) return Json();
  DB_TRY(last);
  const std::lock_guard lock(mutex_);
  const size_t pending = Measure(live, (*last)->index());
  if (builds_.empty()) return Json();
  Json builds = Json::Array();
  for (const Build& build : builds_) {
    builds.Push(WithSum(Json::Object().Add("id", build.id).Add("time", build.past.time),
                        build.sizes->Of(place.package)));
  }
  const auto [since, chosen] = Choose(place);
  Json json = Json::Object().Add("builds", std::move(builds)).Add("pending", pending);
  json.Add("lines", Lines(place)).Add("chosen", chosen - builds_.data());
  json.Add("since", since != nullptr ? Json(since - builds_.data()) : Json());
  AddPackageRows(*(since != nullptr ? since : chosen)->sizes, *chosen->sizes, place.skip, json);
  return json;
}

Result<Json> SizeTrends::Changes(const LiveProject& live, const TrendsPlace& place) {
  DB_ASSIGN(const auto last, whole_build_->Last(live));
  const std::lock_guard lock(mutex_);
  if (builds_.empty()) Measure(live, last->index());
  const auto [since, chosen] =
      builds_.empty() ? std::pair<const Build*, const Build*>() : Choose(place);
  Json list = Json::Array();
  if (since == nullptr) return Json::Object().Add("total", 0).Add("changes", std::move(list));
  if (Bytes key =
          Encode(since->id, chosen->id, place.package, chosen->sizes->Of(place.package).bytes);
      key != changes_key_) {
    DB_ASSIGN(const auto after, whole_build_->Past(live, chosen->past, last->index()));
    DB_ASSIGN(const auto before, whole_build_->Past(live, since->past, *after));
    changes_ = SizeChangesBetween(*before, *after, place.package);
    changes_key_ = std::move(key);
  }
  std::vector<size_t> page(changes_.size());
  std::iota(page.begin(), page.end(), 0);
  const size_t total = KeepPage(page, place.skip);
  for (const size_t row : page) {
    const SizeChange& change = changes_[row];
    Json json = Json::Object().Add("path", change.path).Add("opens", change.opens);
    json.Add("before", SizeOrNull(change.before)).Add("after", SizeOrNull(change.after));
    list.Push(std::move(json.Add("failed", change.failed)));
  }
  return Json::Object().Add("total", total).Add("changes", std::move(list));
}

}  // namespace databuild::serve
