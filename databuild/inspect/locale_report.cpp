#include "databuild/inspect/locale_report.h"

#include <algorithm>
#include <map>
#include <set>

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

void AddFamily(Results& results, const Family family, uint8_t locale, LocaleGaps& gaps) {
  bool has_own = false;
  bool has_fallback = false;
  for (const Asset* member : family) {
    has_fallback |= member->specialization().locale == 0;
    if (member->specialization().locale != locale) continue;
    has_own = true;
    if (const int64_t strings = UntranslatedIn(results, *member); strings > 0)
      gaps.untranslated.push_back({member->file.path, strings});
  }
  if (!has_own) gaps.missing.push_back({family.front()->name(), has_fallback});
}

}  // namespace

std::vector<LocaleGaps> FindLocaleGaps(Graph& graph, Results& results,
                                       const std::vector<Configuration>& configurations) {
  Environment environment = Environment::kShipping;
  std::set<uint8_t> locales;
  for (const Configuration& configuration : configurations) {
    environment = std::min(environment, configuration.environment);
    locales.insert(configuration.audience.locale);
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
    if (!locales.contains(locale.number)) continue;
    LocaleGaps& gaps = all.emplace_back(LocaleGaps{locale.name, localized.size()});
    for (const auto& [name, id] : localized)
      AddFamily(results, graph.assets.FamilyOf(id), locale.number, gaps);
  }
  return all;
}

}  // namespace databuild
