#pragma once
#include <iterator>

#include "runtime/client/load.h"

namespace databuild::client {

/// Results on their way to the game's thread.
class Mailbox {
 public:
  /// One Take gets them all.
  void Post(std::vector<Delivery> deliveries) {
    const std::lock_guard lock(mutex_);
    std::move(deliveries.begin(), deliveries.end(), std::back_inserter(waiting_));
    posted_.notify_one();
  }

  /// Empty at the deadline.
  std::vector<Delivery> Take(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    posted_.wait_until(lock, deadline, [&] { return !waiting_.empty(); });
    return std::exchange(waiting_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<Delivery> waiting_;  // Guarded by mutex_.
};

}  // namespace databuild::client
