#include "databuild/graph/membership.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace databuild {
namespace {

// Most assets have no parts, and their links need not be unpacked.
template <typename Visit>
void ForEachPart(const Asset& asset, const Visit& visit) {
  if (asset.analysis.parts.empty()) return;
  for (const Link& link : asset.LinksAt(0)) {
    if (link.request.kind == LinkKind::kPart) visit(*link.target);
  }
}

Environment OwnStage(const Asset& asset) {
  return std::min(asset.traits->stage,
                  asset.analysis.declared_stage.value_or(Environment::kShipping));
}

// How far an asset may go.
struct Reach {
  Environment stage = Environment::kShipping;
  uint32_t excluded_regions = 0;

  Reach Within(const Reach& other) const {
    return {std::min(stage, other.stage), excluded_regions | other.excluded_regions};
  }
  bool operator==(const Reach&) const = default;
};

class FileSettler {
 public:
  explicit FileSettler(AssetTable& assets) : assets_(assets) {}

  void Settle(Asset& asset) {
    const Reach reach = WithInputs(asset);
    asset.stage = reach.stage;
    asset.excluded_regions = reach.excluded_regions;
    if (!asset.analysis.derived) return;
    const Reach own = OfSource(asset);
    const auto& inputs = asset.analysis.includes;
    const auto cause = std::ranges::find_if(
        inputs, [&](const IncludedFile& input) { return own.Within(OfInput(input)) != own; });
    if (cause == inputs.end()) return;
    asset.analysis.problems.Edit().push_back(
        {Warning(codes::kStage,
                 fmt::format("this is made from '{}', and so is left out wherever that is",
                             cause->file.path),
                 "give it that stage and those regions too, or narrow its inputs")
             .In(asset.file.path)});
  }

 private:
  Reach OfSource(const Asset& asset) {
    Reach reach{OwnStage(asset), asset.traits->excluded_regions};
    if (asset.specialization() != Specialization{}) {
      if (const Asset* base = assets_.Find(KeyOf(asset.id(), {})))
        reach = reach.Within({OwnStage(*base), base->traits->excluded_regions});
      // A file made for a region stands in for one that the region excludes.
      reach.excluded_regions &= ~(1U << asset.specialization().region);
    }
    const Asset* importer = asset.importer ? assets_.Find(*asset.importer) : nullptr;
    return importer != nullptr ? reach.Within(WithInputs(*importer)) : reach;
  }

  Reach OfInput(const IncludedFile& input) {
    const Asset* asset = assets_.Find(input.asset);
    if (asset == nullptr) return {};
    return input.content == IncludedFile::Content::kResult ? WithInputs(*asset) : OfSource(*asset);
  }

  Reach WithInputs(const Asset& asset) {
    if (!asset.analysis.derived) return OfSource(asset);
    if (const auto [known, is_new] = derived_.try_emplace(asset.key); !is_new) return known->second;
    Reach reach = OfSource(asset);
    for (const IncludedFile& input : asset.analysis.includes) reach = reach.Within(OfInput(input));
    return derived_[asset.key] = reach;
  }

  AssetTable& assets_;
  std::map<AssetKey, Reach> derived_;
};

void SettlePart(Graph& graph, AssetKey key, std::vector<const Asset*> parents) {
  const Asset* known = graph.assets.Find(key);
  if (known == nullptr || !known->IsPart()) return;
  for (const Asset* parent : ParentsOf(graph, *known)) parents.push_back(parent);
  if (parents.empty()) return graph.assets.Remove(key);
  Asset& part = graph.assets.Change(key);
  part.stage = Environment::kDevelopment;
  part.excluded_regions = ~0U;
  for (const Asset* parent : parents) {
    part.stage = std::max(part.stage, parent->stage);
    part.excluded_regions &= parent->excluded_regions;
  }
}

}  // namespace

std::vector<const Asset*> ParentsOf(Graph& graph, const Asset& part) {
  if (const Asset* importer = part.importer ? graph.assets.Find(*part.importer) : nullptr)
    return {importer};
  std::vector<const Asset*> parents;
  for (const AssetTable::User& user : graph.assets.UsersOf(part.NameHash())) {
    const Asset* parent = user.kind == LookupKind::kPart ? graph.assets.Find(user.key) : nullptr;
    if (parent != nullptr && std::ranges::count(parent->LinksAt(0), part.key, &Link::target) > 0) {
      parents.push_back(parent);
    }
  }
  std::ranges::sort(parents, {},
                    [](const Asset* parent) { return std::string_view(parent->file.path); });
  return parents;
}

void SettleMembership(Graph& graph) {
  // Those that an edit began or ceased to use, with the edited assets that use them now.
  std::map<AssetKey, std::vector<const Asset*>> parts;
  FileSettler files(graph.assets);
  for (const AssetTable::Edit& edit : graph.assets.edits()) {
    if (edit.before != nullptr) ForEachPart(*edit.before, [&](AssetKey part) { parts[part]; });
    if (edit.after == nullptr) continue;
    if (edit.after->IsPart()) {
      parts.try_emplace(edit.key);
      continue;
    }
    files.Settle(*edit.after);
    ForEachPart(*edit.after, [&](AssetKey part) { parts[part].push_back(edit.after); });
  }
  for (auto& [key, parents] : parts) SettlePart(graph, key, std::move(parents));
}

}  // namespace databuild
