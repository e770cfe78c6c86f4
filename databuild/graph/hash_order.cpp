#include "databuild/graph/hash_order.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "databuild/graph/source_hash.h"

namespace databuild {
namespace {

constexpr size_t kLongestChainShown = 32;
// Rounds go on while each hashes one in this many, which keeps a long chain linear.
constexpr size_t kLeastShareOfARound = 8;

bool IsDependency(const Link& link) {
  return link.request.kind == LinkKind::kDependency && link.target;
}

// Hashes, on every core, the assets whose dependencies all have their hashes, for as long as that
// is many. Returns the rest. An asset that has yet to be hashed has a zero tree hash.
std::vector<Asset*> HashInRounds(AssetTable& assets, std::vector<Asset*> waiting) {
  while (!waiting.empty()) {
    std::vector<char> ready(waiting.size());
    tbb::parallel_for(size_t{0}, waiting.size(), [&](size_t i) {
      auto& dependencies = waiting[i]->analysis.dependencies;
      ready[i] = dependencies.empty() ||
                 std::ranges::all_of(dependencies.Edit(), [&](Dependency& dependency) {
                   const Asset* target = assets.Find(dependency.key);
                   if (target != nullptr && !target->cyclic)
                     dependency.tree_hash = target->tree_hash;
                   return !dependency.tree_hash.is_zero();
                 });
    });
    tbb::parallel_for(size_t{0}, waiting.size(), [&](size_t i) {
      if (ready[i] != 0) ComputeHashes(*std::exchange(waiting[i], nullptr));
    });
    const size_t hashed = std::erase(waiting, nullptr);
    if (hashed * kLeastShareOfARound < waiting.size()) break;
  }
  return waiting;
}

// A depth-first walk with its own stack, as chains may be of any depth.
void HashInOrder(AssetTable& assets, const std::vector<Asset*>& waiting) {
  struct Frame {
    Asset* asset;
    size_t next = 0;
  };
  std::unordered_map<AssetKey, Asset*> unopened;
  for (Asset* asset : waiting) unopened.emplace(asset->key, asset);
  std::vector<Frame> stack;
  const auto open = [&](AssetKey key) {
    const auto found = unopened.extract(key);
    if (found) stack.push_back({found.mapped()});
    return !found.empty();
  };
  for (const Asset* root : waiting) {
    for (open(root->key); !stack.empty();) {
      auto& [asset, next] = stack.back();
      if (next == asset->analysis.dependencies.size()) {
        ComputeHashes(*asset);
        stack.pop_back();
      } else if (Dependency& dependency = asset->analysis.dependencies.Edit()[next];
                 !open(dependency.key)) {
        const Asset* target = assets.Find(dependency.key);
        // One that is still without a hash lies lower on the stack.
        const bool cyclic = target == nullptr || target->cyclic || target->tree_hash.is_zero();
        asset->cyclic |= cyclic;
        dependency.tree_hash = cyclic ? Hash{} : target->tree_hash;
        ++next;
      }
    }
  }
}

void ReportCycle(AssetTable& assets, Asset& asset) {
  std::vector<const Asset*> chain = {&asset};
  std::string text = asset.file.path;
  std::optional<Position> at;
  while (std::ranges::count(chain, chain.back()) == 1) {
    const Asset* next = nullptr;
    ForEachLink(*chain.back(), [&](const Link& link) {
      const Asset* target =
          next == nullptr && IsDependency(link) ? assets.Find(*link.target) : nullptr;
      if (target == nullptr || !target->cyclic) return;
      next = target;
      at = at.value_or(link.request.at);
    });
    const bool stop = next == nullptr || chain.size() == kLongestChainShown;
    text += " -> " + (stop ? "..." : next->file.path);
    if (stop) break;
    chain.push_back(next);
  }
  asset.analysis.problems.Edit().push_back(
      {Error(codes::kCycle, "build dependencies form a cycle: " + text, "remove one of these links",
             at.value_or(Position{}))
           .In(asset.file.path)});
}

}  // namespace

void HashEditedAssets(Graph& graph) {
  AssetTable& assets = graph.assets;
  const std::vector<AssetTable::Edit>& edits = assets.edits();
  std::vector<Asset*> waiting;
  waiting.reserve(edits.size());
  for (const AssetTable::Edit& edit : edits) {
    if (edit.after == nullptr) continue;
    edit.after->cyclic = false;
    edit.after->tree_hash = {};
    waiting.push_back(edit.after);
  }
  HashInOrder(assets, HashInRounds(assets, std::move(waiting)));
}

void NoteCyclesAndChanges(Graph& graph) {
  AssetTable& assets = graph.assets;
  for (const AssetTable::Edit& edit : assets.edits()) {
    if (edit.after == nullptr) continue;
    Asset& asset = *edit.after;
    if (asset.cyclic) ReportCycle(assets, asset);
    const Asset* before = edit.before.get();
    if (before != nullptr && before->source_hash == asset.source_hash &&
        before->traits->type == asset.traits->type &&
        before->traits->target_settings == asset.traits->target_settings) {
      asset.changes = before->changes;
      asset.changed_in = before->changed_in;
    } else {
      if (before != nullptr)
        asset.changes = DescribeChanges(*before, asset, graph.BuilderOf(asset).info().type);
      asset.changed_in = assets.next_generation();
    }
  }
}

}  // namespace databuild
