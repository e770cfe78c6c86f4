#include "databuild/project/classifier.h"

#include <fmt/core.h>

#include <algorithm>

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
  rule.overrides = ReadRule(table, *project_, *builders_);
  rule.overrides.rule = Hash64(WriteJson(table["match"]));
  rule.patterns = patterns.empty() ? std::vector{table["match"]} : patterns;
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

Layers Classifier::LayersOf(const std::string& path, const Identity& identity,
                            ByteView sidecar) const {
  Layers layers(*project_, *builders_);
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
      layers.Add(rule.overrides);
    }
  }
  layers.Keep(ReadSidecar(path, sidecar, *project_, *builders_));
  return layers;
}

Layers Classifier::LayersOfImported(const std::string& source, ByteView sidecar,
                                    const std::string& name) const {
  const Layers of_source = LayersOf(source, Identify(source), "");
  const std::string folded = Fold(name);
  Layers layers(*project_, *builders_);
  // Its type is the source's affair, and the stage follows anyway.
  const auto inherit = [&](const Overrides& from, bool matches) {
    Overrides layer = matches ? from : Overrides{.path = from.path, .targets = from.targets};
    layer.type = nullptr;
    layer.stage.reset();
    layer.excluded_regions.reset();
    layer.problems.clear();
    layer.settings = from.settings;
    layer.positions = from.positions;
    layer.owner = from.owner;
    layer.waived = from.waived;
    layers.Keep({std::move(layer)});
  };
  for (const Rule& rule : rules_) {
    const bool matches = MatchesAny(rule.match, folded);
    if (of_source.Has(rule.overrides)) {
      inherit(rule.overrides, matches);
    } else if (matches) {
      layers.Add(rule.overrides);
    }
  }
  for (const Overrides& table : ReadSidecar(source, sidecar, *project_, *builders_))
    inherit(table, false);
  return layers;
}

Traits Classifier::Classify(const std::string& path, const Identity& identity, ByteView sidecar,
                            const FileHints& hints) const {
  Traits traits = LayersOf(path, identity, sidecar).OfFile(FileNameOf(identity.name), hints);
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

std::vector<Diagnostic> Classifier::UnusedRules(
    const std::function<bool(uint64_t)>& is_used) const {
  std::vector<Diagnostic> warnings;
  for (const Rule& rule : rules_) {
    if (is_used(rule.overrides.rule) ||
        std::ranges::count(rule.overrides.waived, codes::kMatchesNothing) > 0)
      continue;
    warnings.push_back(
        Warning(codes::kMatchesNothing,
                fmt::format("the rule for '{}' matches no asset", rule.patterns[0].text),
                "write its patterns from the assets folder, or remove the rule",
                rule.patterns[0].at)
            .In(std::string(kProjectFile)));
  }
  return warnings;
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
  out.Add(project_->ignore_patterns);
  for (const Target& target : project_->targets) out.Add(target.name);
  for (const Builder* builder : builders_->All()) {
    const BuilderInfo& info = builder->info();
    out.Add(builders_->VersionOf(info.type_id), info.suffixes, info.feeder_suffixes,
            info.specializes);
  }
  return Hash128(out.bytes());
}

}  // namespace databuild
