#include "databuild/move/move_repair.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/graph/names.h"
#include "databuild/move/earlier_files.h"
#include "databuild/move/move_rules.h"
#include "databuild/move/reference_repair.h"

namespace databuild {
namespace {

// The plan for one reading of what moved where.
class Repairer {
 public:
  Repairer(Graph& graph, PathChange root) : graph_(graph), root_(std::move(root)) {}

  Status Plan() {
    FindMoved();
    if (plan_.report.moved.empty()) return {};
    PlanSidecars();
    ReferenceRepair references(graph_, root_, plan_);
    for (const Asset* asset : Suspects()) DB_TRY(references.Add(*asset, TraitsOf(*asset)));
    for (const auto& [path, rewrite] : plan_.rewrites) plan_.report.rewritten.push_back(path);
    for (const std::string& path : UnscannedFiles(graph_)) {
      if (!plan_.rewrites.contains(path)) plan_.report.warnings.push_back(NotLookedAt(path));
    }
    signs_ += references.outdated_names();
    return graph_.database.status();
  }

  /// How much shows that this move was made.
  size_t signs() const { return signs_; }

  MovePlan Finish() && {
    KeptIds kept;
    for (const auto& [from, to] : plan_.report.moved) {
      const Asset* asset = AssetAt(to);
      if (asset == nullptr) continue;
      const Identity old = graph_.classifier.Identify(from);
      const std::string& sidecar = SidecarOf(*asset);
      if (RulesDifferAt(graph_, graph_.classifier.Classify(from, old, sidecar, {asset->Use()}), to,
                        sidecar, asset->Use()))
        plan_.report.warnings.push_back(RulesDiffer(to));
      if (const Asset* left = FindFile(graph_, old, true)) {
        if (Fold(asset->name()) != old.folded)
          plan_.report.warnings.push_back(LeftBehind(*left, to));
      } else if (CanTakeId(*asset, old)) {
        kept.try_emplace(old.folded, Fold(asset->name()), graph_.ids.IdOf(old.folded));
      }
    }
    // Godot's .uid files are assets too.
    for (const auto& [from, to] : plan_.renames) {
      const Asset* sidecar = AssetAt(from);
      if (sidecar == nullptr) continue;
      plan_.report.moved.emplace_back(from, to);
      kept.try_emplace(Fold(sidecar->name()), graph_.classifier.Identify(to).folded, sidecar->id());
    }
    KeepIds(graph_, kept);
    return std::move(plan_);
  }

 private:
  std::string OnDisk(const std::string& path) const {
    return JoinPath(graph_.project.assets_folder, path);
  }
  const Asset* AssetAt(const std::string& path) const {
    return FindFile(graph_, graph_.classifier.Identify(path));
  }

  bool WasThere(const std::string& path) const {
    return std::ranges::any_of(records_, [&](const auto& record) { return record.contains(path); });
  }

  // Files may have gone into a folder that had others, which keep their own GUIDs.
  void FindMoved() {
    records_ = EarlierFiles(graph_, root_.before, root_.after);
    for (const std::string& path : graph_.sources.FilesUnder(root_.after)) {
      if (!IsWithin(path, root_.after)) continue;
      std::string old = Rerooted(path, {root_.after, root_.before});
      if (WasThere(old) || graph_.ids.Recorded(graph_.classifier.Identify(old).folded)) {
        ++signs_;
      } else if (WasThere(path)) {
        continue;
      }
      moved_.insert(path);
      plan_.report.moved.emplace_back(std::move(old), path);
    }
  }

  void PlanSidecars() {
    // Unity gives folders sidecars too.
    std::map<std::string, std::string> owners;
    for (const auto& [from, to] : plan_.report.moved) {
      for (std::string path = to; IsWithin(path, root_.after); path = std::string(FolderOf(path)))
        owners[Rerooted(path, {root_.after, root_.before})] = path;
    }
    for (const auto& [from, to] : owners) {
      for (const std::string suffix : kSidecarSuffixes) {
        if (!IsFile(OnDisk(from + suffix))) continue;
        ++signs_;
        if (StatusOf(OnDisk(to + suffix))) {
          plan_.report.warnings.push_back(
              Warning(codes::kSidecarIgnored,
                      fmt::format("this was left behind, and '{}' exists already", to + suffix),
                      "keep the one that is right, and remove this")
                  .In(from + suffix));
          continue;
        }
        plan_.renames.emplace_back(from + suffix, to + suffix);
        if (suffix != ".meta") continue;
        if (Result<Bytes> text = ReadFile(OnDisk(from + suffix)); text.ok())
          arriving_sidecars_[to] = *std::move(text);
      }
    }
  }

