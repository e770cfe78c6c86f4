#pragma once
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

namespace databuild {

/// Lets a number of jobs run at once, in the order that they came. Any thread may call any method.
class Slots {
 public:
  enum class Admission : uint8_t { kAdmitted, kCancelled, kDraining, kQueueFull };
  struct Load {
    size_t running = 0;
    size_t queued = 0;
    uint64_t finished = 0;
    bool draining = false;
    std::chrono::steady_clock::time_point last_finish;
  };

  explicit Slots(size_t count) : count_(count) {}

  /// After kAdmitted, the caller must Release.
  Admission Acquire(const std::function<bool()>& cancelled);
  void Release();
  /// Turns away those that wait, and all that come.
  void Drain();
  Load load();

 private:
  const size_t count_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::list<char> queue_;
  Load load_;
};

}  // namespace databuild
