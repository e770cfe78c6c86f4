#include "worker/slots.h"

#include <algorithm>

namespace databuild {
namespace {

// Each holds a thread while it waits.
constexpr size_t kMaxQueued = 1024;
constexpr std::chrono::milliseconds kCancelPoll(100);

}  // namespace

Slots::Admission Slots::Acquire(const std::function<bool()>& cancelled, uint64_t memory) {
  memory = std::min(memory, memory_);
  std::unique_lock lock(mutex_);
  if (queue_.size() >= kMaxQueued) return Admission::kQueueFull;
  const auto place = queue_.emplace(queue_.end());
  const auto is_its_turn = [&] {
    return place == queue_.begin() && load_.running < count_ && memory <= memory_ - memory_used_;
  };
  while (!load_.draining && !is_its_turn() && !cancelled()) changed_.wait_for(lock, kCancelPoll);
  const Admission admission = load_.draining  ? Admission::kDraining
                              : is_its_turn() ? Admission::kAdmitted
                                              : Admission::kCancelled;
  queue_.erase(place);
  if (admission == Admission::kAdmitted) {
    ++load_.running;
    memory_used_ += memory;
  }
  changed_.notify_all();
  return admission;
}

void Slots::Release(uint64_t memory) {
  const std::lock_guard lock(mutex_);
  memory_used_ -= std::min(memory, memory_);
  --load_.running;
  ++load_.finished;
  load_.last_finish = std::chrono::steady_clock::now();
  changed_.notify_all();
}

void Slots::Drain() {
  const std::lock_guard lock(mutex_);
  load_.draining = true;
  changed_.notify_all();
}

Slots::Load Slots::load() {
  const std::lock_guard lock(mutex_);
  load_.queued = queue_.size();
  return load_;
}

}  // namespace databuild
