#include "core/platform/running_program.h"

#include <fmt/core.h>
#include <array>
#include <thread>

#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kOutputKept = 16384;
constexpr std::chrono::milliseconds kGrace(500);

// Takes a whole reply off the end of `output`, and gives its status.
std::optional<std::string> TakeReply(Bytes& output, const std::string& done) {
  const size_t start = done.empty() ? Bytes::npos : output.find(done + " ");
  const size_t end = output.find('\n', start);
  if (end == Bytes::npos) return std::nullopt;
  std::string status(Trim(ByteView(output).substr(0, end).substr(start + done.size())));
  output.resize(start);
  return status;
}

}  // namespace

Result<std::unique_ptr<RunningProgram>> RunningProgram::Start(
    const std::vector<std::string>& arguments, const std::string& folder, Options options) {
  std::unique_ptr<RunningProgram> program(new RunningProgram());
  Handle input;
  Handle output;
  DB_ASSIGN(program->output_, Pipe::Open(Pipe::Way::kFromChild, output));
  if (options.persistent) {
    DB_ASSIGN(program->input_, Pipe::Open(Pipe::Way::kToChild, input));
  }
  std::vector<std::string> environment = FixedEnvironment(folder);
  if (options.persistent) environment.emplace_back("DATABUILD_PERSISTENT=1");
  const Process::Launch launch{arguments[0],
                               arguments,
                               std::move(environment),
                               folder,
                               {options.persistent ? &input : nullptr, &output, &output}};
  Status started;
  const auto start = [&] {
    Result<std::unique_ptr<Process>> process = Process::Start(launch);
    if (!process.ok()) started = process.error();
    if (process.ok()) program->process_ = *std::move(process);
  };
  if (options.watched) {
    DB_ASSIGN(program->watch_, ReadWatch::Around(start));
  } else {
    start();
  }
  DB_TRY(started);
  return program;
}

void RunningProgram::Listen(std::chrono::milliseconds timeout, Bytes& output) {
  std::array<char, 65536> buffer;
  const std::optional<size_t> count =
      output_.Read(buffer, timeout, watch_ != nullptr ? &watch_->handle() : nullptr);
  // With its output closed, it is about to exit.
  if (!count) std::this_thread::sleep_for(std::chrono::microseconds(200));
  if (watch_ != nullptr) watch_->Answer();
  if (count.value_or(0) == 0) return;
  output.erase(0, output.size() - std::min(output.size(), kOutputKept));
  output.append(buffer.data(), *count);
}

Result<ProgramExit> RunningProgram::Ask(ByteView request, const std::string& done,
                                        std::chrono::seconds timeout) {
  if (watch_ != nullptr) watch_->MarkTime();
  // A program that does not take it has exited or hangs, which the wait finds.
  input_.Write(request, [] { return false; });
  return Await(done, timeout);
}

Result<ProgramExit> RunningProgram::Await(const std::string& done, std::chrono::seconds timeout) {
  ProgramExit exit;
  std::optional<std::string> reply;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (bool last = false; !last && !reply;) {
    exit.timed_out = std::chrono::steady_clock::now() >= deadline;
    last = HasExited() || Interrupted() || exit.timed_out;
    Listen(std::chrono::milliseconds(last ? 0 : 20), exit.output);
    reply = TakeReply(exit.output, done);
  }
  if (watch_ != nullptr) reads_ = watch_->TakeReads();
  if (reply == "0") return ProgramExit{.succeeded = true, .output = std::move(exit.output)};
  watch_.reset();
  const ProcessExit ended = process_->Stop(kGrace);
  if (Interrupted()) return InterruptedError();
  exit.succeeded = ended.status == 0 && done.empty();
  exit.timed_out &= !exit.succeeded && !reply;
  exit.how = reply                                ? "answered with status " + Printable(*reply)
             : exit.timed_out                     ? fmt::format("took over {} s", timeout.count())
             : ended.status == 0 && !done.empty() ? "exited without an answer"
                                                  : ended.how;
  return exit;
}

}  // namespace databuild
