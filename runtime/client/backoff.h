#pragma once
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace databuild::client {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::milliseconds;

/// The pauses between attempts: none before the second, and then longer and longer.
class Backoff {
 public:
  /// False when stopped.
  bool Pause(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, pause_, [] { return false; });
    pause_ = std::clamp(pause_ * 2, Milliseconds(10), Milliseconds(500));
    return !stop.stop_requested();
  }
  Milliseconds age() const {
    return std::chrono::duration_cast<Milliseconds>(Clock::now() - start_);
  }

 private:
  Clock::time_point start_ = Clock::now();
  Milliseconds pause_{0};
};

}  // namespace databuild::client
