#include "databuild/cli/times.h"

#include <fmt/core.h>

#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kSlowestListed = 3;
// A step of less than this share of the build is left out of the text.
constexpr int kLeastShare = 50;

double Seconds(Timeline::Clock::duration length) {
  return static_cast<double>(length / std::chrono::microseconds(1)) / 1e6;
}

Json JobJson(const Timeline::Job& job) {
  return Json::Object().Add("path", job.path).Add("seconds", Seconds(job.length));
}

std::string Describe(const Timeline::Job& job) {
  return fmt::format("{} {:.2f} s", Printable(job.path), Seconds(job.length));
}

}  // namespace

Json AddTimes(Json summary, const Timeline& timeline) {
  Json slowest = Json::Array();
  for (const Timeline::Job& job : timeline.slowest()) slowest.Push(JobJson(job));
  Json path = Json::Array();
  for (const Timeline::Step& step : timeline.steps()) {
    Json json = Json::Object().Add("step", step.name).Add("seconds", Seconds(step.length));
    if (!step.last_job.path.empty()) json.Add("ended_by", JobJson(step.last_job));
    path.Push(std::move(json));
  }
  summary.Add("slowest", std::move(slowest)).Add("critical_path", std::move(path));
  return summary;
}

std::string DescribeTimes(const Timeline& timeline) {
  std::vector<std::string> slowest;
  for (const Timeline::Job& job : timeline.slowest()) {
    if (slowest.size() < kSlowestListed) slowest.push_back(Describe(job));
  }
  Timeline::Clock::duration total(0);
  for (const Timeline::Step& step : timeline.steps()) total += step.length;
  std::vector<std::string> path;
  for (const Timeline::Step& step : timeline.steps()) {
    if (step.length * kLeastShare < total) continue;
    path.push_back(fmt::format("{} {:.2f} s", step.name, Seconds(step.length)));
    if (step.last_job.length * kLeastShare >= total)
      path.back() += " (ended by " + Describe(step.last_job) + ")";
  }
  return fmt::format("Slowest: {}\nCritical path: {}\n", Join(slowest, ", "), Join(path, " > "));
}

}  // namespace databuild
