#include "core/platform/authorities.h"
#include "core/platform/disk_path.h"
#include "core/platform/lock_file.h"
#include "core/platform/permissions.h"
#include "core/platform/system.h"
#include "core/platform/user_program.h"
#include "core/platform/windows/win32.h"
#include "tests/platform/scratch.h"

namespace databuild::testing {
namespace {

class Windows : public Scratch {
 protected:
  // As an editor or a virus scanner does.
  Handle Hold(std::string_view name, DWORD sharing) const {
    return win32::Own(CreateFileW(win32::NativePath(At(name)).c_str(), GENERIC_READ, sharing,
                                  nullptr, OPEN_EXISTING, 0, nullptr));
  }
};

TEST_F(Windows, DrivesAndSharesAreRoots) {
  EXPECT_EQ(FolderOf("C:/game"), "C:/");
  EXPECT_EQ(FolderOf("//nas/art/game"), "//nas/art/");
  EXPECT_EQ(FolderOf("//nas/art/"), "//nas/art/");
  EXPECT_EQ(AbsolutePath(R"(c:\game\..\..\art\)"), "C:/art");
  EXPECT_EQ(AbsolutePath(R"(\art)", "D:/game"), "D:/art");
  EXPECT_EQ(AbsolutePath(R"(..\..\b)", R"(\\nas\art\a)"), "//nas/art/b");
  EXPECT_EQ(AbsolutePath(R"(\\nas\art)"), "//nas/art/");
  EXPECT_EQ(AbsolutePath(R"(\\?\UNC\nas\art\a)"), "//nas/art/a");
  EXPECT_EQ(AbsolutePath(R"(\\?\C:\a)"), "C:/a");
  EXPECT_EQ(win32::NativePath("//nas/art/a/b"), LR"(\\?\UNC\nas\art\a\b)");
  EXPECT_EQ(win32::NativePath("C:/"), LR"(\\?\C:\)");
}

TEST_F(Windows, ASentNameCannotLeaveItsFolderOrBeAStream) {
  Put("secret", "kept");
  Put("in/a", "");
  EXPECT_EQ(Get(R"(in/..\secret)"), "absent");
  EXPECT_FALSE(WriteFile(At(R"(in/..\secret)"), "lost").ok());
  EXPECT_FALSE(WriteFile(At("secret:stream"), "hidden").ok());
  EXPECT_EQ(Get("secret"), "kept");
  EXPECT_THAT(*ListTree(At("")), ElementsAre("in/a", "secret"));
}

TEST_F(Windows, ADevicesNameIsOnlyAName) {
  for (const char* name : {"aux.png", "con", "nul.txt"}) {
    Put(name, name);
    EXPECT_EQ(Get(name), name);
  }
  EXPECT_THAT(*ListTree(At("")), ElementsAre("aux.png", "con", "nul.txt"));
}

TEST_F(Windows, CaseTellsNoNamesApartAndCanBeChanged) {
  Put("Art/Hero.png", "one");
  EXPECT_EQ(Get("art/HERO.png"), "one");
  ASSERT_EQ(CauseOf(MovePath(At("Art/Hero.png"), At("Art/hero.png"))), "ok");
  EXPECT_THAT(*ListTree(At("")), ElementsAre("Art/hero.png"));
  EXPECT_EQ(Get("Art/hero.png"), "one");
}

TEST_F(Windows, AFileThatIsHeldBrieflyIsWaitedFor) {
  Put("a", "old");
  for (const auto& act : std::vector<std::function<Status()>>{
           [&] { return ReadFile(At("a")).ok() ? Status() : Error(codes::kIo, "unread", ""); },
           [&] { return WriteFile(At("a"), "new"); }, [&] { return RemovePath(At("a")); }}) {
    const std::jthread scanner([held = Hold("a", 0)]() mutable {
      EXPECT_TRUE(held.is_open());
      Sleep(100);
      held = {};
    });
    EXPECT_EQ(CauseOf(act()), "ok");
  }
  EXPECT_EQ(Get("a"), "absent");
}

TEST_F(Windows, AFileThatStaysHeldIsAnErrorAndIsKept) {
  Put("a", "old");
  const Handle editor = Hold("a", FILE_SHARE_READ);
  const Status written = WriteFile(At("a"), "new");
  ASSERT_FALSE(written.ok());
  EXPECT_THAT(written.error().fix, HasSubstr("has it open"));
  EXPECT_EQ(Get("a"), "old");
  EXPECT_EQ(ListFolder(At(""))->size(), 1);
}

// A file that denies its status is listed with this one. Wine cannot deny it.
TEST_F(Windows, AFoldersRecordOfAFileHasItsKindSizeAndTime) {
  Put("folder/file", "12345");
  for (const std::string_view name : {"folder", "folder/file"}) {
    const std::vector<FolderEntry> records = *win32::ListRecords(At(FolderOf(name)));
    const FileStatus asked = *StatusOf(At(name));
    ASSERT_EQ(records.size(), 1);
    EXPECT_EQ(records[0].name, FileNameOf(name));
    EXPECT_EQ(records[0].status.kind, asked.kind);
    EXPECT_EQ(records[0].status.size, asked.size);
    EXPECT_EQ(records[0].status.modified, asked.modified);
  }
}

TEST_F(Windows, AReadOnlyFileIsKnownAndCanBeRemoved) {
  Put("a", "old");
  EXPECT_FALSE(IsReadOnly(At("a")));
  SetFileAttributesW(win32::NativePath(At("a")).c_str(), FILE_ATTRIBUTE_READONLY);
  EXPECT_TRUE(IsReadOnly(At("a")));
  EXPECT_EQ(CauseOf(RemovePath(At("a"))), "ok");
  EXPECT_EQ(ListFolder(At(""))->size(), 0);
}

TEST_F(Windows, AJobEndsWhatItsProgramStarted) {
  const auto is_held = [&] { return *IsLockedByAnother(*File::OpenToWrite(At("lock"))); };
  auto parent = *UserProgram::Start({{OwnExecutable(), "--act", "start", At("lock")}, At("")});
  ASSERT_TRUE(Eventually(is_held));
  parent.reset();
  EXPECT_TRUE(Eventually([&] { return !is_held(); }));
}

TEST_F(Windows, ABatchFileIsFoundAndGetsNoCommandsAsArguments) {
  Put("tool.cmd", "@echo %~1\r\n");
  const std::string path = EnvironmentVariable("PATH");
  SetEnvironmentVariableW(L"PATH", (L"C:\\absent;" + win32::PlainPath(At("")) + L";").c_str());
  EXPECT_EQ(FindProgram("tool"), At("tool.cmd"));
  SetEnvironmentVariableW(L"PATH", win32::Wide(path).c_str());
  EXPECT_EQ(RunProgram({At("tool.cmd"), "a b"}, At(""), 60s)->output, "a b\r\n");
  EXPECT_THAT(CauseOf(RunProgram({At("tool.cmd"), "a&b"}, At(""), 60s)), HasSubstr("batch file"));
}

TEST_F(Windows, ItsAuthoritiesArePem) {
  EXPECT_THAT(SystemAuthorities(), ::testing::StartsWith("-----BEGIN CERTIFICATE-----\n"));
}

}  // namespace
}  // namespace databuild::testing
