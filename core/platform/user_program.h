// The tools of the user's own set-up, such as git. Unlike a builder's tool, each has this process's
// environment. None has a terminal, so one that would ask for a password fails instead of waiting.
#pragma once
#include <chrono>
#include <map>
#include <optional>

#include "core/bytes.h"
#include "core/platform/file.h"
#include "core/platform/pipe.h"
#include "core/platform/process.h"

namespace databuild {

struct UserCommand {
  /// The first is a path.
  std::vector<std::string> arguments;
  std::string folder;
  /// Changes to the environment. Nullopt takes a variable out.
  std::map<std::string, std::optional<std::string>> variables;
  /// All of its input, as a file that it may also open as /dev/stdin. Empty for none, or for Write.
  Bytes input;
  /// How long it may say nothing.
  std::chrono::seconds patience{60};
  /// False to start from the fixed environment of a builder's tool.
  bool inherits_environment = true;
};

struct UserProgramExit {
  /// Nullopt when it crashed, or was stopped.
  std::optional<int> status;
  bool timed_out = false;
  /// "exited with status 3".
  std::string how;
  /// What had not been read.
  Bytes output;
  /// The start of its standard error.
  Bytes errors;

  bool succeeded() const { return status == 0; }
  /// Its own words on one line, or else `how`.
  std::string Complaint() const;
};

/// It and all that it started are killed with this object. For one thread at a time.
class UserProgram {
 public:
  static Result<std::unique_ptr<UserProgram>> Start(const UserCommand& command);
  static Result<UserProgramExit> Run(const UserCommand& command);

  /// For a request that is small enough never to wait. A failure is left for Read to find.
  void Write(ByteView request) const;
  /// Nullopt once it has ended, or has outlasted its patience, and on Ctrl-C.
  std::optional<Bytes> Read(size_t size);
  /// Ends its input, and waits for it.
  Result<UserProgramExit> Finish();

 private:
  UserProgram(std::chrono::seconds patience, File errors)
      : patience_(patience), errors_(std::move(errors)) {}
  bool ReadMore();

  const std::chrono::seconds patience_;
  /// Ours, of its standard input, output and error.
  Pipe input_;
  Pipe output_;
  File errors_;
  std::unique_ptr<Process> process_;
  Bytes unread_;
  bool timed_out_ = false;
};

}  // namespace databuild
