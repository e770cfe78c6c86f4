#pragma once
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace databuild {

/// Admits work while it fits. What would not fit even alone runs alone.
class MemoryBudget {
 public:
  /// Waits until `bytes` fit, and holds them for the thread that made it.
  class Lease {
   public:
    Lease(MemoryBudget& budget, uint64_t bytes);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

   private:
    MemoryBudget& budget_;
    const uint64_t bytes_;
    std::chrono::steady_clock::time_point start_;
  };

  explicit MemoryBudget(uint64_t bytes) : limit_(bytes) {}

 private:
  const uint64_t limit_;
  std::mutex mutex_;
  std::condition_variable freed_;
  uint64_t used_ = 0;  // Guarded by mutex_.
};

}  // namespace databuild
