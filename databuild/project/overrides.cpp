#include "databuild/project/overrides.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/raw/raw_builder.h"
#include "core/text.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

// What a file is, and whether it ships, is the same for every target.
const std::vector<std::string> kCommonKeys = {"type",  "stage",      "exclude_regions",
                                              "owner", "references", "reference_pattern"};
const std::vector<std::string> kTargetKeys = {"require", "expect", "waive"};

constexpr std::string_view kGateCodes[] = {
    codes::kLeakKey,      codes::kLeakReach,      codes::kLeakWord,
    codes::kUnscannable,  codes::kUnguarded,      codes::kSecretsUnknown,
    codes::kGuardIgnored, codes::kSidecarIgnored, codes::kNotAudited};

std::string OneOf(const std::vector<std::string>& choices) {
  return fmt::format("one of \"{}\"", Join(choices, "\", \""));
}

// A builder is given a list as its JSON.
Result<SettingValue> ReadNumbers(const SettingSpec& spec, const std::string& name,
                                 const Json& value) {
  Json numbers = Json::Array();
  for (const Json& item : value.items) {
    const std::optional<double> number = item.AsDouble();
    if (number && *number >= spec.min && *number <= spec.max) numbers.Push(*number);
  }
  if (value.is_array() && numbers.items.size() == value.items.size())
    return SettingValue(WriteJson(numbers));
  return WrongKind(name, value, fmt::format("a list of numbers from {} to {}", spec.min, spec.max));
}

