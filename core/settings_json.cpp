#include "core/settings_json.h"

namespace databuild {

Json ToJson(const Settings& settings) {
  Json json = Json::Object();
  for (const auto& [name, value] : settings.values)
    json.Add(name, std::visit([](const auto& held) { return Json(held); }, value));
  return json;
}

std::optional<SettingValue> ToSettingValue(const Json& value) {
  if (value.is_bool()) return value.boolean;
  if (value.is_string()) return value.text;
  if (const std::optional<int64_t> whole = value.AsInt()) return *whole;
  if (const std::optional<double> number = value.AsDouble()) return *number;
  return std::nullopt;
}

}  // namespace databuild
