// This process and its machine.
#pragma once
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

inline constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

/// Nanoseconds since 1970, on the clock that stamps files.
int64_t WallClock();
inline int64_t WallSeconds() { return WallClock() / kNanosecondsPerSecond; }
uint64_t PhysicalMemory();
/// Those that this process may run on.
uint32_t AvailableCores();
/// A path that starts this same program, even if it has since been replaced on the disk.
std::string OwnExecutable();
/// The folder that this program is installed in.
std::string OwnFolder();
/// Those of `main`, as UTF-8.
std::vector<std::string> ProgramArguments(int count, char** words);
/// Empty when it is not set.
std::string EnvironmentVariable(const char* name);

/// From here on, the first Ctrl-C or SIGTERM only sets Interrupted(); the second ends the process.
void CatchInterrupts();
bool Interrupted();
Diagnostic InterruptedError();

/// While this lives, Interrupted() is also true on this thread when `cancelled` says so. That stops
/// one job, with the processes that it waits for, and no other.
class CancelScope {
 public:
  explicit CancelScope(std::function<bool()> cancelled);
  CancelScope(const CancelScope&) = delete;
  CancelScope& operator=(const CancelScope&) = delete;
  ~CancelScope();

 private:
  std::function<bool()> cancelled_;
  const std::function<bool()>* outer_;
};

/// For a server that finishes its work first: from here on, Ctrl-C and SIGTERM only add to
/// StopRequests().
void CountStopRequests();
int StopRequests();

/// Caps the memory of this process and of each that it starts, and ends it after `time` or when
/// its parent goes away.
void LimitThisProcess(uint64_t memory_bytes, std::chrono::seconds time);

/// The width of standard error when it is a terminal, which then takes escape sequences.
std::optional<int> TerminalWidth();
Status WriteOutput(ByteView bytes);
void WriteError(ByteView bytes);

}  // namespace databuild