Result<SettingValue> ReadValue(const SettingSpec& spec, const std::string& name,
                               const Json& value) {
  if (std::holds_alternative<bool>(spec.default_value)) {
    if (value.is_bool()) return SettingValue(value.boolean);
    return WrongKind(name, value, "true or false");
  }
  // A command's settings have no bounds, and may be any string.
  if (spec.default_value == SettingValue("[]") && spec.max != SettingSpec().max)
    return ReadNumbers(spec, name, value);
  if (std::holds_alternative<std::string>(spec.default_value)) {
    // For a switch whose default depends on the target.
    if (value.is_bool() && std::ranges::count(spec.choices, WriteJson(value)) > 0)
      return SettingValue(WriteJson(value));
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
      : project_(project), builders_(builders), overrides_{.path = path} {}

  void LimitTo(const Json& names) { Report(ReadTargets(names), 0); }

  Overrides Read(const Json& table, const std::vector<std::string>& read_elsewhere) {
    for (const JsonMember& member : table.members) {
      if (std::ranges::count(read_elsewhere, member.key) == 0) Report(ReadMember(member), 0);
    }
    for (SlotRequirement& rule : overrides_.requirements)
      rule.requirement.owner = overrides_.owner.value_or("");
    return std::move(overrides_);
  }

 private:
  void Report(const Status& status, TypeId type) {
    if (!status.ok()) overrides_.problems.push_back({status.error().In(overrides_.path), type});
  }

  Status ReadTargets(const Json& value) {
    DB_ASSIGN(const std::vector<Json> names, StringsOf("targets", value));
    std::vector<std::string> known;
    for (const Target& target : project_.targets) known.push_back(target.name);
    if (names.empty()) return WrongKind("targets", value, OneOf(known));
    for (const Json& name : names) {
      if (std::ranges::count(known, name.text) == 0) {
        return Error(codes::kBadSetting, fmt::format("there is no target '{}'", name.text),
                     SuggestName(name.text, known), name.at);
      }
      overrides_.targets.push_back(name.text);
    }
    return {};
  }

  Status RefuseForOneTarget(const std::string& name, Position at) const {
    if (overrides_.targets.empty()) return {};
    return Error(codes::kBadSetting, fmt::format("'{}' is the same for every target", name),
                 "set it where no target is named, or give the file a platform's tag", at);
  }

  Status ReadMember(const JsonMember& member) {
    const Json& value = member.value;
    // Read all the same, so that a guard in the wrong place still guards.
    if (std::ranges::count(kCommonKeys, member.key) > 0)
      Report(RefuseForOneTarget(member.key, member.at), 0);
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
    } else if (member.key == "waive") {
      return ReadWaivers(member);
    } else if (member.key == "references") {
      DB_ASSIGN(const std::vector<Json> names, StringsOf(member.key, value));
      overrides_.references.emplace();
      for (const Json& name : names) overrides_.references->push_back(name.text);
    } else if (member.key == "reference_pattern") {
      if (!value.is_string()) return WrongKind(member.key, value, "a string");
      const Status sound = value.text.empty() ? Status() : CheckReferencePattern(value.text);
      if (!sound.ok()) return sound.error().At(value.at);
      overrides_.reference_pattern = value.text;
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

  Status ReadWaivers(const JsonMember& member) {
    DB_ASSIGN(const std::vector<Json> names, StringsOf(member.key, member.value));
    for (const Json& code : names) {
      if (std::ranges::count(kGateCodes, code.text) > 0) {
        return Error(codes::kBadSetting,
                     fmt::format("'{}' is the leak gate's, and cannot be waived", code.text),
                     "remove it from `waive`, and correct what it reports", code.at);
      }
      overrides_.waived.push_back(code.text);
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
          {std::string(Trim(text.substr(0, colon == std::string_view::npos ? 0 : colon))), *parsed,
           overrides_.targets});
    }
    return {};
  }

  Status ReadSetting(const BuilderInfo& info, const JsonMember& setting) {
    const std::string name = AsciiLower(info.type) + "." + setting.key;
    const auto spec = std::ranges::find(info.settings, setting.key, &SettingSpec::name);
    if (spec == info.settings.end()) return Unknown(name, setting.at, &info);
    DB_ASSIGN(SettingValue value, ReadValue(*spec, name, setting.value));
    if (info.imports) DB_TRY(RefuseForOneTarget(name, setting.at));
    overrides_.positions[{info.type_id, setting.key}] = setting.at;
    overrides_.settings[info.type_id].Set(setting.key, std::move(value));
    return {};
  }

  Diagnostic Unknown(const std::string& name, Position at, const BuilderInfo* only) const {
    std::vector<std::string> known;
    if (only == nullptr) {
      known = kCommonKeys;
      known.insert(known.end(), kTargetKeys.begin(), kTargetKeys.end());
      known.emplace_back("targets");
    }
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

  const Project& project_;
  const BuilderRegistry& builders_;
  Overrides overrides_;
};

}  // namespace

Overrides ReadRule(const Json& table, const Project& project, const BuilderRegistry& builders) {
  OverridesReader reader(std::string(kProjectFile), project, builders);
  if (const Json* targets = table.Find("targets")) reader.LimitTo(*targets);
  return reader.Read(table, {"match", "targets"});
}

std::list<Overrides> ReadSidecar(const std::string& path, ByteView text, const Project& project,
                                 const BuilderRegistry& builders) {
  if (text.empty()) return {};
  const std::string file = path + ".meta";
  const Result<Json> table = ParseToml(text);
  if (!table.ok()) return {{.problems = {{table.error().In(file)}}}};
  std::list<Overrides> tables = {
      OverridesReader(file, project, builders).Read(*table, {"targets"})};
  const Json& targets = (*table)["targets"];
  if (!targets.is_null() &&
      !(targets.is_object() &&
        std::ranges::all_of(targets.members, &Json::is_object, &JsonMember::value))) {
    tables.back().problems.push_back(
        {WrongKind("targets", targets, "tables, such as [targets.mobile]").In(file)});
  }
  for (const JsonMember& target : targets.members) {
    Json name = target.key;
    name.at = target.at;
    OverridesReader reader(file, project, builders);
    reader.LimitTo(name);
    tables.push_back(reader.Read(target.value, {}));
  }
  for (Overrides& each : tables) {
    for (Overrides::Problem& problem : each.problems) problem.type = 0;
  }
  return tables;
}

}  // namespace databuild
