// The scheduler, and the worker's store.
#include <random>

#include "remote/scheduler.h"
#include "tests/farm/servers.h"
#include "worker/disk_store.h"

namespace databuild::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::Each;
using ::testing::ElementsAre;

TEST(Scheduler, CoresTakeWhatMustStayAndServersTheLongest) {
  Scheduler scheduler({{0, 9s}, {1, 5s}, {std::nullopt, 1s}, {0, 1s}}, 1, 1);
  scheduler.Join(0, 1);
  EXPECT_EQ(scheduler.TakeLocal(0s), 2);
  EXPECT_THAT(scheduler.TakeBatch(0, 0s)->jobs, ElementsAre(0));
  scheduler.Refuse(0, 1);
  EXPECT_THAT(scheduler.TakeBatch(0, 0s)->jobs, ElementsAre(3));
  EXPECT_EQ(scheduler.TakeLocal(0s), 1);
  EXPECT_EQ(scheduler.TakeLocal(4s), std::nullopt);
  EXPECT_EQ(scheduler.TakeLocal(5s), 3) << "it is late";
  EXPECT_TRUE(scheduler.FinishLocal(3, 6s));
  EXPECT_EQ(scheduler.SpentBatchOf(3), 2);
  EXPECT_FALSE(scheduler.FinishRemote(3));
}

TEST(Scheduler, EveryJobIsWonOnceWhateverServersDo) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<Scheduler::Work> jobs(1 + random() % 100);
    for (Scheduler::Work& job : jobs) {
      job = {random() % 4 == 0 ? std::nullopt : std::optional<uint32_t>(random() % 3),
             random() % 400 * 1ms};
    }
    Scheduler scheduler(jobs, 2, 3);
    std::vector<int> wins(jobs.size());
    std::vector<Scheduler::Batch> flying;
    std::vector<size_t> running;
    Scheduler::Time now = 0s;
    for (int step = 0; step < 100'000 && !scheduler.done(); ++step, now += 100ms) {
      const uint32_t event = random() % 100;
      if (event == 0) scheduler.Leave(random() % 3);
      if (event == 1) scheduler.Refuse(random() % 3, random() % 3);
      if (const auto job = event < 30 ? scheduler.TakeLocal(now) : std::nullopt)
        running.push_back(*job);
      if (const auto batch = event > 70 ? scheduler.TakeBatch(random() % 3, now) : std::nullopt) {
        // Some are never heard of again.
        if (random() % 5 != 0) flying.push_back(*batch);
      }
      if (event % 3 == 0 && !running.empty()) {
        wins[running.back()] += scheduler.FinishLocal(running.back(), now) ? 1 : 0;
        running.pop_back();
      }
      if (event % 7 != 0 || flying.empty()) continue;
      for (const size_t job : flying.back().jobs) {
        ASSERT_TRUE(jobs[job].kind == flying.back().kind);
        if (random() % 8 == 0)
          scheduler.KeepHere(job);
        else if (random() % 8 != 0)
          wins[job] += scheduler.FinishRemote(job) ? 1 : 0;
      }
      scheduler.End(flying.back().id, now);
      flying.pop_back();
    }
    ASSERT_THAT(wins, Each(1)) << "seed " << seed;
  }
}

class Stored : public ::testing::Test, public Sandbox {
 protected:
  void Open() {
    store_.reset();
    store_ = *DiskStore::Open((root() / "store").string(), {4 * 4096, std::chrono::days(60)});
  }
  Status Put(const Bytes& bytes) {
    return store_->Write(BlobId::Of(bytes), OutgoingBlob::Of(bytes).source);
  }
  std::string Held() {
    std::string held;
    for (const char name : std::string("abcdefgh"))
      held += store_->Has(BlobId::Of({&name, 1})) ? name : '-';
    return held;
  }

  std::unique_ptr<DiskStore> store_;
};

TEST_F(Stored, TheLeastLatelyUsedGoFirstAndReservedOnesNever) {
  Open();
  for (const char* blob : {"a", "b", "c", "d"}) ASSERT_TRUE(Put(blob).ok());
  EXPECT_EQ(*store_->Get(BlobId::Of("a")), "a");
  ASSERT_TRUE(Put("e").ok());
  EXPECT_EQ(Held(), "a-cde---");
  EXPECT_FALSE(store_->Reserve(Sha256("1.0"), "result", {Sha256("a"), Sha256("b")}).ok());
  EXPECT_EQ(store_->usage().reserved_bytes, 0);
  ASSERT_TRUE(store_->Reserve(Sha256("1.0"), "result", {Sha256("a")}).ok());
  Open();
  for (const char* blob : {"f", "g", "h"}) ASSERT_TRUE(Put(blob).ok());
  EXPECT_EQ(Held(), "a-----gh");
  EXPECT_EQ(store_->GetResult(Sha256("1.0")), "result");
  EXPECT_EQ(Put(Bytes(3 * 4096, 'x')).error().code, "store-full");

  ASSERT_TRUE(store_->Reserve(Sha256("1.0"), "other", {Sha256("h")}).ok());
  for (const char* blob : {"b", "c"}) ASSERT_TRUE(Put(blob).ok());
  EXPECT_EQ(Held(), "-bc----h");
  EXPECT_EQ(Shell("find store/cas store/ac -type f | wc -l").out, "4\n");
}

}  // namespace
}  // namespace databuild::testing
