#pragma once
#include <functional>
#include <thread>

#include "runtime/client/load.h"

namespace databuild::client {

/// Brings loads to their first result. Threads take one asset at a time, so that an urgent load
/// overtakes a package that is under way.
class Loader {
 public:
  /// Called on the loader's threads. A holding with no snapshot is not to be reloaded.
  using Done = std::function<void(Delivery, Holding)>;

  /// Cancel every load before destroying it.
  Loader(Provider& provider, int threads, Done done);
  ~Loader();

  void Start(std::shared_ptr<const Load> load, int priority);
  void SetPriority(uint64_t id, int priority);

 private:
  struct Job;
  using JobPointer = std::shared_ptr<Job>;
  /// The lowest goes first.
  using Rank = std::pair<int64_t, uint64_t>;

  void Work(const std::stop_token& stop);
  void AskServer(const std::stop_token& stop);
  void Plan(const JobPointer& job);
  void Finish(const JobPointer& job);
  void Enqueue(std::map<Rank, JobPointer>& queue, const JobPointer& job);

  Provider& provider_;
  const Done done_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  // Guarded by mutex_.
  std::map<uint64_t, Rank> ranks_;
  std::map<Rank, JobPointer> ready_;
  std::map<Rank, JobPointer> unasked_;
  std::vector<std::jthread> threads_;
};

}  // namespace databuild::client
