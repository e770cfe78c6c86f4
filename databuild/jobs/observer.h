#pragma once
#include <cstddef>
#include <string_view>

namespace databuild {

/// Hears how a build is going. Advance may be called from any thread.
class BuildObserver {
 public:
  virtual ~BuildObserver() = default;

  /// Another build holds the project's lock.
  virtual void Waiting() {}
  virtual void StartPhase(std::string_view /*verb*/, size_t /*steps*/) {}
  virtual void Advance(std::string_view /*path*/) {}
  virtual void EndPhase() {}
};

}  // namespace databuild
