#pragma once
#include <mutex>

#include "core/json.h"
#include "store/database.h"

namespace databuild::serve {

struct Assertion {
  std::string session;
  std::string code;
  std::string asset;
  std::string message;
  std::string owner;
  std::string committer;
};

/// The content faults that games have reported. Any thread may call any method.
class AssertionLog {
 public:
  explicit AssertionLog(std::string path) : path_(std::move(path)) {}

  /// False when its session has no such code and asset yet.
  Result<bool> CountRepeat(const Assertion& assertion);
  Status Add(const Assertion& assertion);
  /// Newest first. `session` is empty for all.
  Result<Json> List(const std::string& session);

 private:
  Result<Database*> Opened();

  const std::string path_;
  std::mutex mutex_;
  std::unique_ptr<Database> database_;  // Guarded by mutex_.
};

}  // namespace databuild::serve
