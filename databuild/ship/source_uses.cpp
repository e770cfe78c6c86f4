#include "databuild/ship/source_uses.h"

#include <algorithm>
#include <unordered_set>

#include "databuild/graph/source_hash.h"
#include "schema/stripping.h"

namespace databuild {
namespace {

bool MayHideOrLeaveOut(Graph& graph, const Configuration& configuration) {
  const schema::Sections kept =
      schema::SectionsFor(configuration.target, configuration.environment);
  return std::ranges::any_of(graph.assets.groups(), [&](const auto& stored) {
    const Group group = Group::Unpack(stored.first);
    if (stored.first == 0 || stored.second.assets == 0) return false;
    if (!group.Enters(configuration) || group.specialization != Specialization{}) return true;
    const schema::AssetType* type = schema::FindAssetType(graph.schema, group.type);
    return type != nullptr &&
           (type->package || schema::ReachesField(graph.schema, *type, [&](const auto& field) {
              return !schema::Keeps(kept, field);
            }));
  });
}

class UseFinder {
 public:
  UseFinder(Graph& graph, Results& results, const Configuration& configuration)
      : graph_(graph),
        results_(results),
        configuration_(configuration),
        slices_(MakePlan(graph, results, {configuration}).slices[0]) {
    for (const Asset* asset : LeftOutFiles(graph, configuration, [](TypeId) { return true; }))
      left_out_.insert(asset->key);
  }

  std::vector<Use> Run() {
    std::unordered_set<AssetKey> sheets;
    for (const Asset* sheet :
         graph_.assets.Select([](const Group& group) { return group.type == kSpreadsheetType; }))
      sheets.insert(sheet->key);
    graph_.assets.ForEachSaved([&](const Asset& asset) {
      // So that a source whose files only hidden content uses stays hidden, with its other files.
      // A spreadsheet's rows only share a file.
      if (asset.importer && !sheets.contains(*asset.importer))
        Add(asset, IdOf(*asset.importer), Use::Kind::kInput);
      if (sheets.contains(asset.key)) return;
      if (asset.PackedGroup() == 0 || asset.analysis.links.empty()) return;
      if (IsLeftOutForAnInput(asset)) return AddLinks(asset, Use::Kind::kLeftOut, InputsOf(asset));
      if (left_out_.contains(asset.key)) return AddLinks(asset, Use::Kind::kLeftOut, {});
      const bool declared = schema::FindAssetType(graph_.schema, asset.traits->type) != nullptr;
      AddLinks(asset, Use::Kind::kInput, declared ? AddFields(asset) : std::vector<uint32_t>());
    });
    return std::move(uses_);
  }

 private:
  // Its other inputs are then no more hidden than they were.
  bool IsLeftOutForAnInput(const Asset& asset) const {
    const Group own{asset.traits->type, asset.specialization(), asset.traits->stage,
                    asset.traits->excluded_regions};
    return left_out_.contains(asset.key) && !asset.importer && own.Enters(configuration_) &&
           (own.type == kAtlasType || own.type == kFontType) &&
           own.specialization == Specialization{} &&
           !Group::Unpack(asset.PackedGroup()).Enters(configuration_);
  }

  static std::vector<uint32_t> InputsOf(const Asset& asset) {
    std::vector<uint32_t> ids;
    for (const IncludedFile& included : asset.analysis.includes)
      ids.push_back(IdOf(included.asset));
    std::ranges::sort(ids);
    return ids;
  }

  void Add(const Asset& from, uint32_t to, Use::Kind kind) {
    if (to != from.id()) uses_.push_back({from.id(), to, kind});
  }

  // Assets come in key order, and a range of rows is read much faster than each by itself.
  const CompiledRow* RowOf(const Asset& asset) {
    constexpr uint32_t kWithinRange = UINT32_MAX >> CompiledTable::kMaxShardBits;
    const uint32_t first = asset.id() & ~kWithinRange;
    if (std::exchange(range_, first) != first) rows_in_range_.clear();
    const auto [place, is_new] = rows_in_range_.try_emplace(asset.traits->type);
    std::vector<CompiledRow>& rows = place->second;
    if (is_new)
      rows =
          results_.rows.Range(slices_.at(asset.traits->type).compiler, first, first | kWithinRange);
    const auto found = std::ranges::lower_bound(rows, asset.key, {}, &CompiledRow::key);
    return found != rows.end() && found->key == asset.key ? &*found : nullptr;
  }

  // Only the compiled form shows which fields were stripped. Returns the ids that fields name.
  std::vector<uint32_t> AddFields(const Asset& asset) {
    const CompiledRow* row = RowOf(asset);
    const bool known = row != nullptr && row->result.ok() &&
                       row->source_hash == SourceHashFor(asset, configuration_.target.name);
    std::vector<uint32_t> kept;
    for (const Reference& reference : known ? row->result.references : std::vector<Reference>()) {
      kept.push_back(reference.target.id());
      if (reference.weak) Add(asset, kept.back(), Use::Kind::kWeak);
    }
    std::ranges::sort(kept);
    std::vector<uint32_t> named;
    for (const Link& link : asset.LinksAt(0)) {
      if (!link.target || link.request.kind == LinkKind::kDependency) continue;
      named.push_back(link.guid.id());
      if (!std::ranges::binary_search(kept, named.back()))
        Add(asset, named.back(), known ? Use::Kind::kLeftOut : Use::Kind::kWeak);
    }
    std::ranges::sort(named);
    return named;
  }

  void AddLinks(const Asset& asset, Use::Kind kind, const std::vector<uint32_t>& except) {
    ForEachLink(asset, [&](const Link& link) {
      if (link.target && !std::ranges::binary_search(except, link.guid.id()))
        Add(asset, link.guid.id(), kind);
      if (link.file.value_or(0) == 0) return;
      const uint32_t input = IdOf(asset.analysis.includes[*link.file - 1].asset);
      if (std::ranges::binary_search(except, input)) return;
      // Nobody chose a pattern's match, so taking it in releases nothing that is hidden.
      const bool by_chance = link.IsImplied() && kind == Use::Kind::kInput;
      Add(asset, input, by_chance ? Use::Kind::kWeak : kind);
    });
  }

  Graph& graph_;
  Results& results_;
  const Configuration& configuration_;
  const std::map<TypeId, Slice> slices_;
  std::unordered_set<AssetKey> left_out_;
  uint32_t range_ = 0;
  std::map<TypeId, std::vector<CompiledRow>> rows_in_range_;
  std::vector<Use> uses_;
};

}  // namespace

std::vector<const Asset*> LeftOutFiles(Graph& graph, const Configuration& configuration,
                                       const std::function<bool(TypeId)>& wanted) {
  // An untagged file that enters is left out only for a tagged one.
  std::set<uint32_t> ids;
  for (const Asset* asset : graph.assets.Select([&](const Group& group) {
         return !group.Enters(configuration) ? wanted(group.type)
                                             : group.specialization != Specialization{};
       }))
    ids.insert(asset->id());
  std::vector<const Asset*> files;
  for (const uint32_t id : ids) {
    const Asset* chosen = ChosenFile(graph, id, configuration);
    for (const Asset* member : graph.assets.FamilyOf(id)) {
      if (member != chosen && member->PackedGroup() != 0 && wanted(member->traits->type))
        files.push_back(member);
    }
  }
  return files;
}

std::vector<Use> FindUses(Graph& graph, Results& results, const Configuration& configuration) {
  if (!MayHideOrLeaveOut(graph, configuration)) return {};
  return UseFinder(graph, results, configuration).Run();
}

}  // namespace databuild
