#include "remote/scheduler.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "remote/batch.h"

namespace databuild {
namespace {

using namespace std::chrono_literals;

// Long enough that round trips and a process's start are a few percent of it.
constexpr Scheduler::Time kFullBatch = 1500ms;
constexpr uint64_t kFullBatchBytes = uint64_t{64} << 20;
// A batch is late after twice its expected time and this.
constexpr Scheduler::Time kGrace = 3s;

}  // namespace

Scheduler::Time Scheduler::Kind::Expect(Time estimate) const {
  if (estimated == Time(0)) return estimate;
  const double scale =
      static_cast<double>(measured.count()) / static_cast<double>(estimated.count());
  return std::chrono::duration_cast<Time>(estimate * scale);
}

Scheduler::Scheduler(const std::vector<Work>& jobs, size_t local_cores, size_t servers)
    : servers_(servers), local_cores_(local_cores), unfinished_(jobs.size()) {
  jobs_.reserve(jobs.size());
  for (const Work& work : jobs) {
    jobs_.push_back({.work = work, .stays = !work.kind});
    jobs_.back().work.estimate = std::max<Time>(work.estimate, 1ms);
    Wait(jobs_.size() - 1, false);
  }
  sendable_ = sendable_waiting_;
}

void Scheduler::Wait(size_t job, bool first) {
  const JobState& state = jobs_[job];
  std::deque<size_t>& queue = state.stays ? waiting_here_ : kinds_[*state.work.kind].waiting;
  queue.insert(first ? queue.begin() : queue.end(), job);
  if (state.stays) return;
  kinds_[*state.work.kind].waiting_estimate += state.work.estimate;
  ++sendable_waiting_;
}

size_t Scheduler::Pop(Kind& kind) {
  const size_t job = kind.waiting.front();
  kind.waiting.pop_front();
  kind.waiting_estimate -= jobs_[job].work.estimate;
  --sendable_waiting_;
  return job;
}

void Scheduler::Join(size_t server, size_t slots) { servers_[server].slots = slots; }
void Scheduler::Leave(size_t server) { servers_[server] = {.left = true}; }
void Scheduler::Refuse(size_t server, uint32_t kind) { servers_[server].refused.insert(kind); }

std::optional<uint32_t> Scheduler::LongestKind(const std::set<uint32_t>& except) const {
  std::optional<uint32_t> longest;
  Time longest_time(-1);
  for (const auto& [number, kind] : kinds_) {
    if (kind.waiting.empty() || except.contains(number)) continue;
    const Time time = kind.Expect(jobs_[kind.waiting.front()].work.estimate);
    if (time > longest_time) std::tie(longest, longest_time) = std::pair(number, time);
  }
  return longest;
}

// Until a server has answered, half the work is left for it.
bool Scheduler::IsSavingForServers() const {
  return batches_ == 0 && sendable_waiting_ * 2 <= sendable_ + 1 &&
         !std::ranges::all_of(servers_, &Server::left);
}

std::optional<size_t> Scheduler::LateJob(Time now) const {
  for (const auto& [id, flight] : flights_) {
    const Time expected = kinds_.at(flight.batch.kind).Expect(flight.estimate);
    if (now < flight.started + expected * 2 + kGrace) continue;
    for (const size_t job : flight.batch.jobs) {
      if (!jobs_[job].finished && !jobs_[job].started_here) return job;
    }
  }
  return std::nullopt;
}

std::optional<size_t> Scheduler::TakeLocal(Time now) {
  std::optional<size_t> job;
  if (!waiting_here_.empty()) {
    job = waiting_here_.front();
    waiting_here_.pop_front();
  } else if (const std::optional<uint32_t> kind = LongestKind({})) {
    if (!IsSavingForServers()) job = Pop(kinds_[*kind]);
  } else {
    job = LateJob(now);
  }
  if (job) jobs_[*job].started_here = now;
  return job;
}

// Batches shrink towards the end, so that all finish together.
Scheduler::Time Scheduler::BatchLength() const {
  Time waiting(0);
  for (const auto& [number, kind] : kinds_) waiting += kind.Expect(kind.waiting_estimate);
  size_t executors = local_cores_;
  for (const Server& server : servers_) executors += server.slots;
  return std::min(kFullBatch, waiting / static_cast<int64_t>(executors * 2));
}

std::optional<Scheduler::Batch> Scheduler::TakeBatch(size_t server, Time now) {
  const std::optional<uint32_t> number = LongestKind(servers_[server].refused);
  if (!number || servers_[server].left) return std::nullopt;
  Kind& kind = kinds_[*number];
  // One job at a time until the kind's times are known.
  const Time length = kind.estimated == Time(0) ? Time(0) : BatchLength();
  Flight flight{{++batches_, *number}, now, Time(0)};
  for (uint64_t bytes = 0; !kind.waiting.empty() && flight.batch.jobs.size() < kMaxBatchJobs;) {
    const Work& next = jobs_[kind.waiting.front()].work;
    bytes += next.input_bytes;
    const bool fits =
        kind.Expect(flight.estimate + next.estimate) <= length && bytes <= kFullBatchBytes;
    if (!fits && !flight.batch.jobs.empty()) break;
    flight.estimate += next.estimate;
    flight.batch.jobs.push_back(Pop(kind));
    jobs_[flight.batch.jobs.back()].batch = flight.batch.id;
  }
  return flights_.emplace(flight.batch.id, flight).first->second.batch;
}

bool Scheduler::FinishRemote(size_t job) {
  if (std::exchange(jobs_[job].finished, true)) return false;
  --unfinished_;
  return true;
}

bool Scheduler::FinishLocal(size_t job, Time now) {
  if (!FinishRemote(job)) return false;
  if (const JobState& state = jobs_[job]; !state.stays) {
    kinds_[*state.work.kind].estimated += state.work.estimate;
    kinds_[*state.work.kind].measured += now - *state.started_here;
  }
  return true;
}

void Scheduler::KeepHere(size_t job) { jobs_[job].stays = true; }

void Scheduler::End(uint64_t batch, Time now) {
  const Flight flight = std::move(flights_.extract(batch).mapped());
  bool all_done_there = true;
  for (auto job = flight.batch.jobs.rbegin(); job != flight.batch.jobs.rend(); ++job) {
    JobState& state = jobs_[*job];
    state.batch.reset();
    all_done_there &= state.finished && !state.started_here;
    if (!state.finished && !state.started_here) Wait(*job, true);
  }
  if (!all_done_there) return;
  kinds_[flight.batch.kind].estimated += flight.estimate;
  kinds_[flight.batch.kind].measured += now - flight.started;
}

std::optional<uint64_t> Scheduler::SpentBatchOf(size_t job) const {
  const std::optional<uint64_t> batch = jobs_[job].batch;
  const auto finished = [&](size_t other) { return jobs_[other].finished; };
  if (batch && std::ranges::all_of(flights_.at(*batch).batch.jobs, finished)) return batch;
  return std::nullopt;
}

}  // namespace databuild
