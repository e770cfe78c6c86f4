#include "databuild/graph/feeders.h"

#include <algorithm>
#include <map>
#include <set>

#include "builders/package/package_builder.h"
#include "core/path.h"
#include "core/text.h"
#include "databuild/graph/names.h"
#include "databuild/graph/source_matcher.h"

namespace databuild {
namespace {

enum Need : uint8_t { kReferredTo = 1, kIncluded = 2 };

// Calls `visit` with the id of each file that the asset includes, and each Raw one that it refers
// to.
template <typename Visit>
void ForEachNeed(const Asset& asset, const Visit& visit) {
  for (const IncludedFile& included : asset.analysis.includes)
    visit(IdOf(included.asset), kIncluded);
  if (!asset.analysis.refers_to_raw) return;
  ForEachLink(asset, [&](const Link& link) {
    if (link.RefersToRaw()) visit(link.guid.id(), kReferredTo);
  });
}

class FeederSettler {
 public:
  explicit FeederSettler(Graph& graph) : graph_(graph), assets_(graph.assets) {}

  void Run() {
    for (const AssetTable::Edit& edit : assets_.edits()) {
      if (edit.before != nullptr) Note(*edit.before, false);
      if (edit.after == nullptr) continue;
      edit.after->wanted = true;
      edit.after->unused = false;
      Note(*edit.after, true);
    }
    for (const auto& [id, needs] : due_) Settle(id, needs);
  }

 private:
  void Note(const Asset& asset, bool is_current) {
    if (asset.traits->feeder) due_[asset.id()];
    ForEachNeed(asset, [&](uint32_t id, Need need) { due_[id] |= is_current ? need : 0; });
    if (asset.traits->type != kPackageType) return;
    if (is_current) edited_packages_.push_back(&asset);
    for (const PathPattern& root : RootsOf(asset)) {
      for (const std::string& path : matcher_.Files(root)) {
        if (!graph_.builders.MatchName(Fold(FileNameOf(path))).feeder) continue;
        if (const Asset* file = FindFile(graph_, graph_.classifier.Identify(path)))
          due_[file->id()];
      }
    }
  }

  // Each by the reading that the package resolver takes.
  std::vector<PathPattern> RootsOf(const Asset& package) {
    std::vector<PathPattern> roots;
    for (const Link& link : package.LinksAt(0)) {
      if (link.request.role != kRootRole || link.target) continue;
      for (PathPattern& reading : ReadingsOf(package.name(), link.request.name)) {
        const bool matches = matcher_.MatchesAnyFile(reading);
        roots.push_back(std::move(reading));
        if (matches) break;
      }
    }
    return roots;
  }

  // Of all that are due, at once: there may be thousands of these, and of roots.
  std::set<AssetKey> FindRootFeeders() {
    std::vector<AssetKey> keys;
    PathIndex index;
    for (const auto& [id, needs] : due_) {
      for (const Asset* member : assets_.FamilyOf(id)) {
        if (!member->traits->feeder) continue;
        for (const std::string* name : {&member->name(), &member->file.path})
          index.Add(Fold(*name), static_cast<uint32_t>(keys.size()));
        keys.push_back(member->key);
      }
    }
    std::vector<const Asset*> packages = PackageFiles(graph_);
    std::erase_if(packages, [&](const Asset* each) { return assets_.IsEdited(each->key); });
    packages.insert(packages.end(), edited_packages_.begin(), edited_packages_.end());
    std::set<AssetKey> found;
    for (const Asset* package : packages) {
      for (const PathPattern& root : RootsOf(*package)) {
        index.ForEachMatch(root, [&](uint32_t number) {
          found.insert(keys[number]);
          return true;
        });
      }
    }
    return found;
  }

  bool IsRoot(const Asset& feeder) {
    if (!roots_) roots_ = FindRootFeeders();
    return roots_->contains(feeder.key);
  }

  int SavedNeeds(const Asset& feeder, int known) {
    for (const AssetTable::User& user : assets_.UsersOf(feeder.NameHash())) {
      // One user that reads it is enough, and a shared include has very many.
      if ((known & kReferredTo) != 0) break;
      if (user.kind != LookupKind::kIdentity && (known & kIncluded) != 0) continue;
      const Asset* asset = assets_.Find(user.key);
      if (asset != nullptr)
        ForEachNeed(*asset, [&](uint32_t id, Need need) { known |= id == feeder.id() ? need : 0; });
    }
    return known;
  }

  void Settle(uint32_t id, int edited_needs) {
    for (const Asset* member : assets_.FamilyOf(id)) {
      if (!member->traits->feeder) continue;
      const int needs = SavedNeeds(*member, edited_needs);
      const bool idle = needs == 0 && !member->importer;
      const bool wanted = (needs & kReferredTo) != 0 || (idle && IsRoot(*member));
      if (member->wanted == wanted && member->unused == (idle && !wanted)) continue;
      Asset& changed = assets_.Change(member->key);
      changed.wanted = wanted;
      changed.unused = idle && !wanted;
    }
  }

  Graph& graph_;
  AssetTable& assets_;
  SourceMatcher matcher_{graph_};
  /// By id, with what edited assets need it for.
  std::map<uint32_t, int> due_;
  std::vector<const Asset*> edited_packages_;
  std::optional<std::set<AssetKey>> roots_;
};

}  // namespace

void SettleFeeders(Graph& graph) { FeederSettler(graph).Run(); }

}  // namespace databuild
