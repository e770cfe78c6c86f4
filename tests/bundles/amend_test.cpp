// A bundle that is amended, or made from the last one's blocks, is the one that its plan gives.
#include <set>

#include "manifests/bundles/bundle_memory.h"
#include "manifests/manifest_edits.h"
#include "tests/bundles/fixture.h"

namespace databuild::testing {
namespace {

class Amendments : public EitherBundleTest {
 protected:
  static ManifestEntry EntryOf(const BundleItem& item) {
    return {.guid = item.guid, .path = item.path, .size = item.size, .digest = item.digest};
  }

  // Every 40th is large, so that there are many runs of small ones.
  ByteEdit Resize(BundlePlan& plan, size_t index) {
    constexpr size_t kSmallSizes[] = {12, 12, 60, 230, 230, 2000, 5000, 8192};
    BundleItem& item = plan.items[index];
    const ManifestEntry before = EntryOf(item);
    const size_t size = index % 40 == 0 ? 8193 + random_() % 60000 : kSmallSizes[random_() % 8];
    item = Item(item.guid.value, item.path, Noise(size));
    return {before, EntryOf(item)};
  }

  BundlePlan Start() {
    BundlePlan plan = Plan(GetParam(), 300);
    for (size_t index = 0; index < plan.items.size(); ++index) Resize(plan, index);
    Must(WriteBundles({plan}, store_, keys_, At("out"), &memory_));
    return plan;
  }

  bool Amend(const std::vector<ByteEdit>& edits) {
    return Must(AmendBundles(edits, store_, keys_, At("out"), memory_)).has_value();
  }

  BundleMemory memory_;
};

TEST_P(Amendments, SplitAndMergeBlocksAsAWholePlanDoes) {
  BundlePlan plan = Start();
  std::set<size_t> block_counts;
  for (int step = 0; step < 60; ++step) {
    std::vector<ByteEdit> edits;
    for (size_t index = random_() % 100; index < plan.items.size(); index += 1 + random_() % 30)
      edits.push_back(Resize(plan, index));
    store_.reads = 0;
    if (step % 5 == 4) {
      Must(WriteBundles({plan}, store_, keys_, At("out"), &memory_));
      EXPECT_LT(store_.reads, plan.items.size() / 2);
    } else {
      ASSERT_TRUE(Amend(edits));
      EXPECT_EQ(store_.reads, edits.size());
    }
    ASSERT_TRUE(Must(ReadFile(At("out/" + NameOf(plan)))) == Encode(plan)) << "step " << step;
    block_counts.insert(memory_.bundles.begin()->second.notes.blocks.size());
  }
  EXPECT_GT(block_counts.size(), 5);
}

TEST_P(Amendments, LeaveCopiesAndAChangeOfClassToThePlanner) {
  BundlePlan plan = Start();
  const Files files = Snapshot("out");
  const auto edit = [&](size_t index, ByteView bytes) {
    const BundleItem& item = plan.items[index];
    return ByteEdit{EntryOf(item), EntryOf(Item(item.guid.value, item.path, bytes))};
  };
  const Bytes second = Must(store_.Get(plan.items[2].digest));
  EXPECT_FALSE(Amend({edit(1, second)}));
  EXPECT_FALSE(Amend({edit(1, "equal new bytes"), edit(3, "equal new bytes")}));
  EXPECT_FALSE(Amend({edit(1, Noise(8193))}));
  EXPECT_FALSE(Amend({edit(0, Noise(8192))}));
  EXPECT_TRUE(Snapshot("out") == files);

  plan.items[1] = Item(plan.items[1].guid.value, plan.items[1].path, second);
  Must(WriteBundles({plan}, store_, keys_, At("out"), &memory_));
  EXPECT_FALSE(Amend({edit(1, "no longer a copy")}));
}

INSTANTIATE_TEST_SUITE_P(PlainAndEncrypted, Amendments, ::testing::Values("", "winter"));

}  // namespace
}  // namespace databuild::testing
