#include "databuild/inspect/locale_report.h"

#include <algorithm>
#include <map>

namespace databuild {
namespace {

int64_t UntranslatedIn(Results& results, const Asset& asset) {
  for (const auto& [id, compiler] : results.rows.compilers()) {
    const std::optional<CompiledRow> row =
        compiler.type == asset.traits->type ? results.rows.Find(id, asset.key) : std::nullopt;
    if (row && row->source_hash == asset.source_hash) return row->result.facts.Int("untranslated");
  }
  return 0;
}

void AddFamily(Results& results, const Family family, const Audience& audience, LocaleGaps& gaps) {
  uint8_t nearest = 0;
  bool has_fallback = false;
  for (const Asset* member : family) {
    const uint8_t locale = member->specialization().locale;
    has_fallback |= locale == 0;
    if (audience.Rank({.locale = locale}) > audience.Rank({.locale = nearest})) nearest = locale;
  }
  if (nearest == 0) {
    gaps.missing.push_back({family.front()->name(), has_fallback});
    return;
  }
  for (const Asset* member : family) {
    if (member->specialization().locale != nearest) continue;
    if (const int64_t strings = UntranslatedIn(results, *member); strings > 0)
      gaps.untranslated.push_back({member->file.path, strings});
  }
}

}  // namespace

std::vector<LocaleGaps> FindLocaleGaps(Graph& graph, Results& results,
                                       const std::vector<Configuration>& configurations) {
  Environment environment = Environment::kShipping;
  std::map<uint8_t, Audience> audiences;
  for (const Configuration& configuration : configurations) {
    environment = std::min(environment, configuration.environment);
    audiences.emplace(configuration.audience.locale, configuration.audience);
  }
  std::map<std::string, uint32_t> localized;
  const auto is_localized = [&](const Group& group) {
    return group.specialization.locale != 0 && group.stage >= environment;
  };
  for (const Asset* asset : graph.assets.Select(is_localized)) {
    if (asset->kind == AssetKind::kFile) localized.emplace(asset->name(), asset->id());
  }
  std::vector<LocaleGaps> all;
  for (const Axis::Value& locale : graph.project.locales().values) {
    if (!audiences.contains(locale.number)) continue;
    LocaleGaps& gaps = all.emplace_back(LocaleGaps{locale.name, localized.size()});
    for (const auto& [name, id] : localized)
      AddFamily(results, graph.assets.FamilyOf(id), audiences.at(locale.number), gaps);
  }
  return all;
}

}  // namespace databuild
