#include "manifests/packages/main_package.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace databuild {
namespace {

using Marks = std::vector<bool>;
using Numbers = std::vector<uint32_t>;

// The graph with the sources' uses added. An id that the configuration lacks gets a number past its
// assets'.
class UseGraph {
 public:
  UseGraph(const AssetGraph& graph, std::vector<Use> uses)
      : graph_(graph), ids_(graph.Ids()), uses_(std::move(uses)) {
    numbers_.reserve(ids_.size());
    for (uint32_t number = 0; number < ids_.size(); ++number) numbers_[ids_[number]] = number;
    for (Use& use : uses_) use = {NumberOf(use.from), NumberOf(use.to), use.kind};
    std::ranges::sort(uses_, {}, &Use::from);
    starts_.resize(size() + 1);
    for (const Use& use : uses_) ++starts_[use.from + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  uint32_t NumberOf(uint32_t id) {
    const auto [place, added] = numbers_.try_emplace(id, size());
    if (added) ids_.push_back(id);
    return place->second;
  }
  uint32_t size() const { return static_cast<uint32_t>(ids_.size()); }
  uint32_t IdOf(uint32_t number) const { return ids_[number]; }
  const std::vector<Use>& uses() const { return uses_; }

  // Strong references, and the uses that `follows` accepts.
  template <typename Follows>
  void AddTargets(uint32_t from, const Follows& follows, Numbers& out) const {
    if (from < graph_.size()) graph_.AddReferences(from, out);
    if (from + 1 >= starts_.size()) return;
    for (uint32_t use = starts_[from]; use < starts_[from + 1]; ++use) {
      if (follows(uses_[use])) out.push_back(uses_[use].to);
    }
  }

  // Marks all that `pending` lead to, without passing what is marked already.
  template <typename Follows>
  void Spread(Numbers pending, const Follows& follows, Marks& marked) const {
    while (!pending.empty()) {
      const uint32_t next = pending.back();
      pending.pop_back();
      if (marked[next]) continue;
      marked[next] = true;
      AddTargets(next, follows, pending);
    }
  }

 private:
  const AssetGraph& graph_;
  Numbers ids_;
  std::unordered_map<uint32_t, uint32_t> numbers_;
  /// Between numbers.
  std::vector<Use> uses_;
  /// Where each number's begin. One that is given later has none.
  Numbers starts_;
};

bool AnyUse(const Use&) { return true; }

// One asset of each cycle that nothing outside it uses: such a cycle is content in its own right.
// A walk that starts from each in turn ends last at these. `reached` are not looked at.
Numbers EntriesOfCycles(const UseGraph& graph, const Marks& left_out_use, Marks reached) {
  Numbers rest;
  for (uint32_t asset = 0; asset < graph.size(); ++asset) {
    if (!reached[asset]) rest.push_back(asset);
  }
  std::ranges::sort(rest, {}, [&](uint32_t asset) {
    return std::pair(static_cast<bool>(left_out_use[asset]), graph.IdOf(asset));
  });
  Numbers starts;
  Marks walked = reached;
  for (const uint32_t asset : rest) {
    if (!walked[asset]) starts.push_back(asset);
    graph.Spread({asset}, AnyUse, walked);
  }
  Numbers entries;
  for (auto start = starts.rbegin(); start != starts.rend(); ++start) {
    if (!reached[*start]) entries.push_back(*start);
    graph.Spread({*start}, AnyUse, reached);
  }
  return entries;
}

// The assets that are there for their own sake: nothing hidden or left out leads to them.
Numbers Unclaimed(const UseGraph& graph, uint32_t assets, const Numbers& hidden) {
  Marks left_out_use(graph.size());
  Numbers claimed = hidden;
  for (const Use& use : graph.uses()) {
    if (use.kind != Use::Kind::kLeftOut) continue;
    left_out_use[use.to] = true;
    claimed.push_back(use.to);
  }
  Marks doubtful(graph.size());
  graph.Spread(std::move(claimed), AnyUse, doubtful);

  Numbers unclaimed;
  Numbers starts = hidden;
  for (uint32_t asset = 0; asset < graph.size(); ++asset) {
    if (asset < assets && !doubtful[asset]) unclaimed.push_back(asset);
    if (asset >= assets || !doubtful[asset]) starts.push_back(asset);
  }
  Marks reached(graph.size());
  graph.Spread(std::move(starts), AnyUse, reached);
  for (const uint32_t asset : EntriesOfCycles(graph, left_out_use, std::move(reached)))
    unclaimed.push_back(asset);
  return unclaimed;
}

Marks PublicAssets(const AssetGraph& assets, const std::vector<Package>& packages,
                   const std::vector<Use>& uses, const Marks& packaged, std::string_view date) {
  UseGraph graph(assets, uses);
  Numbers hidden;
  Numbers open;
  for (const Package& package : packages) {
    if (package.IsGuardedOn(date)) hidden.push_back(graph.NumberOf(package.id));
    if (!package.IsGuardedOn(date) && !package.left_out)
      open.insert(open.end(), package.roots.begin(), package.roots.end());
  }
  for (const uint32_t asset : Unclaimed(graph, assets.size(), hidden)) open.push_back(asset);

  const auto is_free = [&](uint32_t asset) { return asset < assets.size() && !packaged[asset]; };
  Marks needed(graph.size());
  graph.Spread(
      open, [&](const Use& use) { return use.kind == Use::Kind::kInput && is_free(use.to); },
      needed);
  // A weak reference is how public content points at hidden content, so it does not release that.
  Marks needed_or_hidden = needed;
  graph.Spread(std::move(hidden), AnyUse, needed_or_hidden);
  Marks used(graph.size());
  graph.Spread(
      std::move(open),
      [&](const Use& use) {
        return use.kind != Use::Kind::kLeftOut && is_free(use.to) &&
               (needed[use.to] || !needed_or_hidden[use.to]);
      },
      used);
  return used;
}

}  // namespace

std::vector<uint32_t> RootsOfMain(const AssetGraph& graph, const std::vector<Package>& packages,
                                  const std::vector<Use>& uses, std::string_view date) {
  Marks packaged(graph.size());
  for (const Package& package : packages) {
    for (const uint32_t member : package.members) packaged[member] = true;
  }
  const Marks is_public = uses.empty() ? Marks(graph.size(), true)
                                       : PublicAssets(graph, packages, uses, packaged, date);
  Numbers roots;
  for (uint32_t asset = 0; asset < graph.size(); ++asset) {
    if (is_public[asset] && !packaged[asset]) roots.push_back(asset);
  }
  return roots;
}

}  // namespace databuild
