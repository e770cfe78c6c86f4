#pragma once
#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "core/result.h"

namespace databuild {

/// From one address.
inline constexpr size_t kMostRequestsPerSecond = 50'000;
inline constexpr std::string_view kTooManyRequests = codes::kTooManyRequests;

/// Counts each address's requests in the present second. Any thread may call it.
class RateLimit {
 public:
  explicit RateLimit(size_t most_per_second) : most_(most_per_second) {}

  /// Counts one, and gives the error kTooManyRequests past the limit.
  Status Admit(const std::string& address);

 private:
  const size_t most_;
  std::mutex mutex_;  // Guards all below.
  std::chrono::steady_clock::time_point second_;
  std::map<std::string, size_t> counts_;
};

}  // namespace databuild
