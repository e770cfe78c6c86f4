#include "core/platform/running_program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "core/platform/file.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kOutputKept = 16384;
constexpr std::chrono::milliseconds kGrace(500);

std::vector<std::string> FixedEnvironment(const std::string& folder, bool persistent) {
  std::vector<std::string> environment = {
      "PATH=" + SearchPath(), "LC_ALL=C.UTF-8", "TZ=UTC",
      "SOURCE_DATE_EPOCH=0",  "HOME=" + folder, "TMPDIR=" + folder};
  if (persistent) environment.emplace_back("DATABUILD_PERSISTENT=1");
  // So that `databuild compare` fills a wrapped tool's memory too.
  for (const std::string name : {"MALLOC_PERTURB_", "GLIBC_TUNABLES"}) {
    if (const std::string value = EnvironmentVariable(name.c_str()); !value.empty())
      environment.push_back(fmt::format("{}={}", name, value));
  }
  return environment;
}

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
  int output[2];
  if (pipe2(output, O_CLOEXEC) != 0) return IoError("start", arguments[0]);
  program->output_ = output[0];
  // A socket, as a write to a closed pipe is a signal.
  int input[2] = {-1, -1};
  Status started;
  if (options.persistent && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input) != 0)
    started = IoError("start", arguments[0]);
  program->input_ = input[0];
  const Process::Launch launch{arguments[0],
                               arguments,
                               FixedEnvironment(folder, options.persistent),
                               folder,
                               {input[1], output[1], output[1]}};
  const auto start = [&] {
    Result<std::unique_ptr<Process>> process = Process::Start(launch);
    if (!process.ok()) started = process.error();
    if (process.ok()) program->process_ = *std::move(process);
  };
  if (started.ok() && options.watched) {
    Result<std::unique_ptr<ReadWatch>> watch = ReadWatch::Around(start);
    if (!watch.ok()) started = watch.error();
    if (watch.ok()) program->watch_ = *std::move(watch);
  } else if (started.ok()) {
    start();
  }
  close(output[1]);
  if (input[1] >= 0) close(input[1]);
  DB_TRY(started);
  return program;
}

RunningProgram::~RunningProgram() {
  if (input_ >= 0) close(input_);
  if (output_ >= 0) close(output_);
}

void RunningProgram::Listen(int milliseconds, Bytes& output) {
  std::array<pollfd, 2> waiting = {
      pollfd{output_ended_ ? -1 : output_, POLLIN, 0},
      pollfd{watch_ != nullptr ? watch_->descriptor() : -1, POLLIN, 0}};
  // With its output closed, it is about to exit.
  if (output_ended_) usleep(200);
  if (poll(waiting.data(), waiting.size(), output_ended_ ? 0 : milliseconds) <= 0) return;
  if ((waiting[1].revents & POLLIN) != 0) watch_->Answer();
  if (waiting[0].revents == 0) return;
  char buffer[65536];
  const ssize_t count = read(output_, buffer, sizeof buffer);
  output_ended_ = count == 0;
  output.erase(0, output.size() - std::min(output.size(), kOutputKept));
  if (count > 0) output.append(buffer, static_cast<size_t>(count));
}

Result<ProgramExit> RunningProgram::Ask(ByteView request, const std::string& done,
                                        std::chrono::seconds timeout) {
  if (watch_ != nullptr) watch_->MarkTime();
  // A program that does not take it has exited or hangs, which the wait finds.
  send(input_, request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  return Await(done, timeout);
}

Result<ProgramExit> RunningProgram::Await(const std::string& done, std::chrono::seconds timeout) {
  ProgramExit exit;
  std::optional<std::string> reply;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (bool last = false; !last && !reply;) {
    exit.timed_out = std::chrono::steady_clock::now() >= deadline;
    last = HasExited() || Interrupted() || exit.timed_out;
    Listen(last ? 0 : 20, exit.output);
    reply = TakeReply(exit.output, done);
  }
  if (watch_ != nullptr) reads_ = watch_->TakeReads();
  if (reply == "0") return ProgramExit{.succeeded = true, .output = std::move(exit.output)};
  watch_.reset();
  const int status = process_->Stop(kGrace);
  if (Interrupted()) return InterruptedError();
  exit.succeeded = status == 0 && done.empty();
  exit.timed_out &= !exit.succeeded && !reply;
  exit.how = reply                          ? "answered with status " + Printable(*reply)
             : exit.timed_out               ? fmt::format("took over {} s", timeout.count())
             : status == 0 && !done.empty() ? "exited without an answer"
                                            : DescribeExit(status);
  return exit;
}

}  // namespace databuild
