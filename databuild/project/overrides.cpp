#include "databuild/project/overrides.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

std::string OneOf(const std::vector<std::string>& choices) {
  return fmt::format("one of \"{}\"", Join(choices, "\", \""));
}

Result<SettingValue> ReadValue(const SettingSpec& spec, const std::string& name,
                               const Json& value) {
  if (std::holds_alternative<bool>(spec.default_value)) {
    if (value.is_bool()) return SettingValue(value.boolean);
    return WrongKind(name, value, "true or false");
  }
  if (std::holds_alternative<std::string>(spec.default_value)) {
    if (value.is_string() &&
        (spec.choices.empty() || std::ranges::count(spec.choices, value.text) > 0)) {
      return SettingValue(value.text);
    }
    return WrongKind(name, value, spec.choices.empty() ? "a string" : OneOf(spec.choices));
  }
  const bool whole = std::holds_alternative<int64_t>(spec.default_value);
  const std::optional<double> number = value.AsDouble();
  if (!number || *number < spec.min || *number > spec.max || (whole && !value.AsInt())) {
    return WrongKind(
        name, value,
        fmt::format("a {}number from {} to {}", whole ? "whole " : "", spec.min, spec.max));
  }
  return whole ? SettingValue(*value.AsInt()) : SettingValue(*number);
}

class OverridesReader {
 public:
  OverridesReader(const std::string& path, const Project& project, const BuilderRegistry& builders)
      : path_(path), project_(project), builders_(builders) {}

  Overrides Read(const Json& table) {
    for (const JsonMember& member : table.members) {
      if (member.key == "match" && path_ == kProjectFile) continue;
      Report(ReadMember(member), 0);
    }
    for (SlotRequirement& rule : overrides_.requirements)
      rule.requirement.owner = overrides_.owner.value_or("");
    return std::move(overrides_);
  }

 private:
  void Report(const Status& status, TypeId type) {
    if (!status.ok()) overrides_.problems.push_back({status.error().In(path_), type});
  }

  Status ReadMember(const JsonMember& member) {
    const Json& value = member.value;
    if (member.key == "type") {
      overrides_.type = value.is_string() ? builders_.Find(value.text) : nullptr;
      if (overrides_.type == nullptr) return WrongKind("type", value, OneOf(builders_.Names()));
    } else if (member.key == "stage") {
      overrides_.stage = ParseEnvironment(value.text);
      if (!overrides_.stage) {
        return WrongKind("stage", value,
                         OneOf({kEnvironmentNames.begin(), kEnvironmentNames.end()}));
      }
    } else if (member.key == "exclude_regions") {
      return ReadRegions(member);
    } else if (member.key == "owner") {
      if (!value.is_string()) return WrongKind("owner", value, "a string");
      overrides_.owner = value.text;
    } else if (member.key == "require" || member.key == "expect") {
      return ReadRequirements(member);
    } else if (const Builder* builder = builders_.Find(member.key); builder != nullptr) {
      if (!value.is_object()) return WrongKind(member.key, value, member.key + ".SETTING = VALUE");
      for (const JsonMember& setting : value.members) {
        Report(ReadSetting(builder->info(), setting), builder->info().type_id);
      }
    } else {
      const bool dotted = value.members.size() == 1;
      return Unknown(dotted ? member.key + "." + value.members[0].key : member.key, member.at,
                     nullptr);
    }
    return {};
  }

  Status ReadRegions(const JsonMember& member) {
    DB_ASSIGN(const std::vector<Json> names, StringsOf(member.key, member.value));
    overrides_.excluded_regions = 0;
    for (const Json& name : names) {
      const Axis::Value* region = project_.regions().Find(name.text);
      if (region == nullptr) return WrongKind(member.key, name, OneOf(project_.regions().Names()));
      *overrides_.excluded_regions |= 1U << region->number;
    }
    return {};
  }

  Status ReadRequirements(const JsonMember& member) {
    DB_ASSIGN(const std::vector<Json> lines, StringsOf(member.key, member.value));
    for (const Json& line : lines) {
      const std::string_view text = line.text;
      const size_t colon = text.substr(0, text.find_first_of("=!<>")).find(':');
      Result<Requirement> parsed = Requirement::Parse(text.substr(colon + 1));
      if (!parsed.ok()) return parsed.error().At(line.at);
      if (member.key == "expect") parsed->severity = Severity::kWarning;
      overrides_.requirements.push_back(
          {std::string(Trim(text.substr(0, colon == std::string_view::npos ? 0 : colon))),
           *parsed});
    }
    return {};
  }

  Status ReadSetting(const BuilderInfo& info, const JsonMember& setting) {
    const std::string name = AsciiLower(info.type) + "." + setting.key;
    const auto spec = std::ranges::find(info.settings, setting.key, &SettingSpec::name);
    if (spec == info.settings.end()) return Unknown(name, setting.at, &info);
    DB_ASSIGN(SettingValue value, ReadValue(*spec, name, setting.value));
    overrides_.settings[info.type_id].Set(setting.key, std::move(value));
    return {};
  }

  Diagnostic Unknown(const std::string& name, Position at, const BuilderInfo* only) const {
    std::vector<std::string> known;
    if (only == nullptr) known = {"type", "stage", "exclude_regions", "owner", "require", "expect"};
    std::string wanted = name;
    for (const Builder* builder : builders_.All()) {
      if (only != nullptr && only != &builder->info()) continue;
      for (const SettingSpec& spec : builder->info().settings) {
        known.push_back(AsciiLower(builder->info().type) + "." + spec.name);
        if (spec.name == name) wanted = known.back();
      }
    }
    return Error(codes::kUnknownSetting, fmt::format("unknown setting '{}'", name),
                 SuggestName(wanted, known), at);
  }

  const std::string& path_;
  const Project& project_;
  const BuilderRegistry& builders_;
  Overrides overrides_;
};

}  // namespace

Overrides ReadOverrides(const Json& table, const std::string& path, const Project& project,
                        const BuilderRegistry& builders) {
  return OverridesReader(path, project, builders).Read(table);
}

}  // namespace databuild
