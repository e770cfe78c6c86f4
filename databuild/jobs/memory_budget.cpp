#include "databuild/jobs/memory_budget.h"

#include <algorithm>

#include "core/platform/memory.h"

namespace databuild {
namespace {

// Less is not worth a lock.
constexpr uint64_t kLeastBudgeted = uint64_t{256} << 10;
// Smaller or shorter work cannot have touched enough memory to be worth returning.
constexpr uint64_t kLeastReturned = uint64_t{8} << 20;
constexpr std::chrono::milliseconds kShortWork(20);

thread_local int leases_held = 0;

}  // namespace

MemoryBudget::Lease::Lease(MemoryBudget& budget, uint64_t bytes)
    : budget_(budget), bytes_(bytes < kLeastBudgeted ? 0 : std::min(bytes, budget.limit_)) {
  if (bytes_ == 0) return;
  std::unique_lock lock(budget_.mutex_);
  // A thread that has a lease may take up other work while it waits, and would wait for itself.
  if (leases_held++ == 0)
    budget_.freed_.wait(lock, [&] { return budget_.used_ + bytes_ <= budget_.limit_; });
  budget_.used_ += bytes_;
  start_ = std::chrono::steady_clock::now();
}

MemoryBudget::Lease::~Lease() {
  if (bytes_ == 0) return;
  // The next lease may be another thread's, which cannot use what this one's allocator keeps.
  if (bytes_ >= kLeastReturned && std::chrono::steady_clock::now() - start_ > kShortWork)
    ReturnFreeMemory();
  --leases_held;
  const std::lock_guard lock(budget_.mutex_);
  budget_.used_ -= bytes_;
  budget_.freed_.notify_all();
}

}  // namespace databuild
