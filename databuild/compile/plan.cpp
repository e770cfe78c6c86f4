#include "databuild/compile/plan.h"

namespace databuild {

std::set<std::string> Plan::TargetsOf(int64_t compiler) const {
  std::set<std::string> targets;
  for (size_t i = 0; i < slices.size(); ++i) {
    for (const auto& [type, slice] : slices[i]) {
      if (slice.compiler == compiler) targets.insert(configurations[i].target.name);
    }
  }
  return targets;
}

std::string RowsTarget(Graph& graph, TypeId type, const Configuration& configuration) {
  for (const auto& [packed, state] : graph.assets.groups()) {
    const Group group = Group::Unpack(packed);
    if (group.by_target && group.type == type && state.assets > 0) return configuration.target.name;
  }
  return "";
}

Plan MakePlan(Graph& graph, Results& results, const std::vector<Configuration>& configurations) {
  Plan plan{configurations};
  for (const Configuration& configuration : configurations) {
    std::map<TypeId, Slice>& slices = plan.slices.emplace_back();
    for (const auto& [packed, state] : graph.assets.groups()) {
      const Group group = Group::Unpack(packed);
      if (packed == 0 || state.assets <= 0 || !group.Enters(configuration)) continue;
      Slice& slice = slices[group.type];
      slice.groups.push_back(packed);
      slice.ranks.push_back(configuration.audience.Rank(group.specialization).value_or(0));
    }
    for (auto& [type, slice] : slices) {
      const Builder& builder = *graph.builders.Find(type);
      const Settings options = builder.Options(configuration.target, configuration.environment);
      slice.output_suffix = builder.OutputSuffix(options);
      slice.compiler = results.rows
                           .CompilerFor(builder.info(), graph.builders.VersionOf(type), options,
                                        RowsTarget(graph, type, configuration),
                                        graph.assets.next_generation() - 1)
                           .id;
      plan.groups[slice.compiler].insert(slice.groups.begin(), slice.groups.end());
    }
  }
  return plan;
}

const Asset* ChosenFile(Graph& graph, uint32_t id, const Configuration& configuration) {
  const Audience& audience = configuration.audience;
  const Asset* best = nullptr;
  for (const Asset* asset : graph.assets.FamilyOf(id)) {
    const int64_t group = asset->PackedGroup();
    if (group == 0 || !Group::Unpack(group).Enters(configuration)) continue;
    if (best == nullptr ||
        audience.Rank(asset->specialization()) >= audience.Rank(best->specialization()))
      best = asset;
  }
  return best;
}

}  // namespace databuild
