#pragma once
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "core/result.h"

namespace databuild {

/// Sees each file that a program, or any that it starts, opens to read. The program waits at each
/// until Answer is called.
class ReadWatch {
 public:
  /// Watches the process that `start` starts. The error "unwatchable" where the system forbids it.
  static Result<std::unique_ptr<ReadWatch>> Around(const std::function<void()>& start);
  ReadWatch(const ReadWatch&) = delete;
  ReadWatch& operator=(const ReadWatch&) = delete;
  /// From here on the program's opens fail.
  ~ReadWatch();

  /// Readable while the program waits.
  int descriptor() const { return listener_; }
  void Answer();
  /// Files that change from now on are taken to be the program's own.
  void MarkTime();
  /// The real paths of the others that it has read since this was last called.
  std::set<std::string> TakeReads() { return std::exchange(reads_, {}); }

 private:
  ReadWatch() { MarkTime(); }

  int listener_ = -1;
  int64_t marked_ = 0;
  std::set<std::string> reads_;
};

}  // namespace databuild
