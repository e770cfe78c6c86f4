#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "core/fields.h"

namespace databuild {

using SettingValue = std::variant<bool, int64_t, double, std::string>;

/// As it would be written in TOML.
std::string ToString(const SettingValue& value);

/// Named values, in name order: an asset's settings, a compiler's options, or a result's facts.
/// A getter yields false, 0 or "" for a name that is absent or of another kind.
struct Settings {
  std::map<std::string, SettingValue, std::less<>> values;

  void Set(std::string name, SettingValue value);
  const SettingValue* Find(std::string_view name) const;
  bool Bool(std::string_view name) const;
  int64_t Int(std::string_view name) const;
  /// Integers too.
  double Number(std::string_view name) const;
  std::string_view String(std::string_view name) const;

  bool operator==(const Settings&) const = default;
  DATABUILD_FIELDS(values)
};

}  // namespace databuild
