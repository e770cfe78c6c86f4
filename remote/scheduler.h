#pragma once
#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace databuild {

/// Decides which jobs run here and which on which server. It has no threads and no clock, so that a
/// simulation can drive it. For one thread at a time.
class Scheduler {
 public:
  using Time = std::chrono::microseconds;

  struct Work {
    /// Jobs of one kind share a builder, and may share a batch. None for one that stays here.
    std::optional<uint32_t> kind;
    /// A guess. Each kind's guesses are scaled by the times that its jobs turn out to take.
    Time estimate{0};
    uint64_t input_bytes = 0;
  };

  struct Batch {
    uint64_t id = 0;
    uint32_t kind = 0;
    std::vector<size_t> jobs;
  };

  /// `jobs` are longest first. Each of the servers is expected to Join or Leave.
  Scheduler(const std::vector<Work>& jobs, size_t local_cores, size_t servers);

  void Join(size_t server, size_t slots);
  /// It takes no more batches. Those that it has must still End.
  void Leave(size_t server);
  void Refuse(size_t server, uint32_t kind);

  /// A job for an idle core: one that must stay here, else the longest, else one that is late.
  std::optional<size_t> TakeLocal(Time now);
  std::optional<Batch> TakeBatch(size_t server, Time now);

  /// True for the first to finish a job, whose result is the one to keep.
  bool FinishLocal(size_t job, Time now);
  bool FinishRemote(size_t job);
  /// It is never sent again. Before its batch Ends.
  void KeepHere(size_t job);
  /// Its unfinished jobs wait again.
  void End(uint64_t batch, Time now);

  bool IsFinished(size_t job) const { return jobs_[job].finished; }
  /// The batch that a job is in, when every job of it has been finished.
  std::optional<uint64_t> SpentBatchOf(size_t job) const;
  bool done() const { return unfinished_ == 0; }

 private:
  struct JobState {
    Work work;
    std::optional<uint64_t> batch;
    std::optional<Time> started_here;
    bool stays = false;
    bool finished = false;
  };
  struct Kind {
    std::deque<size_t> waiting;
    /// Sums, over the jobs that wait and over those that were timed.
    Time waiting_estimate{0};
    Time estimated{0};
    Time measured{0};

    Time Expect(Time estimate) const;
  };
  struct Flight {
    Batch batch;
    Time started;
    Time estimate;
  };
  struct Server {
    size_t slots = 0;
    bool left = false;
    std::set<uint32_t> refused;
  };

  std::optional<uint32_t> LongestKind(const std::set<uint32_t>& except) const;
  size_t Pop(Kind& kind);
  void Wait(size_t job, bool first);
  bool IsSavingForServers() const;
  Time BatchLength() const;
  std::optional<size_t> LateJob(Time now) const;

  std::vector<JobState> jobs_;
  std::deque<size_t> waiting_here_;
  std::map<uint32_t, Kind> kinds_;
  std::map<uint64_t, Flight> flights_;
  std::vector<Server> servers_;
  const size_t local_cores_;
  size_t unfinished_;
  size_t sendable_ = 0;
  size_t sendable_waiting_ = 0;
  uint64_t batches_ = 0;
};

}  // namespace databuild
