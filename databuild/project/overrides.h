#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "builders/registry.h"
#include "databuild/project/project.h"

namespace databuild {

/// A rule's requirement on the asset itself, or on what it holds in a slot ("*" for any).
struct SlotRequirement {
  std::string slot;
  Requirement requirement;

  bool operator==(const SlotRequirement&) const = default;
  DATABUILD_FIELDS(slot, requirement)
};

/// What one rule or one sidecar sets.
struct Overrides {
  /// A mistake in the rule or sidecar. It fails the assets that it would have applied to.
  struct Problem {
    Diagnostic diagnostic;
    /// 0 when it concerns every type.
    TypeId type = 0;
  };

  const Builder* type = nullptr;
  std::optional<Environment> stage;
  /// A bit for each region's number.
  std::optional<uint32_t> excluded_regions;
  std::optional<std::string> owner;
  std::vector<SlotRequirement> requirements;
  std::map<TypeId, Settings> settings;
  std::vector<Problem> problems;
};

/// `path` is the file that holds `table`. In a rule, `match` is the caller's to read.
Overrides ReadOverrides(const Json& table, const std::string& path, const Project& project,
                        const BuilderRegistry& builders);

}  // namespace databuild
