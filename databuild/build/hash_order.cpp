#include "databuild/build/hash_order.h"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <unordered_map>

#include "databuild/build/source_hash.h"

namespace databuild {
namespace {

constexpr size_t kLongestChainShown = 32;

bool IsDependency(const Link& link) {
  return link.request.kind == LinkKind::kDependency && link.target;
}

std::vector<Link*> DependencyLinks(Asset& asset) {
  std::vector<Link*> links;
  ForEachLink(asset, [&](Link& link) {
    if (IsDependency(link)) links.push_back(&link);
  });
  return links;
}

// A depth-first walk with its own stack, as chains may be of any depth.
class DependencyWalk {
 public:
  explicit DependencyWalk(AssetTable& assets) : assets_(assets) {}

  void Add(Asset& asset) { pending_.emplace(asset.key, Pending{&asset}); }

  void HashFrom(AssetKey key) {
    Open(key);
    while (!stack_.empty()) {
      Frame& frame = stack_.back();
      if (frame.links.empty()) {
        ComputeHashes(*frame.asset);
        pending_.erase(frame.asset->key);
        stack_.pop_back();
      } else if (Link& link = *frame.links.back(); !Open(*link.target)) {
        const Asset* dependency = assets_.Find(*link.target);
        const bool cyclic =
            dependency == nullptr || dependency->cyclic || pending_.contains(*link.target);
        frame.asset->cyclic |= cyclic;
        link.tree_hash = cyclic ? Hash{} : dependency->tree_hash;
        frame.links.pop_back();
      }
    }
  }

 private:
  struct Pending {
    Asset* asset;
    bool open = false;
  };
  struct Frame {
    Asset* asset;
    std::vector<Link*> links;
  };

  bool Open(AssetKey key) {
    const auto found = pending_.find(key);
    if (found == pending_.end() || found->second.open) return false;
    found->second.open = true;
    stack_.push_back({found->second.asset, DependencyLinks(*found->second.asset)});
    return true;
  }

  AssetTable& assets_;
  std::unordered_map<AssetKey, Pending> pending_;
  std::vector<Frame> stack_;
};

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
  asset.analysis.problems.push_back({Error("cycle", "build dependencies form a cycle: " + text,
                                           "remove one of these links", at.value_or(Position{}))
                                         .In(asset.file.path)});
}

}  // namespace

void HashEditedAssets(Workspace& workspace) {
  AssetTable& assets = workspace.assets;
  const std::vector<AssetTable::Edit>& edits = assets.edits();
  DependencyWalk walk(assets);
  std::vector<AssetKey> dependents;
  std::vector<Asset*> leaves;
  for (const AssetTable::Edit& edit : edits) {
    if (edit.after == nullptr) continue;
    edit.after->cyclic = false;
    if (DependencyLinks(*edit.after).empty()) {
      leaves.push_back(edit.after);
    } else {
      walk.Add(*edit.after);
      dependents.push_back(edit.key);
    }
  }
  tbb::parallel_for_each(leaves, [](Asset* leaf) { ComputeHashes(*leaf); });
  for (const AssetKey key : dependents) walk.HashFrom(key);

  for (const AssetTable::Edit& edit : edits) {
    if (edit.after == nullptr) continue;
    Asset& asset = *edit.after;
    if (asset.cyclic) ReportCycle(assets, asset);
    const Asset* before = edit.before.get();
    if (before != nullptr && before->source_hash == asset.source_hash &&
        before->traits.type == asset.traits.type) {
      asset.changes = before->changes;
      asset.changed_in = before->changed_in;
    } else {
      if (before != nullptr)
        asset.changes = DescribeChanges(*before, asset, workspace.BuilderOf(asset).info().type);
      asset.changed_in = assets.next_generation();
    }
  }
}

}  // namespace databuild
