#include "databuild/serve/page/forms/setting_editor.h"

#include <fmt/core.h>

#include "core/text.h"
#include "databuild/graph/membership.h"
#include "databuild/graph/names.h"
#include "databuild/inspect/explain.h"
#include "databuild/source/sidecar.h"
#include "formats/json_edit.h"
#include "formats/toml_edit.h"
#include "formats/toml_reader.h"

namespace databuild::serve {
namespace {

struct SettingsSource {
  /// Owns `info`.
  std::shared_ptr<const LiveProject> live;
  const BuilderInfo* info = nullptr;
  Explanation explanation;
  Traits traits;
  /// The source file whose sidecar the asset follows. Empty for a part that many share.
  std::string file;
  Bytes sidecar;
  /// Why they cannot be changed, or empty.
  std::string fixed;
};

Result<SettingsSource> ReadSettingsSource(LiveBuild& build, const std::string& path,
                                          const std::string& target) {
  SettingsSource source;
  DB_TRY(build.Run([&](Engine& engine, LiveSet&) -> Status {
    Graph& graph = engine.graph;
    source.live = build.project();
    Configuration configuration = source.live->configuration;
    configuration.target.name = target;
    DB_ASSIGN(source.explanation, Explain(graph, engine.results, path, configuration));
    const Asset* asset = FindAsset(graph, path, configuration.audience);
    source.info = &graph.BuilderOf(*asset).info();
    source.traits = *asset->traits;
    if (asset->kind == AssetKind::kPart) {
      const std::vector<const Asset*> parents = ParentsOf(graph, *asset);
      if (!parents.empty()) asset = parents.front();
    }
    source.file = asset->IsPart() ? "" : SourceFileOf(graph, *asset).file.path;
    return {};
  }));
  if (source.file.empty()) {
    source.fixed = "Other assets share this part, so it has no sidecar.";
    return source;
  }
  Result<Bytes> sidecar = EditHistory::Read(*source.live, source.file + ".meta");
  if (!sidecar.ok()) {
    source.fixed = "Its sidecar cannot be changed here: " + sidecar.error().cause;
  } else if (IsAnotherEngines(*sidecar)) {
    source.fixed = "Its sidecar is another engine's. Set these by a rule in databuild.toml.";
  } else {
    source.sidecar = *std::move(sidecar);
  }
  return source;
}

// As the sidecar has it, since a type's name may be in any letter case there.
std::vector<std::string> SidecarKeyOf(const SettingsSource& source, const Json& sidecar,
                                      const std::string& target, const std::string& name) {
  std::vector<std::string> key;
  if (!target.empty()) key = {"targets", target};
  std::string type = AsciiLower(source.info->type);
  if (const Json* table = FindJsonField(sidecar, key)) {
    for (const JsonMember& member : table->members) {
      if (AsciiLower(member.key) == AsciiLower(type) && member.value.Find(name) != nullptr)
        type = member.key;
    }
  }
  key.insert(key.end(), {type, name});
  return key;
}

std::string SettingText(const SettingValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : ToString(value);
}

void AddSettingControl(const SettingSpec& spec, Json& row) {
  const SettingValue& kind = spec.default_value;
  const bool bounded = spec.max != SettingSpec().max;
  row.Add("kind", std::holds_alternative<bool>(kind)      ? "bool"
                  : std::holds_alternative<int64_t>(kind) ? "integer"
                  : std::holds_alternative<double>(kind)  ? "float"
                  : !spec.choices.empty()                 ? "enum"
                  : bounded                               ? "numbers"
                                                          : "string");
  if (bounded) row.Add("min", ToString(spec.min)).Add("max", ToString(spec.max));
  Json choices = Json::Array();
  for (const std::string& choice : spec.choices) choices.Push(Json::Object().Add("name", choice));
  row.Add("choices", std::move(choices));
}

std::vector<Diagnostic> SidecarFaults(const SettingsSource& source, ByteView sidecar) {
  std::vector<Diagnostic> faults;
  for (const Overrides& table :
       ReadSidecar(source.file, sidecar, source.live->project(), source.live->open->builders())) {
    for (const Overrides::Problem& problem : table.problems)
      faults.push_back(problem.diagnostic.In(""));
  }
  return faults;
}

}  // namespace

Result<Json> ReadSettingsForm(LiveBuild& build, const std::string& path,
                              const std::string& target) {
  DB_ASSIGN(SettingsSource source, ReadSettingsSource(build, path, target));
  const Result<Json> parsed = ParseToml(source.sidecar);
  if (!parsed.ok()) source.fixed = "Its sidecar is not TOML. Mend it in a text editor.";
  const Json sidecar = parsed.ok() ? *parsed : Json();
  Json rows = Json::Array();
  for (const SettingSpec& spec : source.info->settings) {
    const SettingValue& value = *source.explanation.settings.Find(spec.name);
    Json row = Json::Object().Add("field", Json::Array().Push(spec.name)).Add("name", spec.name);
    row.Add("text", SettingText(value)).Add("origin", source.explanation.origins[spec.name]);
    row.Add("own",
            FindJsonField(sidecar, SidecarKeyOf(source, sidecar, target, spec.name)) != nullptr);
    std::vector<std::string> others;
    for (const auto& [name, settings] : source.traits.target_settings) {
      const SettingValue other = *WithDefaults(*source.info, settings).Find(spec.name);
      if (target.empty() && other != value)
        others.push_back(fmt::format("{} on {}", SettingText(other), name));
    }
    row.Add("description", Join(others, ", "));
    AddSettingControl(spec, row);
    rows.Push(std::move(row));
  }
  // An import is the same for every target.
  Json targets = Json::Array();
  for (const Target& each : source.live->project().targets) {
    if (!source.info->imports) targets.Push(each.name);
  }
  Json form = Json::Object().Add("digest", Sha256(source.sidecar).Hex()).Add("file", source.file);
  form.Add("fixed", source.fixed).Add("targets", std::move(targets));
  return std::move(form.Add("rows", std::move(rows)));
}

Result<Json> SetSetting(LiveBuild& build, EditHistory& history, const Json& request) {
  const std::string& target = request["target"].text;
  if (request["field"].items.size() != 1)
    return Error(codes::kUsage, "`field` is a list of one setting's name", "give it");
  DB_ASSIGN(const SettingsSource source, ReadSettingsSource(build, request["path"].text, target));
  if (!source.fixed.empty()) return Error(codes::kBadPath, source.fixed, "");
  const std::string path = source.file + ".meta";
  DB_TRY(EditHistory::CheckFresh(request, path, source.sidecar));
  std::optional<std::string> value;
  if (const Json* json = request.Find("json")) {
    // A boolean, a number, a string and a list of them are written alike in JSON and TOML.
    DB_ASSIGN(const Json parsed, ParseJson(json->text));
    value = WriteJson(parsed);
  }
  DB_ASSIGN(const Json sidecar, ParseToml(source.sidecar));
  const std::string& name = request["field"].items[0].text;
  DB_ASSIGN(const Bytes after,
            SetTomlKey(source.sidecar, SidecarKeyOf(source, sidecar, target, name), value));
  const std::vector<Diagnostic> known = SidecarFaults(source, source.sidecar);
  for (const Diagnostic& fault : SidecarFaults(source, after)) {
    if (std::ranges::count(known, fault.cause, &Diagnostic::cause) == 0) return fault;
  }
  return history.Write(*source.live, path, source.sidecar, Trim(after).empty() ? "" : after);
}

}  // namespace databuild::serve
