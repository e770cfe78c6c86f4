#include "builders/command/command_spec.h"

#include <algorithm>
#include <cctype>

#include "core/settings_json.h"
#include "core/text.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

std::string PlainSuffix(const std::string& written) {
  return Fold(written.substr(std::min(written.find_first_not_of("*."), written.size())));
}

bool AnyHas(const std::vector<std::string>& words, std::string_view placeholder) {
  return std::ranges::any_of(
      words, [&](const std::string& word) { return word.find(placeholder) != std::string::npos; });
}

Result<Settings> ReadDefaults(const Json& table) {
  if (!table.is_null() && !table.is_object())
    return WrongKind("settings", table, "a table of defaults");
  Settings defaults;
  for (const JsonMember& member : table.members) {
    const std::optional<SettingValue> value = ToSettingValue(member.value);
    if (!value || member.key == kNameSetting)
      return WrongKind(member.key, member.value, "a string, a number, true or false");
    // A default of 1 must not forbid 0.5.
    defaults.Set(member.key, member.value.is_number() ? *member.value.AsDouble() : *value);
  }
  return defaults;
}

Status CheckPlaceholders(const CommandSpec& spec) {
  if (!(spec.Mentions("{output}") || spec.Mentions("{outputs}")) ||
      (!spec.scan.empty() && !AnyHas(spec.scan, "{depfile}"))) {
    return Error(codes::kBadCommand,
                 "`run` must mention {output} or {outputs}, and `scan` {depfile}",
                 R"(write, for example, run = ["tools/bake", "{input}", "{output}"])");
  }
  if (spec.IsConfigured() &&
      (spec.Mentions("{outputs}") || !spec.results.empty() || !spec.facts.empty())) {
    return Error(
        codes::kBadCommand,
        "a command with {outputs}, `results` or `facts` runs once, for every configuration",
        "leave out {target}, {texture} and {environment}; each output is compiled for its target");
  }
  if (!spec.settings.values.empty() && !spec.Mentions("{settings}")) {
    return Error(codes::kBadCommand, "the command has `settings`, which its tool is never given",
                 "add {settings} to `run`");
  }
  return {};
}

Result<InputCheck> ReadInputCheck(const Json& value) {
  if (value.is_null()) return InputCheck::kAlways;
  if (value.is_bool()) return value.boolean ? InputCheck::kAlways : InputCheck::kNever;
  if (value.is_string() && value.text == "where-possible") return InputCheck::kWherePossible;
  return WrongKind("check_inputs", value, R"(true, false or "where-possible")");
}

}  // namespace

bool CommandSpec::Mentions(std::string_view placeholder) const { return AnyHas(run, placeholder); }

bool CommandSpec::IsConfigured() const {
  return Mentions("{target}") || Mentions("{texture}") || Mentions("{environment}");
}

Result<CommandSpec> ReadCommandSpec(const Json& json, std::chrono::seconds timeout) {
  DB_ASSIGN(TableReader table, TableReader::Of(json, "command"));
  CommandSpec spec;
  int64_t id = 0;
  int64_t seconds = timeout.count();
  DB_TRY(table.Read("type", spec.type));
  DB_TRY(table.Read("id", id, kFirstDeclaredType, Guid::kMaxType));
  DB_TRY(table.Read("suffixes", spec.suffixes));
  DB_TRY(table.Read("feeder_suffixes", spec.feeder_suffixes));
  DB_TRY(table.Read("output_suffix", spec.output_suffix));
  DB_TRY(table.Read("owner", spec.owner));
  DB_TRY(table.Read("run", spec.run));
  DB_TRY(table.Read("scan", spec.scan));
  DB_TRY(table.Read("inputs", spec.inputs));
  DB_TRY(table.Read("results", spec.results));
  DB_TRY(table.Read("facts", spec.facts));
  DB_ASSIGN(spec.settings, ReadDefaults(table.Take("settings")));
  DB_TRY(table.Read("tool_files", spec.tool_files));
  DB_ASSIGN(spec.check_inputs, ReadInputCheck(table.Take("check_inputs")));
  std::optional<bool> persistent;
  DB_TRY(table.Read("persistent", persistent));
  spec.persistent = persistent.value_or(false);
  DB_TRY(table.Read("timeout", seconds, 1, 86'400));
  DB_TRY(table.RefuseUnknownKeys());
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (spec.type.empty() || !std::ranges::all_of(spec.type, is_word) || id == 0 ||
      spec.run.size() < 2 || spec.output_suffix.find('/') != std::string::npos) {
    return Error(
        codes::kBadCommand,
        "a command needs a one-word `type`, an `id`, and `run` as an array of words",
        R"(write, for example, type = "NavMesh", id = 0x200, run = ["tools/bake", "{input}", "{output}"])");
  }
  for (std::string& suffix : spec.suffixes) suffix = PlainSuffix(suffix);
  for (std::string& suffix : spec.feeder_suffixes) suffix = PlainSuffix(suffix);
  spec.output_suffix = PlainSuffix(spec.output_suffix);
  if (spec.output_suffix.empty() && json["output_suffix"].is_null())
    spec.output_suffix = spec.Mentions("{output}") ? "bin" : "json";
  spec.id = static_cast<TypeId>(id);
  spec.timeout = std::chrono::seconds(seconds);
  DB_TRY(CheckPlaceholders(spec));
  return spec;
}

}  // namespace databuild
