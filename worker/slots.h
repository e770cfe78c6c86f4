#pragma once
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

namespace databuild {

/// Lets a number of jobs run at once, in the order that they came, while their memory fits. One
/// that would not fit even alone runs alone. Any thread may call any method.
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

  explicit Slots(size_t count, uint64_t memory = UINT64_MAX) : count_(count), memory_(memory) {}

  /// After kAdmitted, the caller must Release as much memory.
  Admission Acquire(const std::function<bool()>& cancelled, uint64_t memory = 0);
  void Release(uint64_t memory = 0);
  /// Turns away those that wait, and all that come.
  void Drain();
  Load load();

 private:
  const size_t count_;
  const uint64_t memory_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::list<char> queue_;
  Load load_;
  uint64_t memory_used_ = 0;
};

}  // namespace databuild
