#include "databuild/jobs/job_queue.h"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <thread>

#include "tests/units/in_memory.h"

namespace databuild::testing {
namespace {

class CostedJobs final : public JobList {
 public:
  explicit CostedJobs(std::vector<Cost> costs) : costs_(std::move(costs)) {}

  size_t size() const override { return costs_.size(); }
  Description Describe(size_t job) override { return {.path = &path_, .cost = costs_[job]}; }
  Result<JobOutput> Run(size_t job, uint32_t given) override {
    Note([&] {
      started.push_back(job);
      threads[job] = given;
      most_memory = std::max(most_memory, memory_ += costs_[job].memory_bytes);
    });
    // Long enough for others to start, were they let.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    Note([&] { memory_ -= costs_[job].memory_bytes; });
    return JobOutput{};
  }
  Result<OutgoingJob> Outgoing(size_t) override { return OutgoingJob{}; }
  void Finish(size_t job, Result<JobOutput>, bool) override {
    Note([&] { finished.push_back(job); });
  }

  std::vector<size_t> started;
  std::vector<size_t> finished;
  std::map<size_t, uint32_t> threads;
  uint64_t most_memory = 0;

 private:
  void Note(const std::function<void()>& change) {
    const std::lock_guard lock(mutex_);
    change();
  }

  const std::vector<Cost> costs_;
  const std::string path_ = "job";
  std::mutex mutex_;
  uint64_t memory_ = 0;
};

class Queue : public InMemory {
 protected:
  void RunOn(int cores, CostedJobs& jobs) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, cores);
    tbb::task_arena(cores).execute([&] { executor_.Run(jobs, "Running"); });
  }
};

TEST_F(Queue, RunsTheLongestFirstAndTinyOnesInTheirOrder) {
  CostedJobs jobs({{10}, {5'000}, {900}, {90'000}, {1}});
  RunOn(1, jobs);
  EXPECT_THAT(jobs.started, ::testing::ElementsAre(3, 1, 0, 2, 4));
}

TEST_F(Queue, AShuffleChangesTheOrderAndFinishesEachOnce) {
  CostedJobs jobs(std::vector<Cost>(20));
  executor_.shuffle = 7;
  RunOn(1, jobs);
  EXPECT_FALSE(std::ranges::is_sorted(jobs.finished));
  EXPECT_EQ(std::set(jobs.finished.begin(), jobs.finished.end()).size(), 20);
  EXPECT_EQ(jobs.finished.size(), 20);
}

TEST_F(Queue, KeepsWithinTheMemoryBudget) {
  CostedJobs jobs(std::vector<Cost>(40, {1, project_.memory_budget * 2 / 5}));
  RunOn(6, jobs);
  EXPECT_EQ(jobs.finished.size(), 40);
  EXPECT_LE(jobs.most_memory, project_.memory_budget);
}

TEST_F(Queue, AJobLargerThanTheBudgetRunsAloneWithEveryThread) {
  std::vector<Cost> costs(9, {1, 1 << 20});
  costs[4].memory_bytes = project_.memory_budget * 3;
  CostedJobs jobs(costs);
  RunOn(4, jobs);
  EXPECT_EQ(jobs.most_memory, costs[4].memory_bytes);
  EXPECT_EQ(jobs.threads[4], 4);
}

TEST_F(Queue, AJobGetsItsShareOfTheThreads) {
  CostedJobs jobs({{3'000'000}, {500'000}, {500'000}});
  RunOn(4, jobs);
  EXPECT_EQ(jobs.threads, (std::map<size_t, uint32_t>{{0, 3}, {1, 1}, {2, 1}}));
}

}  // namespace
}  // namespace databuild::testing
