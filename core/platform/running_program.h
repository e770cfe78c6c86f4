#pragma once
#include <set>

#include "core/platform/pipe.h"
#include "core/platform/process.h"
#include "core/platform/program.h"
#include "core/platform/read_watch.h"

namespace databuild {

/// Someone else's program, as RunProgram runs it. It and all that it started are killed with this
/// object, when it exits, at a timeout, and on Ctrl-C. For one thread at a time.
class RunningProgram {
 public:
  struct Options {
    /// It takes requests through Ask, and has DATABUILD_PERSISTENT=1.
    bool persistent = false;
    /// See TakeReads.
    bool watched = false;
  };

  static Result<std::unique_ptr<RunningProgram>> Start(const std::vector<std::string>& arguments,
                                                       const std::string& folder, Options options);

  Result<ProgramExit> Wait(std::chrono::seconds timeout) { return Await("", timeout); }
  /// Writes `request` to its standard input, and waits for it to print `done`, a space, a status
  /// and a newline. Unless that succeeds, the program has been stopped.
  Result<ProgramExit> Ask(ByteView request, const std::string& done, std::chrono::seconds timeout);
  bool HasExited() const { return process_->HasExited(); }
  /// As ReadWatch::TakeReads, up to the end of the last wait.
  std::set<std::string> TakeReads() { return std::exchange(reads_, {}); }

 private:
  RunningProgram() = default;
  Result<ProgramExit> Await(const std::string& done, std::chrono::seconds timeout);
  void Listen(std::chrono::milliseconds timeout, Bytes& output);

  /// Ours, of its standard input and of both its other streams.
  Pipe input_;
  Pipe output_;
  std::unique_ptr<Process> process_;
  std::unique_ptr<ReadWatch> watch_;
  std::set<std::string> reads_;
};

}  // namespace databuild
