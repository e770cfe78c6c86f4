#include <cstdio>
#include <cstdlib>

#include "core/platform/child_process.h"
#include "core/platform/folder_update.h"
#include "core/platform/lock_file.h"
#include "core/platform/system.h"
#include "core/platform/user_program.h"
#include "core/text.h"
#include "tests/platform/scratch.h"

namespace databuild::testing {
namespace {

[[noreturn]] void Hang() {
  while (true) std::this_thread::sleep_for(1s);
}

ChildMessage Answer(ChildMessage message) {
  if (message[0] == "crash") *static_cast<volatile int*>(nullptr) = 0;  // NOLINT
  if (message[0] == "hang") Hang();
  std::ranges::reverse(message);
  return message;
}

// What the tests have this program do as their child.
int Act(const std::string& part, const std::vector<std::string>& words) {
  if (part == "echo") return WriteOutput(Join(words, "|")).ok() ? 0 : 1;
  if (part == "variable") return WriteOutput(EnvironmentVariable(words[0].c_str())).ok() ? 0 : 1;
  if (part == "fail") {
    WriteError("no way\n");
    return 3;
  }
  if (part == "copy") {
    for (int c = 0; (c = std::getchar()) != EOF;)
      static_cast<void>(WriteOutput(std::string(1, static_cast<char>(c))));
  }
  if (part == "answer") ServeParent(Answer);
  if (part == "hold") {
    const Result<File> lock = WaitForLock(words[0], {});
    static_cast<void>(WriteOutput("held"));
    Hang();
  }
  if (part == "start") {
    const auto child = Process::Start({OwnExecutable(), {"test", "--act", "hold", words[0]}});
    Hang();
  }
  if (part == "update") {
    const auto update = *FolderUpdate::Begin(words[0]);
    for (int i = 0; i < std::stoi(words[1]); ++i)
      static_cast<void>(WriteFile(*update->Stage(std::to_string(i)), "new", Durability::kLazy));
    update->Remove("gone");
    return update->Commit(FolderUpdate::Method::kRenames).ok() ? 0 : 1;
  }
  return 0;
}

}  // namespace
}  // namespace databuild::testing

int main(int argc, char** argv) {
  const std::vector<std::string> words = databuild::ProgramArguments(argc, argv);
  if (words.size() > 2 && words[1] == "--act")
    return databuild::testing::Act(words[2], {words.begin() + 3, words.end()});
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
