#pragma once
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "core/platform/file.h"

namespace databuild {

/// Where a build's time goes. Steps follow each other, and the jobs within one wait for nothing but
/// a core. So the critical path is the steps, each with the job that ended it.
class Timeline {
 public:
  using Clock = std::chrono::steady_clock;

  struct Job {
    std::string path;
    Clock::time_point start;
    Clock::duration length{0};
    bool by_worker = false;
  };
  struct Step {
    const char* name = "";
    Clock::duration length{0};
    /// Its path is empty for a step without jobs.
    Job last_job;
  };

  /// Keeps every job, for WriteTrace.
  void KeepAll() { keeps_all_ = true; }

  /// Ends the step before. `name` is a literal. For the build's own thread.
  void Begin(const char* name);
  void End() { Begin(nullptr); }
  /// A job of the present step, which ends now. Any thread may call this.
  void Record(const std::string& path, Clock::time_point start, bool by_worker = false);

  /// Those of one name are summed, in the order that they first began.
  const std::vector<Step>& steps() const { return steps_; }
  /// A few, the slowest first.
  const std::vector<Job>& slowest() const { return slowest_; }

  /// In the Trace Event Format, which chrome://tracing and Perfetto open.
  Status WriteTrace(const std::string& path) const;

 private:
  struct Event {
    Job job;
    const char* step;
    /// 0 for a step itself.
    size_t lane;
  };

  const Clock::time_point origin_ = Clock::now();
  bool keeps_all_ = false;
  const char* step_ = nullptr;
  Clock::time_point step_start_;
  std::vector<Step> steps_;
  std::mutex mutex_;  // Guards all below.
  Job last_job_;
  std::vector<Job> slowest_;
  std::vector<Event> events_;
  std::map<std::thread::id, size_t> lanes_;
};

}  // namespace databuild
