// Merging publishes, with days and processors that a test of the programs cannot choose.
#include "core/wire.h"
#include "remote/index_publisher.h"
#include "remote/index_reader.h"
#include "store/branchless_store.h"
#include "tests/farm/servers.h"

namespace databuild::testing {
namespace {

class Index : public ::testing::Test, public Sandbox {
 protected:
  void SetUp() override {
    store_ = *BranchlessStore::Open((root() / "cache").string());
    endpoint_ = *Connect(*Address::Parse(worker_.url()), {});
    ASSERT_TRUE(endpoint_->Greet({}).ok());
  }

  // One entry, whose value is also its blob.
  void Publish(const std::string& key, const Bytes& value, uint32_t period,
               bool first_wins = false) {
    Publication publication{.scratch = scratch_,
                            .blobs = {{*store_->Put(value), value.size()}},
                            .blob_of = [](ByteView bytes) { return BlobId::Of(bytes); }};
    publication.entries.Add({Hash128(key), value});
    if (first_wins) publication.first_wins = {Hash128(key)};
    ASSERT_TRUE(
        PublishBranch(*endpoint_, *store_, IndexAction("game", "main"), publication, period).ok());
  }

  std::unique_ptr<IndexReader> Pull() {
    return *IndexReader::Pull(*endpoint_, endpoint_->Describe(IndexAction("game", "main")).id,
                              *store_, scratch_, {});
  }

  Bytes Find(const std::string& key) { return Pull()->Find(Hash128(key)).value_or("absent"); }

  Worker worker_;
  ScratchFile scratch_{root().string()};
  std::unique_ptr<BranchlessStore> store_;
  std::unique_ptr<Endpoint> endpoint_;
};

TEST_F(Index, AnEntryLastsSixtyDaysAfterItsLastPublish) {
  constexpr int64_t kDay = 86'400'000'000'000;
  const int64_t end_of_a_period = 29 * kDay;
  Publish("old", "1", PeriodOf(end_of_a_period));
  Publish("new", "2", PeriodOf(end_of_a_period + 60 * kDay));
  EXPECT_EQ(Find("old"), "1");
  Publish("new", "3", PeriodOf(end_of_a_period + 61 * kDay));
  EXPECT_EQ(Find("old"), "absent");
  EXPECT_EQ(Find("new"), "3");
}

TEST_F(Index, LargePublishesMergeShardByShard) {
  const auto value_of = [](int key, int publish) { return Encode(key, publish) + Bytes(400, 'v'); };
  for (const int publish : {0, 1}) {
    Publication publication{.scratch = scratch_};
    for (int key = publish * 2000; key < publish * 2000 + 3000; ++key)
      publication.entries.Add({Hash128(Encode(key)), value_of(key, publish)});
    publication.entries.Sort();
    ASSERT_TRUE(
        PublishBranch(*endpoint_, *store_, IndexAction("game", "main"), publication, 0).ok());
  }
  EXPECT_GT(scratch_.written(), 2'000'000U);
  const std::unique_ptr<IndexReader> index = Pull();
  EXPECT_EQ(index->root().shards.size(), 16U);
  for (int key = 0; key < 5000; ++key)
    ASSERT_EQ(index->Find(Hash128(Encode(key))), value_of(key, key < 2000 ? 0 : 1));
  EXPECT_EQ(index->Find(Hash128(Encode(5000))), std::nullopt);
}

TEST_F(Index, TheFirstResultOfAnUnportableBuilderStandsWhileItsBytesDo) {
  Publish("sound", "from x86", 0, true);
  Publish("sound", "from arm", 0, true);
  EXPECT_EQ(Find("sound"), "from x86");
  worker_.Shell("rm " + worker_.BlobPath(Sha256("from x86").Hex()));
  Publish("sound", "from arm", 0, true);
  EXPECT_EQ(Find("sound"), "from arm");
}

}  // namespace
}  // namespace databuild::testing
