#include "databuild/project/classifier.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "core/path.h"
#include "core/text.h"
#include "core/wire.h"
#include "databuild/project/locale_names.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

// Positions too, since the problems that assets keep name them.
void AddWithPositions(WireWriter& out, const Json& value) {
  out.Add(value.kind, value.boolean, value.at, value.text, value.items.size(),
          value.members.size());
  for (const Json& item : value.items) AddWithPositions(out, item);
  for (const JsonMember& member : value.members)
    AddWithPositions(out.Add(member.key, member.at), member.value);
}

bool TakeTag(const Project& project, std::string_view tag, Identity& identity) {
  for (const Axis& axis : project.axes) {
    const Axis::Value* value = axis.Find(tag);
    if (value == nullptr) continue;
    uint8_t& number = identity.specialization.*axis.field;
    if (number != 0 && number != value->number) identity.repeated = &axis;
    number = value->number;
    return true;
  }
  return false;
}

}  // namespace

Result<Classifier> Classifier::Make(const Project& project, const BuilderRegistry& builders) {
  Classifier classifier(project, builders);
  for (const Json& table : project.rules) {
    const Status added = classifier.AddRule(table);
    if (!added.ok()) return added.error().In(std::string(kProjectFile));
  }
  return classifier;
}

Status Classifier::AddRule(const Json& table) {
  DB_ASSIGN(TableReader reader, TableReader::Of(table, "rule"));
  DB_ASSIGN(const std::vector<Json> patterns, reader.Strings("match"));
  if (table["match"].is_null()) {
    return Error(codes::kBadSetting, "this rule has no `match`",
                 R"(add a pattern, such as match = "ui/**")", table.at);
  }
  Rule& rule = rules_.emplace_back();
  for (const Json& pattern : patterns) {
    Result<std::optional<LayoutPattern>> layout = LayoutPattern::Parse(*project_, pattern.text);
    if (!layout.ok()) return layout.error().At(pattern.at);
    if (*layout) {
      rule.layouts.push_back(layouts_.size());
      layouts_.push_back(**std::move(layout));
      layout_patterns_.push_back(pattern.text);
      continue;
    }
    Result<Glob> glob = Glob::Parse(pattern.text);
    if (!glob.ok()) return glob.error().At(pattern.at);
    rule.match.push_back(*std::move(glob));
  }
  rule.overrides = ReadOverrides(table, std::string(kProjectFile), *project_, *builders_);
  return {};
}

Identity Classifier::Identify(std::string_view path) const {
  Identity identity{.name = Normalize(path)};
  std::string& name = identity.name;
  const size_t file_name = name.size() - FileNameOf(name).size();
  for (size_t at = name.find('@', file_name + 1); at != std::string::npos;
       at = name.find('@', at)) {
    // The longest first, since a locale such as sr@latin has an @ of its own.
    size_t end = std::min(name.find('.', at), name.size());
    while (end > at &&
           !TakeTag(*project_, std::string_view(name).substr(at + 1, end - at - 1), identity))
      end = name.rfind('@', end - 1);
    name.erase(at, end - at);
    if (end == at) ++at;
  }
  for (auto layout = layouts_.rbegin(); layout != layouts_.rend(); ++layout) {
    if (layout->Apply(name, identity.specialization)) break;
  }
  identity.folded = Fold(name);
  return identity;
}

Overrides Classifier::ReadSidecar(const std::string& path, ByteView sidecar) const {
  if (sidecar.empty()) return {};
  const Result<Json> table = ParseToml(sidecar);
  if (!table.ok()) return {.problems = {{table.error().In(path + ".meta")}}};
  Overrides overrides = ReadOverrides(*table, path + ".meta", *project_, *builders_);
  for (Overrides::Problem& problem : overrides.problems) problem.type = 0;
  return overrides;
}

std::vector<const Overrides*> Classifier::Layers(const std::string& path, const Identity& identity,
                                                 const Overrides& sidecar) const {
  std::vector<const Overrides*> layers;
  const bool renamed = identity.name != path;
  const std::string folded_path = renamed ? Fold(path) : "";
  for (const Rule& rule : rules_) {
    const auto lays_out = [&](size_t layout) {
      std::string name = Normalize(path);
      Specialization ignored;
      return layouts_[layout].Apply(name, ignored);
    };
    if (std::ranges::any_of(rule.layouts, lays_out) || MatchesAny(rule.match, identity.folded) ||
        (renamed && MatchesAny(rule.match, folded_path))) {
      layers.push_back(&rule.overrides);
    }
  }
  layers.push_back(&sidecar);
  return layers;
}

void Classifier::ApplySettings(const std::vector<const Overrides*>& layers, Traits& traits) const {
  for (const Overrides* layer : layers) {
    for (const Overrides::Problem& problem : layer->problems) {
      if (problem.type == 0 || problem.type == traits.type)
        traits.problems.push_back(problem.diagnostic);
    }
    traits.owner = layer->owner.value_or(traits.owner);
    for (const SlotRequirement& added : layer->requirements) {
      // A later rule can loosen an earlier one's bound.
      std::erase_if(traits.requirements, [&](const SlotRequirement& old) {
        return old.slot == added.slot && old.requirement.fact == added.requirement.fact &&
               old.requirement.comparison == added.requirement.comparison &&
               old.requirement.comparison != "!=" &&
               old.requirement.severity == added.requirement.severity;
      });
      traits.requirements.push_back(added);
    }
    const auto own = layer->settings.find(traits.type);
    if (own == layer->settings.end()) continue;
    for (const auto& [name, value] : own->second.values) traits.settings.Set(name, value);
  }
  for (const SettingSpec& spec : builders_->Find(traits.type)->info().settings) {
    const SettingValue* value = traits.settings.Find(spec.name);
    if (value != nullptr && *value == spec.default_value) traits.settings.values.erase(spec.name);
  }
}

Traits Classifier::ApplyLayers(const std::vector<const Overrides*>& layers,
                               std::string_view file_name) const {
  BuilderRegistry::Match match = builders_->MatchName(Fold(file_name));
  Traits traits{.type = match.builder != nullptr ? match.builder->info().type_id : kRawType,
                .suffix = std::move(match.suffix),
                .feeder = match.feeder};
  for (const Overrides* layer : layers) {
    traits.stage = layer->stage.value_or(traits.stage);
    traits.excluded_regions = layer->excluded_regions.value_or(traits.excluded_regions);
    if (layer->type == nullptr) continue;
    traits.type = layer->type->info().type_id;
    traits.feeder = false;
  }
  ApplySettings(layers, traits);
  if (builders_->Find(traits.type)->info().takes_name)
    traits.settings.Set(std::string(kNameSetting), std::string(file_name));
  return traits;
}

Traits Classifier::ClassifyImported(const std::string& source, ByteView sidecar,
                                    const std::string& name, const std::string& file) const {
  const Overrides of_source = ReadSidecar(source, sidecar);
  const std::vector<const Overrides*> inherited = Layers(source, Identify(source), of_source);
  const std::string folded = Fold(name);
  std::deque<Overrides> narrowed;
  std::vector<const Overrides*> layers;
  const auto inherit = [&](const Overrides& from) -> Overrides& {
    Overrides& layer = narrowed.emplace_back();
    layer.settings = from.settings;
    layer.owner = from.owner;
    layers.push_back(&layer);
    return layer;
  };
  for (const Rule& rule : rules_) {
    const bool matches = MatchesAny(rule.match, folded);
    if (std::ranges::count(inherited, &rule.overrides) > 0) {
      // Its type is the source's affair, and the stage follows anyway.
      inherit(rule.overrides).requirements =
          matches ? rule.overrides.requirements : std::vector<SlotRequirement>();
    } else if (matches) {
      layers.push_back(&rule.overrides);
    }
  }
  inherit(of_source);
  return ApplyLayers(layers, FileNameOf(file));
}

Traits Classifier::Classify(const std::string& path, const Identity& identity,
                            ByteView sidecar) const {
  const Overrides own = ReadSidecar(path, sidecar);
  Traits traits = ApplyLayers(Layers(path, identity, own), FileNameOf(identity.name));
  const BuilderInfo& info = builders_->Find(traits.type)->info();
  for (const Axis& axis : project_->axes) {
    if (identity.specialization.*axis.field == 0 ||
        std::ranges::count(info.specializes, axis.name) > 0)
      continue;
    traits.problems.push_back(
        Error(codes::kBadTags,
              fmt::format("the type {} does not specialize by {}", info.type, axis.name),
              fmt::format("remove the tag, or add `specializes {};` to the type", axis.name))
            .In(path));
  }
  if (const auto unused = CheckFallbackIsDeclared(project_->locales(), FileNameOf(identity.name)))
    traits.problems.push_back(unused->In(path));
  if (identity.repeated != nullptr) {
    traits.problems.push_back(Error(codes::kBadTags,
                                    fmt::format("the name has two {}s", identity.repeated->name),
                                    "make a file for each")
                                  .In(path));
  }
  return traits;
}

Traits Classifier::ClassifyPart(const std::string& parent, ByteView sidecar, Traits part) const {
  if (parent.empty()) {
    ApplySettings({}, part);
  } else {
    const Overrides own = ReadSidecar(parent, sidecar);
    ApplySettings(Layers(parent, Identify(parent), own), part);
  }
  return part;
}

std::vector<Diagnostic> Classifier::Problems() const {
  std::vector<Diagnostic> problems;
  for (const Rule& rule : rules_) {
    for (const Overrides::Problem& problem : rule.overrides.problems)
      problems.push_back(problem.diagnostic);
  }
  return problems;
}

Hash Classifier::NamingFingerprint() const {
  WireWriter out;
  out.Add(layout_patterns_);
  for (const Axis& axis : project_->axes) {
    for (const Axis::Value& value : axis.values) out.Add(axis.name, value.name, value.number);
  }
  return Hash128(out.bytes());
}

Hash Classifier::Fingerprint() const {
  WireWriter out;
  for (const Json& rule : project_->rules) AddWithPositions(out, rule);
  for (const Builder* builder : builders_->All()) {
    const BuilderInfo& info = builder->info();
    out.Add(builders_->VersionOf(info.type_id), info.suffixes, info.feeder_suffixes,
            info.specializes);
  }
  return Hash128(out.bytes());
}

}  // namespace databuild
