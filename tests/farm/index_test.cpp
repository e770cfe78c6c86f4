// Merging publishes, with days and processors that a test of the programs cannot choose.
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

  Bytes Find(const std::string& key) {
    const auto index = IndexReader::Pull(
        *endpoint_, endpoint_->Describe(IndexAction("game", "main")).id, *store_, scratch_, {});
    return (*index)->Find(Hash128(key)).value_or("absent");
  }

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
