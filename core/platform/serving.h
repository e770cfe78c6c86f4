// What a server needs of the system to notice trouble and to outlive it.
#pragma once
#include <chrono>
#include <cstdint>
#include <string>

#include "core/result.h"

namespace databuild {

/// Whether the socket can be read, or with `or_write` written, before `timeout` has passed.
bool AwaitSocket(int socket, bool or_write, std::chrono::milliseconds timeout);

/// Before it is bound: no other socket may share its port, and a restart need not wait for it.
void KeepPortToItself(int socket);

/// From here on, this thread's write to a pipe that has no reader fails, and does not end the
/// process.
void SurviveBrokenPipes();

struct DiskSpace {
  uint64_t total = 0;
  /// To a user who is not root.
  uint64_t free = 0;
};

/// Of the file system that holds `path`, which must exist.
Result<DiskSpace> SpaceAround(const std::string& path);

}  // namespace databuild
