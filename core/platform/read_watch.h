#pragma once
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "core/platform/handle.h"
#include "core/result.h"

namespace databuild {

/// Sees each file that a program, or any that it starts, opens to read. The program waits at each
/// until Answer is called, and its opens fail once this object is gone.
class ReadWatch {
 public:
  /// Watches the process that `start` starts. The error "unwatchable" where the system forbids it.
  static Result<std::unique_ptr<ReadWatch>> Around(const std::function<void()>& start);

  /// Readable while the program waits.
  const Handle& handle() const { return listener_; }
  /// Does nothing unless it waits.
  void Answer();
  /// Files that change from now on are taken to be the program's own.
  void MarkTime();
  /// The real paths of the others that it has read since this was last called.
  std::set<std::string> TakeReads() { return std::exchange(reads_, {}); }

 private:
  ReadWatch() { MarkTime(); }

  Handle listener_;
  [[maybe_unused]] int64_t marked_ = 0;
  std::set<std::string> reads_;
};

}  // namespace databuild
