#include "databuild/jobs/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/json.h"
#include "manifests/output_folder.h"

namespace databuild {
namespace {

constexpr size_t kSlowestKept = 5;
constexpr size_t kWrittenAtOnce = size_t{1} << 20;

}  // namespace

void Timeline::Begin(const char* name) {
  const Clock::time_point now = Clock::now();
  if (step_ != nullptr) {
    auto step = std::ranges::find(steps_, std::string_view(step_), &Step::name);
    if (step == steps_.end()) step = steps_.insert(step, {step_});
    step->length += now - step_start_;
    if (last_job_.length > step->last_job.length) step->last_job = last_job_;
    if (keeps_all_) events_.push_back({{step_, step_start_, now - step_start_}, "step", 0});
  }
  last_job_ = {};
  step_ = name;
  step_start_ = now;
}

void Timeline::Record(const std::string& path, Clock::time_point start, bool by_worker) {
  const Clock::duration length = Clock::now() - start;
  const std::lock_guard lock(mutex_);
  last_job_.path = path;
  std::tie(last_job_.start, last_job_.length, last_job_.by_worker) =
      std::tie(start, length, by_worker);
  if (slowest_.size() < kSlowestKept || length > slowest_.back().length) {
    slowest_.insert(std::ranges::upper_bound(slowest_, length, std::greater(), &Job::length),
                    last_job_);
    // An asset has a scan, and a job for each compiler.
    const auto first = std::ranges::find(slowest_, path, &Job::path);
    slowest_.erase(
        std::remove_if(first + 1, slowest_.end(), [&](const Job& job) { return job.path == path; }),
        slowest_.end());
    slowest_.resize(std::min(slowest_.size(), kSlowestKept));
  }
  if (!keeps_all_) return;
  const size_t lane =
      lanes_.try_emplace(std::this_thread::get_id(), lanes_.size() + 1).first->second;
  events_.push_back({last_job_, step_, lane});
}

Status Timeline::WriteTrace(const std::string& path) const {
  DB_TRY(RefuseOthersFile(path, "traceEvents"));
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
  std::string text = R"({"traceEvents": [
{"name": "thread_name", "ph": "M", "pid": 1, "tid": 0, "args": {"name": "steps"}})";
  for (const Event& event : events_) {
    // From both ends, so that rounding cannot make neighbours overlap.
    const int64_t start = (event.job.start - origin_) / std::chrono::microseconds(1);
    const int64_t end =
        (event.job.start + event.job.length - origin_) / std::chrono::microseconds(1);
    text += fmt::format(
        ",\n{{\"name\": {}, \"cat\": \"{}\", \"ph\": \"X\", \"ts\": {}, \"dur\": {}, \"pid\": 1, "
        "\"tid\": {}}}",
        WriteJson(event.job.path), event.job.by_worker ? "worker" : event.step, start, end - start,
        event.lane);
    if (text.size() > kWrittenAtOnce) DB_TRY(file.Append(std::exchange(text, {})));
  }
  DB_TRY(file.Append(text + "\n]}\n"));
  return file.Commit(Durability::kLazy);
}

}  // namespace databuild
