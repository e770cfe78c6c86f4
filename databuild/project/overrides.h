#pragma once
#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "builders/registry.h"
#include "databuild/project/project.h"

namespace databuild {

/// Names of targets. Empty for all of them.
using TargetNames = std::vector<std::string>;

inline bool Covers(const TargetNames& targets, std::string_view target) {
  return targets.empty() || std::ranges::count(targets, target) > 0;
}

/// A rule's requirement on the asset itself, or on what it holds in a slot ("*" for any).
struct SlotRequirement {
  std::string slot;
  Requirement requirement;
  TargetNames targets;

  bool operator==(const SlotRequirement&) const = default;
  DATABUILD_FIELDS(slot, requirement, targets)
};

/// What one rule, or one table of a sidecar, sets.
struct Overrides {
  /// A mistake in the rule or sidecar. It fails the assets that it would have applied to.
  struct Problem {
    Diagnostic diagnostic;
    /// 0 when it concerns every type.
    TypeId type = 0;
  };

  /// The file that it is in.
  std::string path;
  /// Tells a rule from the others, by its patterns. 0 in a sidecar.
  uint64_t rule = 0;
  TargetNames targets;
  const Builder* type = nullptr;
  std::optional<Environment> stage;
  /// A bit for each region's number.
  std::optional<uint32_t> excluded_regions;
  std::optional<std::string> owner;
  std::vector<SlotRequirement> requirements;
  std::map<TypeId, Settings> settings;
  std::map<std::pair<TypeId, std::string>, Position> positions;
  std::optional<std::vector<std::string>> references;
  std::optional<std::string> reference_pattern;
  /// Codes of warnings.
  std::vector<std::string> waived;
  std::vector<Problem> problems;
};

/// Its `match` is the caller's to read.
Overrides ReadRule(const Json& table, const Project& project, const BuilderRegistry& builders);
/// What the sidecar of the file at `path` sets for all targets, and then for single ones.
std::list<Overrides> ReadSidecar(const std::string& path, ByteView text, const Project& project,
                                 const BuilderRegistry& builders);

}  // namespace databuild
