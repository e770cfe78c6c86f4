// This process and its machine.
#pragma once
#include <cstdint>
#include <optional>
#include <string>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// Nanoseconds since 1970, on the clock that stamps files.
int64_t WallClock();
uint64_t PhysicalMemory();
/// A path that starts this same program, even if it has since been replaced on the disk.
std::string OwnExecutable();

/// From here on, the first Ctrl-C or SIGTERM only sets Interrupted(); the second ends the process.
void CatchInterrupts();
bool Interrupted();
Diagnostic InterruptedError();

/// The width of standard error when it is a terminal.
std::optional<int> TerminalWidth();
Status WriteOutput(ByteView bytes);
void WriteError(ByteView bytes);

}  // namespace databuild
