#include "core/digest.h"
#include "core/platform/charset.h"
#include "core/platform/disk_path.h"
#include "core/platform/folder_events.h"
#include "core/platform/folder_sync.h"
#include "core/platform/folder_update.h"
#include "core/platform/hard_link.h"
#include "core/platform/leftovers.h"
#include "core/platform/lock_file.h"
#include "core/platform/mapped_file.h"
#include "core/platform/network_drive.h"
#include "core/platform/private_file.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "tests/platform/scratch.h"

namespace databuild::testing {
namespace {

using PlatformFiles = Scratch;

TEST_F(PlatformFiles, AWalkUpwardsEndsAtARoot) {
  std::string folder = At("a/b");
  for (int steps = 0; steps < 100 && !IsTopFolder(folder); ++steps)
    folder = std::string(FolderOf(folder));
  EXPECT_EQ(folder, RootOf(At("a")));
  EXPECT_TRUE(IsFolder(folder));
  EXPECT_EQ(FolderOf(folder), folder);
  EXPECT_EQ(AbsolutePath("../..", folder), folder);
  EXPECT_EQ(AbsolutePath("./x//y/../z/", At("a")), At("a/x/z"));
  EXPECT_EQ(CauseOf(SyncFolderAndAbove(At(""))), "ok");
}

TEST_F(PlatformFiles, NamesMayBeUnicodeAndPathsLong) {
  std::string deep;
  for (int i = 0; i < 6; ++i) deep += std::string(100, 'd') + "/";
  const std::vector<std::string> names = {"Tür 🚪.png", deep + "leaf.txt", "日本/語.txt"};
  for (const std::string& name : names) Put(name, name);
  EXPECT_EQ(*ListTree(At("")), names);
  for (const std::string& name : names) {
    EXPECT_EQ(Get(name), name);
    EXPECT_EQ(RealPath(At(name)), At(name));
  }
  EXPECT_EQ(CauseOf(SyncTree(At(""))), "ok");
  EXPECT_EQ(CauseOf(RemovePath(At(deep.substr(0, 100)))), "ok");
  EXPECT_EQ(ListFolder(At(""))->size(), 2);
}

TEST_F(PlatformFiles, ASaveThatHidesItsTimeStillChangesTheStatus) {
  Put("a", "one");
  const FileStatus before = *StatusOf(At("a"));
  EXPECT_EQ(before.size, 3);
  EXPECT_EQ(ListFolder(At(""))->at(0).status, before);
  EXPECT_LT(std::abs(before.modified - WallClock()), 600 * kNanosecondsPerSecond);
  Put("a", "two");
  TouchFile(At("a"), before.modified);
  EXPECT_EQ(StatusOf(At("a"))->modified, before.modified);
  EXPECT_NE(StatusOf(At("a")), before);
}

TEST_F(PlatformFiles, AFileThatIsOpenOrMappedIsReplacedAndRemoved) {
  Put("a", "old");
  {
    const File open = *File::OpenToRead(At("a"));
    const MappedFile mapped = *MappedFile::Open(At("a"));
    Put("a", "new");
    EXPECT_EQ(Get("a"), "new");
    EXPECT_EQ(mapped.bytes(), "old");
    EXPECT_EQ(*open.ReadAt(1, 10), "ld");
    const MappedFile again = *MappedFile::Open(At("a"));
    EXPECT_EQ(CauseOf(RemovePath(At("a"))), "ok");
    EXPECT_EQ(StatusOf(At("a")), std::nullopt);
    EXPECT_EQ(again.bytes(), "new");
  }
  EXPECT_THAT(*ListTree(At("")), ElementsAre());
}

TEST(PlatformText, CharsetsReadAlikeOnEverySystem) {
  const auto read = [](ByteView bytes, const char* charset) {
    const std::optional<Conversion> made = ConvertCharset(bytes, charset, "UTF-8");
    return !made ? "unknown" : made->complete ? made->text : made->text + "!";
  };
  EXPECT_EQ(read("T\xFCr \x80", "windows-1252"), "Tür €");
  EXPECT_EQ(read("\x8C\x63\\", "CP949"), "똠\\");
  EXPECT_EQ(read("\x95\x5C", "cp932"), "表");
  EXPECT_EQ(read(ByteView("a\0\x3D\xD8\xAA\xDE", 6), "UTF-16LE"), "a🚪");
  EXPECT_EQ(read(ByteView("a\0\xAA\xDE", 4), "UTF-16LE"), "a!");
  EXPECT_EQ(read(Bytes(100'000, '\xE9'), "ISO-8859-1").size(), 200'000);
  EXPECT_EQ(read("a\x9D", "CP1252"), "a!");
  EXPECT_EQ(read("a\xFE\xFE", "GBK"), "a!");
  EXPECT_EQ(read("a", "klingon"), "unknown");
}

// The digest is of what glibc reads, so that on Windows this holds ICU to it. Control codes and
// private use are left out, as Windows refuses more of them.
TEST(PlatformText, EveryCharacterOfThePortableCharsetsReadsAlike) {
  std::string all;
  const auto read = [&](const Bytes& code, std::string_view charset) {
    // ICU still has the one, and not yet the three.
    const bool is_disputed = (charset == "CP1253" && code == "\xAA") ||
                             (charset == "EUC-KR" && code >= "\xA2\xE6" && code <= "\xA2\xE8");
    const auto [text, complete] = ConvertCharset(code, std::string(charset), "UTF-8").value();
    const bool is_control = text >= "\u0080" && text < "\u00A0";
    const bool is_private = text >= "\uE000" && text < "\uF900";
    const bool is_one = std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }) == 1;
    all += (complete && is_one && !is_control && !is_private && !is_disputed ? text : "") + "\n";
  };
  for (const std::string_view charset :
       Split("ASCII ISO-8859-1 ISO-8859-2 ISO-8859-3 ISO-8859-4 ISO-8859-5 ISO-8859-6 ISO-8859-7 "
             "ISO-8859-8 ISO-8859-9 ISO-8859-13 ISO-8859-14 ISO-8859-15 KOI8-R KOI8-U CP850 "
             "CP866 CP874 CP1250 CP1251 CP1252 CP1253 CP1254 CP1256 CP1257 CP932 CP936 CP949 CP950 "
             "GBK BIG5 EUC-KR",
             ' ')) {
    for (char byte = ' '; byte != '\0'; ++byte) {
      if (byte != '\x7F') read({byte}, charset);
    }
  }
  for (const std::string_view charset : Split("CP932 CP936 CP949 CP950 GBK BIG5 EUC-KR", ' ')) {
    for (char lead = '\x81'; lead != '\xFF'; ++lead) {
      for (char trail = '@'; trail != '\xFF'; ++trail) read({lead, trail}, charset);
    }
  }
  EXPECT_EQ(Hash128(all).Hex(), "fc88f456ffcef2bf210dc7ed2f5bb035");
}

TEST_F(PlatformFiles, OffsetsPass4GiB) {
  constexpr uint64_t kFar = uint64_t{5} << 30;
  File file = *File::OpenToWrite(At("sparse"));
  ASSERT_EQ(CauseOf(file.WriteAt(kFar, "end")), "ok");
  EXPECT_EQ(*file.Size(), kFar + 3);
  EXPECT_EQ(*file.ReadAt(kFar + 1, 10), "nd");
}

TEST_F(PlatformFiles, LocksBarOtherLocksAndNoReading) {
  Put("lock", "text");
  const File one = *File::OpenToWrite(At("lock"));
  const File other = *File::OpenToWrite(At("lock"));
  EXPECT_TRUE(*one.TryLock(Lock::kShared));
  EXPECT_FALSE(*other.TryLock());
  EXPECT_TRUE(*one.TryLock());
  EXPECT_TRUE(*IsLockedByAnother(*File::OpenToRead(At("lock"))));
  EXPECT_EQ(Get("lock"), "text");
  one.Unlock();
  EXPECT_TRUE(*other.TryLock());
}

TEST_F(PlatformFiles, AFolderHasOneUpdateAtATime) {
  auto first = FolderUpdate::Begin(At("out"));
  EXPECT_THAT(CauseOf(FolderUpdate::Begin(At("out"))), HasSubstr("another command is writing"));
  first->reset();
  EXPECT_EQ(CauseOf(FolderUpdate::Begin(At("out"))), "ok");
}

TEST_F(PlatformFiles, APrivateFileIsMadeOnce) {
  EXPECT_TRUE(*CreatePrivateFile(At("key"), "secret"));
  EXPECT_FALSE(*CreatePrivateFile(At("key"), "other"));
  EXPECT_EQ(Get("key"), "secret");
}

TEST_F(PlatformFiles, AClaimsMarkerGoesWithItsLastHolder) {
  std::optional<MachineClaim> first = *MachineClaim::Take(At("db"));
  {
    const MachineClaim second = *MachineClaim::Take(At("db"));
    first.reset();
    EXPECT_TRUE(IsFile(At("db-in-use")));
  }
  EXPECT_FALSE(IsFile(At("db-in-use")));
}

TEST_F(PlatformFiles, OnlyADeadProcesssTemporariesAreRemoved) {
  const std::string ours(FileNameOf(TemporaryPath("")));
  const std::string dead = ".databuild-99999996-1" + ours.substr(ours.find('@'));
  Put(ours, "ours");
  Put(dead, "dead");
  RemoveHalfWritten(At(""));
  EXPECT_EQ(Get(ours), "ours");
  EXPECT_EQ(Get(dead), "absent");
}

TEST_F(PlatformFiles, HardLinksAreKnown) {
  Put("a", "one");
  EXPECT_EQ(AliasOf(At("a")), Alias::kNone);
  ASSERT_TRUE(MakeHardLink(At("a"), At("b")));
  EXPECT_EQ(AliasOf(At("a")), Alias::kHardLink);
  EXPECT_EQ(StatusOf(At("a"))->inode, StatusOf(At("b"))->inode);
}

TEST_F(PlatformFiles, ChangesAreHeardInTheirOwnFolderWhichCanStillBeRenamed) {
  Put("top/sub/deep/old", "");
  const FolderEvents events;
  const std::optional<int> top = events.Watch(At("top"), true);
  if (!top) GTEST_SKIP() << "the folder for temporary files raises no events";
  const std::optional<int> sub = events.Watch(At("top/sub"), true);
  events.Watch(At("top/sub/deep"), true);
  EXPECT_NE(sub, top);
  EXPECT_EQ(events.Watch(At("top/sub"), true), sub);
  const auto hears = [&](int watch, FolderEvent::Kind kind, const std::string& name) {
    bool heard = false;
    return Eventually([&] {
      events.Wait(heard ? 0ms : 100ms);
      for (const FolderEvent& event : events.Take())
        heard |= event.watch == watch && event.kind == kind && event.name == name;
      return heard;
    });
  };
  Put("top/Tür.png", "saved");
  EXPECT_TRUE(hears(*top, FolderEvent::Kind::kFile, "Tür.png"));
  Put("top/sub/b.png", "saved");
  EXPECT_TRUE(hears(*sub, FolderEvent::Kind::kFile, "b.png"));
  ASSERT_EQ(CauseOf(MovePath(At("top/sub"), At("elsewhere"))), "ok");
  EXPECT_TRUE(hears(*top, FolderEvent::Kind::kFolder, "sub"));
}

}  // namespace
}  // namespace databuild::testing
