#pragma once
#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/platform/handle.h"
#include "core/result.h"

namespace databuild {

struct ProcessExit {
  /// Nullopt when it crashed, or was stopped.
  std::optional<int> status;
  /// "exited with status 3", "crashed (SIGSEGV)".
  std::string how;
};

/// A process in a group or a job of its own, so that Ctrl-C reaches its parent alone. Every program
/// is started here. It and all that it started are killed with this object.
class Process {
 public:
  struct Launch {
    std::string program;
    /// The first is the name that it sees as its own.
    std::vector<std::string> arguments;
    /// NAME=VALUE. Nullopt for this process's.
    std::optional<std::vector<std::string>> environment;
    /// Empty for the current one.
    std::string folder;
    /// Its standard input, output and error. Null for none.
    std::array<const Handle*, 3> streams{};
    /// False to have it fail where it would ask a question, which would otherwise stop it for good.
    bool keeps_terminal = true;
  };

  static Result<std::unique_ptr<Process>> Start(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  bool HasExited() const;
  /// Asks first, where the system can, and waits up to `grace`.
  ProcessExit Stop(std::chrono::milliseconds grace);

 private:
  struct State;
  explicit Process(std::unique_ptr<State> state);

  /// Null once it is stopped.
  std::unique_ptr<State> state_;
  ProcessExit exit_;
};

}  // namespace databuild
