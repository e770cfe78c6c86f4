#include "core/platform/user_program.h"

#include <fmt/core.h>
#include <array>
#include <thread>
#include <utility>

#include "core/platform/native.h"
#include "core/platform/program.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kErrorsKept = 2000;

std::vector<std::string> EnvironmentOf(const UserCommand& command) {
  auto changes = command.variables;
  // Perforce believes this, and not the system.
  changes.emplace("PWD", command.folder);
  std::vector<std::string> environment =
      command.inherits_environment ? native::OwnEnvironment() : FixedEnvironment(command.folder);
  for (const auto& change : changes) {
    std::erase_if(environment, [&](std::string_view variable) {
      return native::IsSameVariable(variable.substr(0, variable.find('=')), change.first);
    });
    if (change.second) environment.push_back(change.first + "=" + *change.second);
  }
  return environment;
}

}  // namespace

std::string UserProgramExit::Complaint() const {
  std::vector<std::string> lines;
  for (const std::string_view line : Split(errors, '\n')) {
    if (!Trim(line).empty()) lines.push_back(Printable(Trim(line)));
  }
  return lines.empty() || timed_out ? "it " + how : Join(lines, " ");
}

Result<std::unique_ptr<UserProgram>> UserProgram::Start(const UserCommand& command) {
  // A file, which never fills.
  DB_ASSIGN(File errors, native::NamelessFile());
  std::unique_ptr<UserProgram> program(new UserProgram(command.patience, std::move(errors)));
  Handle input;
  Handle output;
  std::optional<File> whole_input;
  if (command.input.empty()) {
    DB_ASSIGN(program->input_, Pipe::Open(Pipe::Way::kToChild, input));
  } else {
    DB_ASSIGN(whole_input, native::NamelessFile(command.input));
  }
  DB_ASSIGN(program->output_, Pipe::Open(Pipe::Way::kFromChild, output));
  DB_ASSIGN(program->process_,
            Process::Start({.program = command.arguments[0],
                            .arguments = command.arguments,
                            .environment = EnvironmentOf(command),
                            .folder = command.folder,
                            .streams = {whole_input ? &whole_input->handle() : &input, &output,
                                        &program->errors_.handle()},
                            .keeps_terminal = false}));
  return program;
}

Result<UserProgramExit> UserProgram::Run(const UserCommand& command) {
  DB_ASSIGN(const auto program, Start(command));
  return program->Finish();
}

void UserProgram::Write(ByteView request) const {
  input_.Write(request, [] { return false; });
}

// A daemon that it leaves may keep its output open, and it may close that long before it exits.
bool UserProgram::ReadMore() {
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  while (!timed_out_ && !Interrupted()) {
    const bool exited = process_->HasExited();
    std::array<char, 65536> buffer;
    const auto count = output_.Read(buffer, std::chrono::milliseconds(exited ? 0 : 20));
    if (count.value_or(0) > 0) {
      unread_.append(buffer.data(), *count);
      return true;
    }
    if (!count && !exited) std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (exited) break;
    timed_out_ = std::chrono::steady_clock::now() >= deadline;
  }
  return false;
}

std::optional<Bytes> UserProgram::Read(size_t size) {
  while (unread_.size() < size) {
    if (!ReadMore()) return std::nullopt;
  }
  Bytes taken = unread_.substr(0, size);
  unread_.erase(0, size);
  return taken;
}

Result<UserProgramExit> UserProgram::Finish() {
  input_ = {};
  while (ReadMore()) {
  }
  const ProcessExit ended = process_->Stop(std::chrono::milliseconds(500));
  if (Interrupted()) return InterruptedError();
  UserProgramExit exit{
      .timed_out = timed_out_,
      .how = timed_out_ ? fmt::format("was silent for {} s", patience_.count()) : ended.how,
      .output = std::exchange(unread_, {})};
  if (!timed_out_) exit.status = ended.status;
  DB_ASSIGN(exit.errors, errors_.ReadAt(0, kErrorsKept));
  return exit;
}

}  // namespace databuild
