#pragma once
#include <optional>
#include <string>

#include "core/result.h"
#include "core/settings.h"

namespace databuild {

/// A budget or requirement on a compiled asset's facts, such as `width <= 128`. It is checked when
/// linking, so the asset that it is about is in no key.
struct Requirement {
  std::string fact;
  /// One of == != < <= > >=.
  std::string comparison;
  SettingValue value;
  Severity severity = Severity::kError;
  std::string owner;

  /// Reads "FACT OP VALUE", where VALUE is a number, a size such as 64KiB, true, false or a word.
  static Result<Requirement> Parse(std::string_view text);

  bool IsMetBy(const SettingValue& actual) const;
  std::string ToString() const;

  bool operator==(const Requirement&) const = default;
  DATABUILD_FIELDS(fact, comparison, value, severity, owner)
};

/// A whole number of bytes, with an optional unit: B, kB, MB, GB, KiB, MiB or GiB.
std::optional<int64_t> ParseSize(std::string_view text);

}  // namespace databuild
