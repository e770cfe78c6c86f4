#include "core/settings.h"

#include <fmt/core.h>

namespace databuild {

std::string ToString(const SettingValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("\"{}\"", *text);
  return std::visit([](const auto& plain) { return fmt::format("{}", plain); }, value);
}

void Settings::Set(std::string name, SettingValue value) {
  values.insert_or_assign(std::move(name), std::move(value));
}

const SettingValue* Settings::Find(std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? nullptr : &found->second;
}

bool Settings::Bool(std::string_view name) const {
  const auto* value = std::get_if<bool>(Find(name));
  return value != nullptr && *value;
}

int64_t Settings::Int(std::string_view name) const {
  const auto* value = std::get_if<int64_t>(Find(name));
  return value != nullptr ? *value : 0;
}

double Settings::Number(std::string_view name) const {
  const auto* value = std::get_if<double>(Find(name));
  return value != nullptr ? *value : static_cast<double>(Int(name));
}

std::string_view Settings::String(std::string_view name) const {
  const auto* value = std::get_if<std::string>(Find(name));
  return value != nullptr ? std::string_view(*value) : std::string_view();
}

}  // namespace databuild
