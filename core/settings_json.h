#pragma once
#include "core/json.h"
#include "core/settings.h"

namespace databuild {

/// An object with a member for each value.
Json ToJson(const Settings& settings);
/// Nullopt for null, an array or an object.
std::optional<SettingValue> ToSettingValue(const Json& value);

}  // namespace databuild
