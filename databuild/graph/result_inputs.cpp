#include "databuild/graph/result_inputs.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "core/settings_json.h"

namespace databuild {
namespace {

Status AddResultInput(Graph& graph, const Link& link, const Asset& target,
                      const NeededResult& result, Asset& asset) {
  Analysis& analysis = asset.analysis;
  if (result.blob.digest.is_zero()) {
    analysis.retry = true;
    analysis.problems.Edit().push_back(
        {Error(codes::kImportFailed,
               fmt::format("this needs the result of '{}', which has errors", target.file.path),
               "correct those", link.request.at)
             .In(asset.file.path)});
    return {};
  }
  const Builder& builder = graph.BuilderOf(target);
  IncludedFile included{.file = {target.file.path, result.blob.digest, result.blob.size},
                        .suffix = builder.OutputSuffix(
                            builder.Options(graph.project.targets.front(), Environment::kShipping)),
                        .asset = target.key,
                        .content = IncludedFile::Content::kResult};
  if (link.request.kind == LinkKind::kFacts) {
    const Bytes facts = WriteJson(ToJson(result.facts));
    DB_ASSIGN(included.file.digest, graph.cache.store.Put(facts));
    included.file.size = facts.size();
    included.suffix = "facts.json";
  }
  const std::string ending = included.suffix.empty() ? "" : "." + included.suffix;
  analysis.links.Add(
      {Link::Implied(link.request.name + ending, static_cast<uint32_t>(asset.tree_size()))});
  analysis.includes.Edit().push_back(std::move(included));
  return {};
}

}  // namespace

std::vector<const Asset*> ResultTargetsOf(Graph& graph, const Asset& asset) {
  std::vector<const Asset*> targets;
  for (const Link& link : asset.LinksAt(0)) {
    const Asset* target = link.NeedsResult() ? graph.assets.Find(*link.target) : nullptr;
    if (target != nullptr) targets.push_back(target);
  }
  return targets;
}

Status AddResultInputs(Graph& graph, const ResultSource& source,
                       const std::vector<Asset*>& assets) {
  std::map<AssetKey, NeededResult> results;
  std::vector<const Asset*> sound;
  for (const Asset* asset : assets) {
    for (const Asset* target : ResultTargetsOf(graph, *asset)) {
      if (results.try_emplace(target->key).second && !target->IsBlocked() && !target->cyclic)
        sound.push_back(target);
    }
  }
  std::vector<NeededResult> made = source(sound);
  for (size_t i = 0; i < sound.size(); ++i) results[sound[i]->key] = std::move(made[i]);
  for (Asset* asset : assets) {
    std::set<std::pair<LinkKind, std::string>> added;
    for (const Link& link : asset->LinksAt(0)) {
      const Asset* target = link.NeedsResult() ? graph.assets.Find(*link.target) : nullptr;
      if (target != nullptr && added.emplace(link.request.kind, link.request.name).second)
        DB_TRY(AddResultInput(graph, link, *target, results[target->key], *asset));
    }
  }
  return {};
}

}  // namespace databuild
