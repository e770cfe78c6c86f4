#include "databuild/inspect/carriers.h"

#include <algorithm>
#include <unordered_set>

#include "databuild/compile/plan.h"
#include "databuild/graph/reads.h"

namespace databuild {
namespace {

// What is cut out of an asset, or is it again for another use. A shared part is left out, as
// another parent would give the same.
std::vector<AssetKey> OffspringOf(const Asset& asset) {
  std::vector<AssetKey> keys;
  for (const ImportedFile& file : asset.imported) keys.push_back(file.key);
  for (const ServedUse& served : asset.uses)
    keys.push_back(KeyOf(served.id, asset.specialization()));
  for (const Link& link : asset.LinksAt(0)) {
    const StoredPart* part =
        link.request.kind == LinkKind::kPart ? asset.FindPart(link.request.name) : nullptr;
    if (part != nullptr && !part->shared) keys.push_back(*link.target);
  }
  return keys;
}

}  // namespace

Carriers FindCarriers(Graph& graph, const Asset& asset, const Configuration& configuration,
                      const std::function<bool(Guid)>& is_packaged, size_t enough) {
  struct Step {
    const Asset* asset = nullptr;
    /// The earlier step that it is made from.
    size_t source = 0;
  };
  Carriers carriers;
  std::vector<Step> steps;
  std::unordered_set<AssetKey> seen;
  const auto reach = [&](const Asset* made, size_t source) {
    if (made == nullptr || !seen.insert(made->key).second) return;
    steps.push_back({made, source});
    if (ChosenFile(graph, made->id(), configuration) != made || !is_packaged(made->guid())) return;
    Carrier& carrier = carriers.found.emplace_back(Carrier{made->guid()});
    for (size_t step = steps.size() - 1; step != 0;) {
      step = steps[step].source;
      carrier.made_from.push_back(steps[step].asset->file.path);
    }
  };
  const auto stops = [&] {
    carriers.complete = carriers.found.empty() || steps.size() < enough;
    return !carriers.complete;
  };
  reach(&asset, 0);
  for (size_t next = 0; next < steps.size(); ++next) {
    const Asset& input = *steps[next].asset;
    for (const AssetKey key : OffspringOf(input)) {
      if (stops()) return carriers;
      reach(graph.assets.Find(key), next);
    }
    for (const AssetTable::User& found : graph.assets.UsersOf(input.NameHash())) {
      if (found.kind != LookupKind::kContent) continue;
      if (stops()) return carriers;
      const Asset* user = graph.assets.Find(found.key);
      if (user != nullptr && ReadsAt(*user, input)) reach(user, next);
    }
  }
  return carriers;
}

}  // namespace databuild
