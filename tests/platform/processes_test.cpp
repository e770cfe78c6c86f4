#include <random>

#include "core/platform/child_process.h"
#include "core/platform/datagram.h"
#include "core/platform/folder_update.h"
#include "core/platform/lock_file.h"
#include "core/platform/system.h"
#include "core/platform/user_program.h"
#include "core/text.h"
#include "tests/platform/scratch.h"

namespace databuild::testing {
namespace {

class PlatformProcesses : public Scratch {
 protected:
  UserCommand Acting(std::vector<std::string> words) const {
    words.insert(words.begin(), {*RealPath(OwnExecutable()), "--act"});
    return {.arguments = std::move(words), .folder = At("")};
  }
  bool IsHeld() const { return *IsLockedByAnother(*File::OpenToWrite(At("lock"))); }
};

TEST_F(PlatformProcesses, ArgumentsArriveAsTheyAre) {
  const std::vector<std::string> words = {"",       "a b", R"(say "hi")", R"(dir\)", R"(a b\\)",
                                          R"(\"x)", "*.*", "%PATH% & ^",  "Tür 🚪",   "tab\tline\n"};
  UserCommand command = Acting({"echo"});
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  EXPECT_EQ(UserProgram::Run(command)->output, Join(words, "|"));
  EXPECT_EQ(RunProgram(command.arguments, At(""), 60s)->output, Join(words, "|"));
}

TEST_F(PlatformProcesses, AUsersToolHasItsInputVariablesAndStatus) {
  UserCommand copy = Acting({"copy"});
  copy.input = "all of it";
  EXPECT_EQ(UserProgram::Run(copy)->output, "all of it");
  const auto talk = *UserProgram::Start(Acting({"copy"}));
  talk->Write("ping");
  EXPECT_EQ(talk->Read(4), "ping");
  EXPECT_EQ(talk->Finish()->status, 0);

  UserCommand variable = Acting({"variable", "PATH"});
  EXPECT_EQ(UserProgram::Run(variable)->output, EnvironmentVariable("PATH"));
  variable.variables["PATH"] = "é";
  EXPECT_EQ(UserProgram::Run(variable)->output, "é");

  const UserProgramExit failed = *UserProgram::Run(Acting({"fail"}));
  EXPECT_EQ(failed.status, 3);
  EXPECT_EQ(failed.Complaint(), "no way");
  EXPECT_THAT(CauseOf(UserProgram::Run({{At("absent")}, At("")})), HasSubstr("cannot start"));
}

TEST_F(PlatformProcesses, AChildAnswersLargeMessagesAndMayCrashOrHang) {
  const auto start = [] {
    return *ChildProcess::Start(OwnExecutable(), {"test", "--act", "answer"});
  };
  Bytes large(5'000'000, '\0');
  std::ranges::generate(large, std::minstd_rand(1));
  const auto child = start();
  EXPECT_TRUE(*child->Exchange({"a", "", large}, 60s) == (ChildMessage{large, "", "a"}));
  EXPECT_THAT(CauseOf(child->Exchange({"crash"}, 60s)), HasSubstr("the builder crashed"));
  EXPECT_EQ(CauseOf(start()->Exchange({"hang"}, 1s)), "the builder took over 1 s");
}

TEST_F(PlatformProcesses, ATimeoutEndsAProgramAndFreesItsLock) {
  const ProgramExit exit = *RunProgram(Acting({"hold", At("lock")}).arguments, At(""), 1s);
  EXPECT_TRUE(exit.timed_out);
  EXPECT_TRUE(Eventually([&] { return !IsHeld(); }));
}

TEST_F(PlatformProcesses, RenamesThatAKillCutShortAreFinished) {
  constexpr int kFiles = 300;
  int cut_short = 0;
  for (int trial = 0; trial < 20 && cut_short == 0; ++trial) {
    for (int i = 0; i < kFiles; ++i) Put("out/" + std::to_string(i), "old");
    Put("out/gone", "old");
    {
      const auto updating =
          *UserProgram::Start(Acting({"update", At("out"), std::to_string(kFiles)}));
      const auto deadline = std::chrono::steady_clock::now() + 60s;
      while (IsFile(At("out/gone"))) ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    }
    cut_short += Get("out/" + std::to_string(kFiles - 1)) != "new" ? 1 : 0;
    ASSERT_TRUE(Eventually([&] { return FolderUpdate::Begin(At("out")).ok(); }));
    ASSERT_EQ(ListTree(At("out"))->size(), kFiles);
    for (int i = 0; i < kFiles; ++i) ASSERT_EQ(Get("out/" + std::to_string(i)), "new");
  }
  EXPECT_GT(cut_short, 0);
}

TEST(PlatformSockets, ADatagramCrossesLoopback) {
  const DatagramSocket one = *DatagramSocket::Open();
  const DatagramSocket other = *DatagramSocket::Open();
  const HostPort address{"127.0.0.1", 47219};
  ASSERT_EQ(CauseOf(one.Bind(address)), "ok");
  EXPECT_FALSE(one.Receive(0ms));
  ASSERT_EQ(CauseOf(other.Send(address, "hello")), "ok");
  EXPECT_EQ(one.Receive(60s)->bytes, "hello");
}

}  // namespace
}  // namespace databuild::testing
