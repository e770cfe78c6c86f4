#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <filesystem>

#include "core/platform/folder_update.h"
#include "formats/bundle_versions.h"
#include "manifests/bundles/bundle_blocks.h"
#include "manifests/bundles/bundle_extract.h"
#include "tests/bundles/fixture.h"

namespace databuild::testing {
namespace {

using runtime::BundleStatus;
using Bundles = EitherBundleTest;
INSTANTIATE_TEST_SUITE_P(, Bundles, ::testing::Values("", "winter"));

TEST_P(Bundles, GiveBackAssetsOfEverySize) {
  BundlePlan plan = Plan(GetParam(), 2000);
  uint64_t guid = uint64_t{1} << 50;
  for (const size_t size : {0, 1, 8180, 8192, 8193, 32768, 32769, 1 << 20, 3 << 20, 0})
    plan.items.push_back(Item(++guid, "noise", Noise(size)));
  plan.items.push_back(Item(++guid, Bytes(60000, 'p'), Bytes(20 << 20, '\0')));
  Publish({plan}, "out");
  const BundleFolder folder = Must(BundleFolder::Open(At("out"), keys_));
  EXPECT_EQ(CodeOf(folder.Verify()), "ok");
  const auto assets = Must(folder.List());
  ASSERT_EQ(assets.size(), plan.items.size());
  for (size_t index = 0; index < assets.size(); ++index) {
    const BundleItem& item = plan.items[index];
    const BundledAsset& asset = assets[index];
    ASSERT_TRUE(asset.guid == item.guid && asset.path == item.path && asset.size == item.size);
    ASSERT_EQ(asset.encrypted, !GetParam().empty());
    ASSERT_TRUE(Sha256(Read(folder, item.guid)) == item.digest) << index;
  }
  EXPECT_EQ(Read(folder, {plan.items[5].guid.value + 1}), "not-bundled");
}

TEST_P(Bundles, StoreEqualBytesOnce) {
  for (const size_t size : {2000, 100000, 2 << 20}) {
    const Bytes bytes = Noise(size);
    BundlePlan plan{"base", GetParam(), {Item(1, "a", bytes)}};
    const size_t one = Encode(plan).size();
    for (uint64_t guid = 2; guid <= 8; ++guid) plan.items.push_back(Item(guid, "a", bytes));
    EXPECT_LE(Encode(plan).size(), one + (GetParam().empty() ? 1024 : bundle::kFilePadding));
    const BundleFolder folder = Must(BundleFolder::Open(At("encoded"), keys_));
    EXPECT_EQ(CodeOf(folder.Verify()), "ok");
    EXPECT_EQ(Must(folder.List()).size(), 8);
    for (const BundleItem& item : plan.items) EXPECT_TRUE(Read(folder, item.guid) == bytes);
    EXPECT_EQ(Read(folder, {9}), "not-bundled");
  }
}

TEST_F(BundleTest, CopiesAreEqualAsTheyShipAndGetTheirOwnReferencesBack) {
  const Bytes rest = Noise(100);
  const Bytes null = Bytes(8, '\0') + rest;
  BundlePlan plain{"base", "", {Item(1, "a", "target_1" + rest), Item(2, "b", "target_2" + rest)}};
  BundlePlan hidden{"", "winter"};
  for (BundleItem& item : plain.items) {
    item.null_at = {0};
    hidden.fixups.push_back({item.guid, 0, LoadRaw<Guid>(Must(store_.Get(item.digest)), 0)});
  }
  plain.items.push_back(Item(3, "c", null));
  EXPECT_TRUE(Encode(plain) ==
              Encode({"base", "", {Item(1, "a", null), Item(2, "b", null), Item(3, "c", null)}}));
  Publish({plain, hidden}, "out");
  const BundleFolder folder = Must(BundleFolder::Open(At("out"), keys_));
  EXPECT_EQ(Read(folder, {1}), "target_1" + rest);
  EXPECT_EQ(Read(folder, {2}), "target_2" + rest);
  EXPECT_EQ(Read(folder, {3}), null);
}

TEST_F(BundleTest, ACopyMustNameSharedBytesAndSharedBytesNeedACopy) {
  const auto check = [](ByteView number, const std::vector<uint64_t>& shared) {
    Bytes bytes;
    BlockWriter writer(nullptr, AppendTo(bytes));
    const auto add = [&](bundle::Section section, uint64_t key, ByteView value) {
      EXPECT_TRUE(writer.Add({{section, key, key}, Bytes(4, '\0').append(value)}).ok());
    };
    add(bundle::Section::kIndex, 7, bundle::BytesOf(uint64_t{4}));
    add(bundle::Section::kCopies, 7, number);
    for (const uint64_t key : shared) add(bundle::Section::kShared, key, "data");
    EXPECT_TRUE(writer.Finish({}).ok());
    runtime::BundleFile file;
    EXPECT_EQ(file.Open(bytes, {}), BundleStatus::kOk);
    return std::pair(file.Stream(7, [](ByteView) { return true; }), file.Verify());
  };
  using enum BundleStatus;
  const Bytes five(bundle::BytesOf(uint64_t{5}));
  EXPECT_EQ(check(five, {5}), std::pair(kOk, kOk));
  EXPECT_EQ(check(five, {5, 6}), std::pair(kOk, kDamaged));
  EXPECT_EQ(check(five, {6}), std::pair(kDamaged, kDamaged));
  EXPECT_EQ(check(five.substr(0, 7), {5}), std::pair(kDamaged, kDamaged));
  EXPECT_EQ(check(five + five, {5}), std::pair(kDamaged, kDamaged));
}

TEST_F(BundleTest, EachFormatHasItsOwnNewestVersion) {
  const auto with_version = [](Bytes bytes, char version) {
    bytes[4] = version;
    return Resealed(bytes);
  };
  const Bytes bundle = Encode(Plan("", 1));
  EXPECT_EQ(bundle[4], 2);
  EXPECT_EQ(CodeOf(RefuseNewerShippedFile(bundle)), "ok");
  EXPECT_EQ(CodeOf(RefuseNewerShippedFile(with_version(bundle, 3))), "newer-format");
  EXPECT_EQ(runtime::BundleFile().Open(with_version(bundle, 3), {}), BundleStatus::kOtherVersion);
  const Bytes catalog = Must(ReadFile(At("encoded/bundles.catalog")));
  EXPECT_EQ(catalog[4], 1);
  EXPECT_EQ(CodeOf(RefuseNewerShippedFile(with_version(catalog, 2))), "newer-format");
}

TEST_P(Bundles, MayBeEmpty) {
  const BundlePlan plan = Plan(GetParam(), 0);
  Publish({plan}, "out");
  const BundleFolder folder = Must(BundleFolder::Open(At("out/" + NameOf(plan)), keys_));
  EXPECT_EQ(CodeOf(folder.Verify()), "ok");
  EXPECT_TRUE(Must(folder.List()).empty());
}

TEST_P(Bundles, DependOnNeitherThreadsNorHowTheStoreStreams) {
  BundlePlan plan = Plan(GetParam(), 3000);
  plan.items.push_back(Item(uint64_t{1} << 50, "large", Noise(2 << 20)));
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 4);
  tbb::task_arena(1).execute([&] { Publish({plan}, "one"); });
  store_.piece_size = 1001;
  tbb::task_arena(4).execute([&] { Publish({plan}, "four"); });
  EXPECT_TRUE(Snapshot("one") == Snapshot("four"));
}

TEST_P(Bundles, RefuseEveryTruncationAndAFlipInEveryByte) {
  BundlePlan plan = Plan(GetParam(), 40);
  plan.items[1].digest = plan.items[0].digest;
  const Bytes bytes = Encode(plan);
  const auto sound = [&](ByteView candidate) {
    runtime::BundleFile file;
    return file.Open(candidate, keys_.keys()) == BundleStatus::kOk &&
           file.Verify() == BundleStatus::kOk;
  };
  ASSERT_TRUE(sound(bytes));
  EXPECT_FALSE(sound(bytes + '\0'));
  for (size_t at = 0; at < bytes.size(); ++at) {
    ASSERT_FALSE(sound(bytes.substr(0, at))) << at;
    const Bytes flipped = Flipped(bytes, at);
    ASSERT_FALSE(sound(at < bytes.size() - sizeof(Digest) ? Resealed(flipped) : flipped)) << at;
  }
}

TEST_P(Bundles, AreReadByAnIndependentReader) {
  BundlePlan plan = Plan(GetParam(), 1500);
  plan.items.push_back(Item(uint64_t{1} << 50, "large", Noise(100000)));
  const Bytes repeated = Noise(50000);
  for (uint64_t copy = 1; copy <= 9; ++copy) {
    const size_t size = std::array{3, 300, 50000}[copy % 3];
    plan.items.push_back(Item((uint64_t{1} << 50) + copy, "copy", repeated.substr(0, size)));
  }
  Write("read.bundle", Encode(plan));
  Sha256Stream expected;
  for (const BundleItem& item : plan.items) {
    expected.Update(bundle::BytesOf(item.guid.value));
    expected.Update(item.path);
    expected.Update(item.digest.view());
  }
  const ProgramExit exit =
      Must(RunProgram({"/usr/bin/python3", INDEPENDENT_READER, "read.bundle", "keys/winter.key"},
                      root_.path(), std::chrono::seconds(300)));
  EXPECT_EQ(exit.output, expected.Finish().Hex() + "\n");
}

TEST_P(Bundles, AreRewrittenOnlyWhenChangedOrDamaged) {
  const BundlePlan kept = Plan(GetParam(), 100);
  BundlePlan other{"other", "", {SmallItem(1)}};
  Write("out/notes/mine.txt", "mine");
  Write("out/git.bundle", "mine too");
  Publish({kept, other, {"outdated"}}, "out");
  const std::string name = "out/" + NameOf(kept);
  const auto identity = [&] {
    const FileStatus file = StatusOf(At(name)).value_or(FileStatus{});
    return std::tuple(file.inode, file.modified, StatusOf(At("out")).value_or(FileStatus{}).inode);
  };
  const auto before = identity();
  other.items[0] = SmallItem(1);
  store_.reads = 0;
  const BundleCounts counts = Publish({kept, other}, "out");
  EXPECT_EQ(std::tuple(counts.written, counts.unchanged, counts.removed), std::tuple(1, 1, 1));
  EXPECT_EQ(store_.reads, 1);
  EXPECT_EQ(identity(), before);
  const Files files = Snapshot("out");
  EXPECT_EQ(files.size(), 5);
  EXPECT_EQ(files.at("notes/mine.txt") + files.at("git.bundle"), "minemine too");
  for (const size_t at : {0, 100}) {
    Write(name, Flipped(files.at(NameOf(kept)), at));
    EXPECT_EQ(Publish({kept, other}, "out").written, 1);
    EXPECT_TRUE(Snapshot("out") == files);
  }
}

TEST_F(BundleTest, AnErrorLeavesTheEarlierOutputWhole) {
  Publish({Plan("", 10)}, "out");
  Write("out/git.bundle", "mine");
  const Files files = Snapshot("out");
  const auto publish = [&](const BundlePlan& bad) {
    return CodeOf(WriteBundles({Plan("", 10), bad}, store_, keys_, At("out")));
  };
  EXPECT_EQ(publish({"last", "", {{{1}, "lost", Sha256("lost"), 4}}}), "missing-blob");
  EXPECT_EQ(publish({"", "summer"}), "missing-key");
  EXPECT_EQ(publish({"../up"}), "bad-path");
  EXPECT_EQ(publish({"git"}), "folder-in-use");
  EXPECT_TRUE(Snapshot("out") == files);
  EXPECT_EQ(Must(ListFolder(root_.path())).size(), 2);
}

TEST_F(BundleTest, AFolderIsLockedAndCanBeUpdatedByRenames) {
  for (const char* name : {"out/kept", "out/replaced", "out/removed"}) Write(name, "old");
  const auto update = Must(FolderUpdate::Begin(At("out")));
  EXPECT_EQ(CodeOf(FolderUpdate::Begin(At("out"))), "folder-in-use");
  const Files before = Snapshot("out");
  ASSERT_TRUE(WriteFile(Must(update->Stage("replaced")), "new").ok());
  update->Remove("removed");
  const std::string late = Must(update->Stage("late"));
  EXPECT_EQ(CodeOf(update->Commit(FolderUpdate::Method::kRenames)), "io");
  EXPECT_EQ(Snapshot("out"), before);
  ASSERT_TRUE(WriteFile(late, "new").ok());
  EXPECT_EQ(CodeOf(update->Commit(FolderUpdate::Method::kRenames)), "ok");
  EXPECT_EQ(Snapshot("out"), (Files{{"kept", "old"}, {"late", "new"}, {"replaced", "new"}}));
}

TEST_F(BundleTest, AMissingOrStrayBundleIsNoticed) {
  Publish({Plan("", 3)}, "out");
  Write("out/stray.bundle", Encode(Plan("", 1)));
  EXPECT_EQ(CodeOf(Must(BundleFolder::Open(At("out"), keys_)).Verify()), "bad-bundle");
  ASSERT_TRUE(MovePath(At("out/stray.bundle"), At("out/base.bundle")).ok());
  EXPECT_EQ(CodeOf(BundleFolder::Open(At("out"), keys_)), "bad-bundle");
  ASSERT_TRUE(RemovePath(At("out/base.bundle")).ok());
  EXPECT_EQ(CodeOf(BundleFolder::Open(At("out"), keys_)), "missing-bundle");
  EXPECT_EQ(CodeOf(BundleFolder::Open(At("keys"), keys_)), "no-bundles");
}

TEST_P(Bundles, ShowWhatTheyHoldOnlyWhenPlain) {
  // Noise is not compressed, so only encryption hides it.
  const BundleItem item = Item(random_(), Noise(200), Noise(200));
  const BundlePlan plan{"nightjar", GetParam(), {item}};
  const Bytes bytes = NameOf(plan) + Encode(plan);
  for (const Bytes& word : {plan.name, item.path, Must(store_.Get(item.digest)),
                            Bytes(bundle::BytesOf(item.guid.value)), Bytes("\x28\xB5\x2F\xFD")})
    EXPECT_EQ(bytes.find(word) != Bytes::npos, GetParam().empty()) << ToHex(word);
  EXPECT_EQ(bytes.find("winter"), Bytes::npos);
}

TEST_F(BundleTest, PaddingHidesSmallCountsAndSizes) {
  EXPECT_EQ(Encode(Plan("winter", 1)).size(), Encode(Plan("winter", 20)).size());
}

TEST_F(BundleTest, AMalformedBlockIsRefusedThoughItsCheckIsRight) {
  const auto read = [](uint32_t count, uint64_t guid, uint32_t size) {
    Bytes bytes;
    BlockWriter writer(nullptr, AppendTo(bytes));
    RawBlock block{{bundle::Section::kData, 7, 7}};
    AppendRaw(block.bytes, count);
    AppendRaw(block.bytes, guid);
    AppendRaw(block.bytes, size);
    block.bytes += "data";
    EXPECT_TRUE(writer.Add(block).ok() && writer.Finish({}).ok());
    runtime::BundleReader reader;
    EXPECT_EQ(reader.Add(bytes), BundleStatus::kOk);
    Bytes asset;
    return reader.Read(7, asset);
  };
  EXPECT_EQ(read(1, 7, 4), BundleStatus::kOk);
  EXPECT_EQ(read(1, 8, 4), BundleStatus::kDamaged);
  EXPECT_EQ(read(1, 7, 0), BundleStatus::kDamaged);
  for (const uint32_t wrong : {2U, 5U, 0x40000000U, 0xFFFFFFFFU}) {
    EXPECT_EQ(read(wrong, 7, 4), BundleStatus::kDamaged);
    EXPECT_EQ(read(1, 7, wrong), BundleStatus::kDamaged);
  }
}

TEST_F(BundleTest, AWeakReferenceComesBackOnlyWithItsKey) {
  // References all through a large holder, so that some lie across two pieces.
  const Bytes whole = Noise(200001);
  Bytes nulled = whole;
  BundlePlan plain{"base", "", {Item(1, "holder", whole)}};
  BundlePlan hidden{"", "winter", {Item(2, "target", "hidden")}};
  for (uint64_t at = 1; at < whole.size(); at += 8) {
    plain.items[0].null_at.push_back(at);
    hidden.fixups.push_back({{1}, at, LoadRaw<Guid>(whole, at)});
    StoreRaw(nulled, at, Guid{});
  }
  Publish({plain, hidden}, "out");
  EXPECT_TRUE(Read(Must(BundleFolder::Open(At("out"), keys_)), {1}) == whole);
  const BundleFolder locked = Must(BundleFolder::Open(At("out"), MakeKeys("wrong", 'b')));
  EXPECT_EQ(locked.locked(), std::vector{NameOf(hidden)});
  EXPECT_TRUE(Read(locked, {1}) == nulled);
  EXPECT_EQ(Read(locked, {2}), "not-bundled");
  EXPECT_TRUE(Encode(plain) == Encode({"base", "", {Item(1, "holder", nulled)}}));
}

TEST_F(BundleTest, TheFirstBundleThatHasAnAssetGivesItThoughItsListIsDamaged) {
  const Bytes first = Encode({"base", "", {Item(1, "a", "first"), Item(5, "c", "only")}});
  const Bytes second = Encode({"base", "", {Item(1, "a", "second"), Item(3, "b", "between")}});
  const auto read = [](std::initializer_list<ByteView> files, uint64_t guid) {
    runtime::BundleReader reader;
    for (const ByteView file : files) static_cast<void>(reader.Add(file));
    Bytes bytes;
    return reader.Read(guid, bytes) == runtime::BundleStatus::kOk ? bytes : "none";
  };
  EXPECT_EQ(read({first, second}, 3), "between");
  EXPECT_EQ(read({first, second}, 2), "none");
  for (size_t at = 0; at < first.size(); ++at) {
    const Bytes damaged = Flipped(first, at);
    EXPECT_EQ(read({second, damaged}, 1), "second") << at;
    if (read({damaged}, 1) != "first") continue;
    EXPECT_EQ(read({damaged, second}, 1), "first") << at;
    EXPECT_EQ(read({second, second, damaged}, 5), "only") << at;
  }
}

TEST_F(BundleTest, DamageToALockedBundleIsNoticed) {
  Write("one.bundle", Flipped(Encode(Plan("winter", 3)), 100));
  EXPECT_EQ(CodeOf(BundleFolder::Open(At("one.bundle"), {})), "bad-bundle");
}

TEST_F(BundleTest, ExtractionStaysInItsFolder) {
  const auto extract = [&](const std::string& path) {
    Publish({{"base", "", {Item(1, "a/b", "one"), Item(2, path, "two")}}}, "out");
    return CodeOf(
        ExtractBundles(Must(BundleFolder::Open(At("out"), {})), At("files"), Leftovers::kRemove));
  };
  EXPECT_EQ(extract("c"), "ok");
  for (const char* path : {"../up", "/root", "", "a//b", ".databuild-output"})
    EXPECT_EQ(extract(path), "bad-path") << path;
  EXPECT_EQ(Snapshot("files"), (Files{{"a/b", "one"}, {"c", "two"}}));
  EXPECT_EQ(extract("a/b"), "ok");
  EXPECT_EQ(Snapshot("files"), (Files{{"a/b", "one"}, {"a/b.0x0000000000000002", "two"}}));
}

TEST_F(BundleTest, KeysArePrivateAndNeverOverwritten) {
  const std::string path = Must(GenerateKey(At("new"), "one"));
  const Bytes text = Must(ReadFile(path));
  EXPECT_EQ(static_cast<int>(std::filesystem::status(path).permissions()), 0600);
  EXPECT_EQ(CodeOf(GenerateKey(At("new"), "one")), "key-exists");
  EXPECT_EQ(CodeOf(GenerateKey(At("new"), "../one")), "bad-key");
  EXPECT_NE(Must(ReadFile(Must(GenerateKey(At("new"), "two")))), text);
  Write("new/crlf.key", "\xEF\xBB\xBF" + text.substr(0, 64) + "\r\n");
  Bytes wide = "\xFF\xFE";
  for (const char letter : text) wide += {letter, '\0'};
  Write("new/wide.key", wide);
  const KeyRing ring = Must(KeyRing::Load(At("new")));
  EXPECT_EQ(ring.Find("crlf")->id(), ring.Find("one")->id());
  EXPECT_EQ(ring.Find("wide")->id(), ring.Find("one")->id());
  EXPECT_EQ(CodeOf(WriteBundles({{"", "one"}, {"", "crlf"}}, store_, ring, At("out"))), "bad-key");
  EXPECT_NE(ring.Require("six").error().fix.find("databuild package keygen six"), Bytes::npos);
  Write("new/cut.key", text.substr(0, 63));
  const auto cut = KeyRing::Load(At("new"));
  ASSERT_EQ(CodeOf(cut), "bad-key");
  EXPECT_EQ(Format(cut.error()).find(text.substr(0, 8)), Bytes::npos);
}

TEST(Siv, GivesTheFirstVectorOfRfc5297) {
  const auto hex = [](std::string_view digits) { return FromHex(digits).value_or(""); };
  const Bytes key = hex("fffefdfcfbfaf9f8f7f6f5f4f3f2f1f0f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff");
  const Bytes associated = hex("101112131415161718191a1b1c1d1e1f2021222324252627");
  Bytes text = hex("112233445566778899aabbccddee");
  const bundle::Check tag = runtime::SivEncrypt(key, associated, text).value_or(bundle::Check{});
  EXPECT_EQ(ToHex(bundle::BytesOf(tag)), "85632d07c6e8f37f950acd320a2ecc93");
  EXPECT_EQ(ToHex(text), "40c02b9690c4dc04daef7f6afe5c");
  Bytes copy = text;
  EXPECT_FALSE(runtime::SivDecrypt(key, "other", tag, copy));
  EXPECT_TRUE(runtime::SivDecrypt(key, associated, tag, text));
  EXPECT_EQ(ToHex(text), "112233445566778899aabbccddee");
}

}  // namespace
}  // namespace databuild::testing