  const Bytes& SidecarOf(const Asset& asset) const {
    const auto arriving = arriving_sidecars_.find(asset.file.path);
    return arriving != arriving_sidecars_.end() ? arriving->second : *asset.file.sidecar;
  }
  // A sidecar may say what the file is, and how it names others.
  Traits TraitsOf(const Asset& asset) const {
    const std::string& path = asset.file.path;
    if (!arriving_sidecars_.contains(path)) return *asset.traits;
    return graph_.classifier.Classify(path, graph_.classifier.Identify(path), SidecarOf(asset));
  }

  // The index has the names that were looked for and not found, too.
  std::set<const Asset*> Suspects() {
    std::set<const Asset*> suspects;
    std::set<uint64_t> names;
    for (const auto& [from, to] : plan_.report.moved) {
      if (const Asset* asset = AssetAt(to)) AddWithImports(graph_, *asset, suspects);
      const std::string old = graph_.classifier.Identify(from).folded;
      names.insert({Hash64(old), Hash64(graph_.classifier.Identify(to).folded), FolderName("")});
      for (std::string_view above = FolderOf(old); !above.empty(); above = FolderOf(above))
        names.insert(FolderName(above));
    }
    for (const uint64_t name : names) {
      for (const AssetTable::User& user : graph_.assets.UsersOf(name))
        suspects.insert(graph_.assets.Find(user.key));
    }
    for (const Asset* package : PackageFiles(graph_)) suspects.insert(package);
    suspects.erase(nullptr);
    return suspects;
  }

  // It is free, and the whole family has moved. An earlier repair has taken the old name's line
  // out of the id file, and what it recorded stands.
  bool CanTakeId(const Asset& asset, const Identity& old) const {
    const uint32_t id = graph_.ids.IdOf(old.folded);
    const auto has_moved = [&](const Asset* member) {
      return moved_.contains(member->file.path) || !WasThere(member->file.path);
    };
    return graph_.assets.FamilyOf(id).empty() && !graph_.ids.Reserves(id, old.folded) &&
           (graph_.ids.Recorded(old.folded) || !graph_.ids.Recorded(Fold(asset.name()))) &&
           std::ranges::all_of(graph_.assets.FamilyOf(asset.id()), has_moved);
  }

  static Diagnostic LeftBehind(const Asset& specialization, const std::string& moved) {
    return Warning(codes::kNotRewritten,
                   fmt::format("this was left behind by '{}', and keeps their GUID and references",
                               moved),
                   "move it too, and run this command again")
        .In(specialization.file.path);
  }

  Graph& graph_;
  const PathChange root_;
  MovePlan plan_;
  std::vector<std::set<std::string>> records_;
  /// These two are by new path.
  std::set<std::string> moved_;
  std::map<std::string, Bytes> arriving_sidecars_;
  size_t signs_ = 0;
};

// Moving a folder's files one by one leaves the folder, perhaps with their sidecars.
bool IsGone(const std::string& path) {
  if (!IsFolder(path)) return !StatusOf(path);
  const Result<std::vector<std::string>> files = ListTree(path);
  return files.ok() && std::ranges::all_of(*files, [](const std::string& file) {
           return std::ranges::any_of(kSidecarSuffixes,
                                      [&](const char* suffix) { return file.ends_with(suffix); });
         });
}

// When NEW is a path on the disk rather than an asset path, so is OLD.
std::string PathThatIsGone(const Graph& graph, const std::string& from, const std::string& to) {
  const std::string& assets = graph.project.assets_folder;
  if (ToAssetPath(graph, to) != ResolveName("", to) || from.starts_with('/')) {
    const std::string absolute = AbsolutePath(from, StatusOf(to) ? "" : graph.project.root);
    if (IsWithin(absolute, assets))
      return ResolveName("", absolute.substr(assets.size())).value_or("");
  }
  return ToAssetPath(graph, from);
}

}  // namespace

Result<std::optional<MovePlan>> PlanRepair(Graph& graph, const std::string& from,
                                           const std::string& to) {
  const std::string& assets = graph.project.assets_folder;
  const std::string before = PathThatIsGone(graph, from, to);
  const std::string after = ToAssetPath(graph, to);
  std::optional<MovePlan> plan;
  if (before.empty() || before.starts_with("..") || after.starts_with("..") ||
      !IsGone(JoinPath(assets, before)))
    return plan;
  // OLD went into the folder NEW, or became it.
  std::unique_ptr<Repairer> best;
  for (const std::string& place : {JoinPath(after, FileNameOf(before)), after}) {
    if (place.empty() || IsWithin(place, before) || !StatusOf(JoinPath(assets, place))) continue;
    auto repairer = std::make_unique<Repairer>(graph, PathChange{before, place});
    DB_TRY(repairer->Plan());
    if (repairer->signs() > (best != nullptr ? best->signs() : 0)) best = std::move(repairer);
  }
  if (best != nullptr) plan = std::move(*best).Finish();
  return plan;
}

}  // namespace databuild
