#include "core/rate_limit.h"

#include <fmt/core.h>

namespace databuild {

Status RateLimit::Admit(const std::string& address) {
  const std::lock_guard lock(mutex_);
  const auto second = std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now());
  if (std::exchange(second_, second) != second) counts_.clear();
  if (++counts_[address] <= most_) return {};
  return Error(std::string(kTooManyRequests),
               fmt::format("this address has made over {} requests in a second", most_),
               "slow down, or raise the server's --rate-limit");
}

}  // namespace databuild
