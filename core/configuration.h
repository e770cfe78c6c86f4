#pragma once
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/guid.h"

namespace databuild {

/// In the order that an asset passes through them. An asset's stage is the last that it may enter.
enum class Environment : uint8_t { kDevelopment, kFuture, kShipping };

inline constexpr std::array<std::string_view, 3> kEnvironmentNames = {"development", "future",
                                                                      "shipping"};

inline std::string_view EnvironmentName(Environment environment) {
  return kEnvironmentNames.at(static_cast<size_t>(environment));
}

inline std::optional<Environment> ParseEnvironment(std::string_view name) {
  for (size_t i = 0; i < kEnvironmentNames.size(); ++i) {
    if (kEnvironmentNames[i] == name) return static_cast<Environment>(i);
  }
  return std::nullopt;
}

/// How content is compiled: one `[targets.NAME]` table.
struct Target {
  std::string name;
  std::string texture = "bc";
  std::vector<std::string> platforms;
  /// Whether `scope server` fields are kept. When not set, they are in development alone.
  std::optional<bool> server;
};

/// What one manifest is for.
struct Configuration {
  /// `target.environment.platform.region.locale`
  std::string name;
  Target target;
  Environment environment = Environment::kDevelopment;
  Audience audience;
};

}  // namespace databuild
