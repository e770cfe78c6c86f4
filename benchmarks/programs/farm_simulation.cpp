// A simulation, not a measurement: the real Scheduler, against a clock and workers that are made
// up.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <random>

#include "remote/scheduler.h"

namespace databuild {
namespace {

using namespace std::chrono_literals;
using Time = Scheduler::Time;

constexpr size_t kShaders = 22'000;
constexpr size_t kLocalCores = 8;
// A slot is idle through these: four round trips, the uploads, and a process's start.
constexpr Time kBatchOverhead = 60ms;
constexpr Time kIdlePoll = 50ms;

struct Scenario {
  const char* name;
  size_t workers;
  size_t slots;
  // The share of the 5 s that a shader takes is a uniform number to this power.
  double skew;
};

class Simulation {
 public:
  explicit Simulation(const Scenario& scenario) : scenario_(scenario) {
    std::mt19937_64 random(1);
    const auto uniform = [&] { return static_cast<double>(random() >> 11) / (uint64_t{1} << 53); };
    std::vector<std::pair<Time, Time>> shaders;
    for (size_t i = 0; i < kShaders; ++i) {
      const auto real =
          std::chrono::duration_cast<Time>(10ms + 4990ms * std::pow(uniform(), scenario.skew));
      // A guess is a tenth of the truth, and off by up to a factor of 4 either way besides.
      const double error = std::pow(4, uniform() * 2 - 1) / 10;
      shaders.emplace_back(std::chrono::duration_cast<Time>(real * error), real);
    }
    std::ranges::sort(shaders, std::greater());
    std::vector<Scheduler::Work> work;
    for (const auto& [guess, real] : shaders) {
      work.push_back({0, guess});
      times_.push_back(real);
    }
    scheduler_.emplace(work, kLocalCores, scenario.workers);
  }

  void Run() {
    for (size_t worker = 0; worker < scenario_.workers; ++worker) {
      scheduler_->Join(worker, scenario_.slots);
      for (size_t slot = 0; slot < scenario_.slots; ++slot) After(0s, [=, this] { Send(worker); });
    }
    for (size_t core = 0; core < kLocalCores; ++core) After(0s, [this] { Compile(); });
    while (!scheduler_->done()) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
    }
    Time total(0);
    for (const Time time : times_) total += time;
    const auto slots = static_cast<int64_t>(scenario_.workers * scenario_.slots);
    fmt::print("| {} | {:.1f}% | {:.0f} | {:.1f} |\n", scenario_.name,
               100.0 * useful_ / (now_ * slots), now_ / 1.0s,
               total / 1.0s / kLocalCores / (now_ / 1.0s));
  }

 private:
  void After(Time delay, std::function<void()> event) {
    events_.emplace(now_ + delay, std::move(event));
  }

  void Send(size_t worker) {
    const std::optional<Scheduler::Batch> batch = scheduler_->TakeBatch(worker, now_);
    if (!batch) return;
    Time length = kBatchOverhead;
    for (const size_t job : batch->jobs) length += times_[job];
    After(length, [=, this] {
      for (const size_t job : batch->jobs) {
        if (scheduler_->FinishRemote(job)) useful_ += times_[job];
      }
      scheduler_->End(batch->id, now_);
      Send(worker);
    });
  }

  void Compile() {
    const std::optional<size_t> job = scheduler_->TakeLocal(now_);
    After(job ? times_[*job] : kIdlePoll, [=, this] {
      if (job) scheduler_->FinishLocal(*job, now_);
      Compile();
    });
  }

  const Scenario scenario_;
  std::vector<Time> times_;
  std::optional<Scheduler> scheduler_;
  std::multimap<Time, std::function<void()>> events_;
  Time now_{0};
  // The workers' time in builders whose results were used.
  Time useful_{0};
};

}  // namespace
}  // namespace databuild

int main() {
  fmt::print(
      "| Simulated farm | Workers busy | Seconds | Times 8 local cores' speed "
      "|\n|---|---|---|---|\n");
  for (const databuild::Scenario& scenario : {
           databuild::Scenario{"30 workers of 1 slot, times even up to 5 s", 30, 1, 1},
           databuild::Scenario{"30 workers of 8 slots, times even up to 5 s", 30, 8, 1},
           databuild::Scenario{"30 workers of 1 slot, most shaders short", 30, 1, 4},
           databuild::Scenario{"30 workers of 8 slots, most shaders short", 30, 8, 4},
       }) {
    databuild::Simulation(scenario).Run();
  }
}
