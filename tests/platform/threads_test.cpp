#include <atomic>

#include "core/platform/shared_mutex.h"
#include "core/sleep.h"
#include "tests/platform/scratch.h"

namespace databuild::testing {
namespace {

TEST(PlatformThreads, AThreadsVariablesAreWholeWhenTheyAreDestroyed) {
  static std::atomic<int> whole;
  struct Witness {
    ~Witness() { whole += std::ranges::count(marks, 7) == std::ssize(marks) ? 1 : 0; }
    std::array<int, 8> marks;
  };
  for (int i = 0; i < 50; ++i) {
    std::thread([] {
      thread_local Witness witness;
      witness.marks.fill(7);
    }).join();
  }
  EXPECT_EQ(whole, 50);
}

TEST(PlatformThreads, AThreadThatIsToldToStopEnds) {
  constexpr int kThreads = 2000;
  static std::atomic<int> ended;
  ended = 0;
  // From another thread, so that a hang is a failure.
  std::thread starter([] {
    for (; ended < kThreads; ++ended) {
      std::atomic<bool> runs = false;
      const std::jthread sleeper([&](const std::stop_token& stop) {
        runs = true;
        SleepUnlessStopped(1h, stop);
      });
      while (!runs) std::this_thread::yield();
    }
  });
  for (int seen = 0; seen < kThreads; seen = ended) {
    if (Eventually([&] { return ended > seen; })) continue;
    starter.detach();
    FAIL() << "thread " << seen << " hangs";
  }
  starter.join();
}

TEST(PlatformThreads, AWriterIsAloneFromALocksFirstUse) {
  struct Guarded {
    SharedMutex mutex;
    std::atomic<int> writers = 0;
  };
  std::vector<Guarded> all(20000);
  std::atomic<int> overlaps = 0;
  const auto use_each = [&] {
    for (Guarded& one : all) {
      for (int turn = 0; turn < 3; ++turn) {
        std::shared_lock reading(one.mutex);
        overlaps += one.writers;
        reading.unlock();
        const std::lock_guard writing(one.mutex);
        overlaps += one.writers++;
        std::this_thread::yield();
        --one.writers;
      }
    }
  };
  std::array<std::thread, 4> threads;
  for (std::thread& thread : threads) thread = std::thread(use_each);
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(overlaps, 0);
}

}  // namespace
}  // namespace databuild::testing
