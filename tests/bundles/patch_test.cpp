#include "manifests/patches/patch.h"
#include "manifests/bundles/bundle_catalog.h"
#include "manifests/patches/patch_delta.h"
#include "tests/bundles/fixture.h"

namespace databuild::testing {
namespace {

class Patches : public EitherBundleTest {
 protected:
  // Takes the folder "player" to these plans, and returns the size of the patch.
  uint64_t Update(const std::vector<BundlePlan>& plans) {
    Publish(plans, "next");
    const uint64_t size = Must(WritePatch(At("player"), At("next"), At("patch")));
    EXPECT_EQ(size, Must(ReadFile(At("patch"))).size());
    EXPECT_EQ(CodeOf(ApplyPatch(At("patch"), At("player"))), "ok");
    EXPECT_TRUE(Snapshot("player") == Snapshot("next"));
    return size;
  }
  std::string Apply(ByteView patch) {
    Write("given", patch);
    return CodeOf(ApplyPatch(At("given"), At("player")));
  }
};
INSTANTIATE_TEST_SUITE_P(, Patches, ::testing::Values("", "winter"));

TEST_P(Patches, OfOneAssetInAHundredThousandAreUnder16KiB) {
  std::vector<BundlePlan> plans{Plan(GetParam(), 100000)};
  std::vector<BundleItem>& items = plans[0].items;
  Publish(plans, "player");
  items[50000] = SmallItem(items[50000].guid.value);
  EXPECT_LT(Update(plans), 16384) << "edited";
  items[100] = Item(items[100].guid.value, items[100].path, Noise(700));
  EXPECT_LT(Update(plans), 16384) << "grown";
  items.insert(items.begin() + 201, SmallItem(items[200].guid.value + 1));
  EXPECT_LT(Update(plans), 16384) << "inserted";
  items.erase(items.begin());
  EXPECT_LT(Update(plans), 16384) << "removed";
}

TEST_P(Patches, HoldOnlyWhatChangedInALargeAsset) {
  Bytes bytes = Noise(4 << 20);
  BundlePlan plan{"base", GetParam(), {Item(1, "large", bytes)}};
  Publish({plan}, "player");
  plan.items[0] = Item(1, "large", bytes.insert(1 << 20, "inserted"));
  EXPECT_LT(Update({plan}), 100000);
}

TEST_P(Patches, DoNotResendAnAssetWhenItsCopiesComeOrGo) {
  // Compressible, so that a block would change throughout if its first bytes did.
  Bytes bytes = ToHex(Noise(1 << 20));
  BundlePlan plan{"base", GetParam(), {Item(5, "first", bytes)}};
  ASSERT_GT(Publish({plan}, "player").bytes, 1 << 20);
  plan.items.insert(plan.items.begin(), {Item(1, "second", bytes), Item(2, "third", bytes)});
  EXPECT_LT(Update({plan}), 16384) << "copied";
  plan.items.erase(plan.items.begin());
  EXPECT_LT(Update({plan}), 16384) << "one removed";
  plan.items[0] = Item(2, "third", bytes.insert(1 << 20, "inserted"));
  EXPECT_LT(Update({plan}), 65536) << "one edited";
}

TEST_P(Patches, OfOneAmongManyCopiesAreUnder16KiB) {
  BundlePlan plan = Plan(GetParam(), 20000);
  for (BundleItem& item : plan.items) item.digest = plan.items[0].digest;
  Publish({plan}, "player");
  plan.items[0] = SmallItem(plan.items[0].guid.value);
  EXPECT_LT(Update({plan}), 16384);
}

TEST_P(Patches, AddAndRemoveBundlesAndApplyOnce) {
  const BundlePlan kept{"kept", "", {SmallItem(1)}};
  Publish({kept, {"removed"}}, "player");
  // Noise is not compressed, so only encryption hides it.
  const Bytes name = Noise(200);
  Update({kept, {"base", GetParam(), {Item(2, name, "")}}});
  bool already = false;
  EXPECT_EQ(CodeOf(ApplyPatch(At("patch"), At("player"), &already)), "ok");
  EXPECT_TRUE(already);
  EXPECT_EQ(Must(ReadFile(At("patch"))).find(name) == Bytes::npos, !GetParam().empty());
  Update({});
}

TEST_P(Patches, ThatDoNotFitChangeNothing) {
  BundlePlan plan = Plan(GetParam(), 3);
  Publish({plan}, "player");
  plan.items[1] = SmallItem(plan.items[1].guid.value);
  Publish({plan}, "next");
  Must(WritePatch(At("player"), At("next"), At("patch")));
  const Bytes patch = Must(ReadFile(At("patch")));
  const Files files = Snapshot("player");
  for (size_t at = 0; at < patch.size(); ++at) {
    ASSERT_EQ(Apply(patch.substr(0, at)), "bad-patch") << at;
    ASSERT_EQ(Apply(Flipped(patch, at)), "bad-patch") << at;
  }
  for (size_t at = 40; at < patch.size() - 100; at += 37)
    ASSERT_EQ(Apply(Resealed(Flipped(patch, at))), "bad-patch") << at;
  EXPECT_TRUE(Snapshot("player") == files);
  EXPECT_EQ(CodeOf(WritePatch(At("player"), At("next"), At("next/bundles.catalog"))),
            "folder-in-use");

  Write("player/" + NameOf(plan), Flipped(files.at(NameOf(plan)), 50));
  EXPECT_EQ(Apply(patch), "bad-bundle");
  Publish({Plan(GetParam(), 3)}, "player");
  const Files other = Snapshot("player");
  EXPECT_EQ(Apply(patch), "wrong-base");
  EXPECT_TRUE(Snapshot("player") == other);
}

TEST_P(Patches, CannotNameAFileOutsideTheFolder) {
  const Bytes bundle = Encode(Plan(GetParam(), 1));
  Publish({}, "player");
  const auto adding = [&](const std::string& name) {
    const Bytes catalog = EncodeCatalog({{name, EntryOf(bundle)}});
    Bytes patch("DBPT\1\0\0\0", 8);
    AppendRaw(patch, Sha256(EncodeCatalog({})));
    AppendRaw(patch, Sha256(catalog));
    AppendRaw(patch, uint64_t{catalog.size()});
    const ByteSink append = AppendTo(patch);
    EXPECT_TRUE(WriteDelta("", catalog, append).ok() && WriteDelta("", bundle, append).ok());
    return Resealed(patch + Bytes(sizeof(Digest), '\0'));
  };
  for (const std::string& name : {Bytes("../up.bundle"), At("up.bundle"), Bytes("game.exe")})
    EXPECT_EQ(Apply(adding(name)), "bad-patch") << name;
  EXPECT_FALSE(IsFile(At("up.bundle")));
  EXPECT_EQ(Apply(adding("fine.bundle")), "ok");
}

}  // namespace
}  // namespace databuild::testing
