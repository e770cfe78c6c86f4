#include "databuild/move/move.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/graph/names.h"
#include "databuild/graph/parts.h"
#include "databuild/graph/source_matcher.h"
#include "databuild/move/move_journal.h"
#include "databuild/move/move_repair.h"
#include "databuild/move/move_rules.h"

namespace databuild {
namespace {

class Mover {
 public:
  explicit Mover(Graph& graph) : graph_(graph) {}

  Result<MovePlan> Run(const std::string& from, const std::string& to) {
    DB_TRY(PlanRenames(from, to));
    for (const Asset* asset : AffectedAssets()) {
      for (size_t file = 0; file < asset->tree_size(); ++file) DB_TRY(PlanRewrite(*asset, file));
      CheckListed(*asset);
    }
    PlanIds();
    DB_TRY(graph_.database.status());
    for (const auto& [path, rewrite] : rewrites_) report_.rewritten.push_back(NewPath(path));
    return MovePlan{std::move(report_), std::move(renames_), std::move(rewrites_)};
  }

 private:
  std::string OnDisk(const std::string& path) const {
    return JoinPath(graph_.project.assets_folder, path);
  }
  // In a workspace, a source need not be on the disk.
  std::vector<std::string> SourcesAt(const std::string& path) const {
    if (!graph_.provider.Lends() || path.ends_with(".meta")) return {};
    std::vector<std::string> files = graph_.sources.FilesUnder(path);
    std::erase_if(files, [&](const std::string& file) { return !IsWithin(file, path); });
    return files;
  }
  bool Exists(const std::string& path) const {
    return StatusOf(OnDisk(path)) || !SourcesAt(path).empty();
  }
  bool NamesFolder(const std::string& path) const {
    if (StatusOf(OnDisk(path))) return IsFolder(OnDisk(path));
    const std::vector<std::string> files = SourcesAt(path);
    return !files.empty() && files[0] != path;
  }
  const Asset* AssetAt(const std::string& path) {
    return FindFile(graph_, graph_.classifier.Identify(path));
  }

  Status PlanRenames(const std::string& from, std::string to) {
    if (from.empty() || from.starts_with("..") || !Exists(from)) return NoSuchAsset(graph_, from);
    if (NamesFolder(to)) to = JoinPath(to, FileNameOf(from));
    if (IsWithin(to, from))
      return Error(codes::kBadMove, fmt::format("cannot move '{}' into itself", from),
                   "choose another place");
    DB_TRY(AddRename(from, to));
    const Asset* asset = NamesFolder(from) ? nullptr : AssetAt(from);
    if (asset != nullptr && asset->specialization() == Specialization{})
      DB_TRY(AddSpecializations(*asset, to));

    for (const auto& [old_root, new_root] : renames_) {
      for (const std::string& path : graph_.sources.FilesUnder(old_root)) {
        if (IsWithin(path, old_root))
          report_.moved.emplace_back(path, new_root + path.substr(old_root.size()));
      }
    }
    for (const auto& [old_path, new_path] : report_.moved) {
      const Asset* occupant = AssetAt(new_path);
      if (occupant != nullptr && occupant->file.path != old_path)
        return Occupied(occupant->file.path);
      new_paths_[Fold(old_path)] = new_path;
    }
    return {};
  }

  static Diagnostic Occupied(const std::string& path) {
    return Error(codes::kBadMove, fmt::format("'{}' exists already", path),
                 "remove it, or choose another name");
  }

  Status AddRename(const std::string& from, const std::string& to) {
    std::vector<std::string> suffixes = {""};
    suffixes.insert(suffixes.end(), std::begin(kSidecarSuffixes), std::end(kSidecarSuffixes));
    for (const std::string& suffix : suffixes) {
      if (!Exists(from + suffix)) continue;
      if (Exists(to + suffix)) return Occupied(to + suffix);
      renames_.emplace_back(from + suffix, to + suffix);
    }
    return {};
  }

  // Their tags go before the new name's first dot.
  Status AddSpecializations(const Asset& base, const std::string& to) {
    const size_t dot = std::min(to.find('.', to.size() - FileNameOf(to).size()), to.size());
    for (const Asset* member : graph_.assets.FamilyOf(base.id())) {
      if (member->key == base.key || FolderOf(member->file.path) != FolderOf(base.file.path))
        continue;
      std::vector<std::pair<size_t, std::string>> tags;
      for (const Axis& axis : graph_.project.axes) {
        const uint8_t number = member->specialization().*axis.field;
        const std::string tag = "@" + axis.NameOf(number);
        if (number != 0) tags.emplace_back(Fold(member->file.path).rfind(Fold(tag)), tag);
      }
      std::ranges::sort(tags, std::greater());
      std::string path = to;
      for (const auto& [position, tag] : tags) path.insert(dot, tag);
      DB_TRY(AddRename(member->file.path, path));
    }
    return {};
  }

  // Also for a path that names nothing, inside a folder that moves.
  std::string NewPath(const std::string& path) const {
    const std::string folded = Fold(path);
    if (const auto found = new_paths_.find(folded); found != new_paths_.end()) return found->second;
    const auto& [old_root, new_root] = renames_.front();
    return IsWithin(folded, Fold(old_root)) ? Rerooted(path, {old_root, new_root}) : path;
  }

  std::set<const Asset*> AffectedAssets() {
    std::set<const Asset*> affected;
    for (const auto& [old_path, new_path] : report_.moved) {
      const Asset* asset = AssetAt(old_path);
      if (asset == nullptr) continue;
      AddWithImports(graph_, *asset, affected);
      for (const AssetTable::User& user : graph_.assets.UsersOf(asset->NameHash())) {
        affected.insert(graph_.assets.Find(user.key));
      }
      if (RulesDifferAt(graph_, *asset->traits, new_path, *asset->file.sidecar, asset->Use()))
        report_.warnings.push_back(RulesDiffer(new_path));
    }
    for (const Asset* package : PackageFiles(graph_)) affected.insert(package);
    affected.erase(nullptr);
    for (const std::string& path : UnscannedFiles(graph_))
      report_.warnings.push_back(NotLookedAt(NewPath(path)));
    return affected;
  }

  // The name that a request must have after the move, if its old one will no longer do.
  std::optional<std::string> NewName(const Asset& asset, size_t index, Request request) {
    Resolution found = Resolve(graph_, asset, index, request);
    // An imported file's names are relative to its source, whose own files move with it.
    const bool imported = IsInStore(asset, index);
    if (imported && found.path.empty()) return std::nullopt;
    const std::string file = imported ? JoinPath(FolderOfNames(graph_, asset, index),
                                                 FileNameOf(SourceFileOf(graph_, asset).file.path))
                                      : asset.FileAt(index).path;
    if (!request.name.ends_with(found.tail) || !found.path.ends_with(found.tail))
      found.tail.clear();
    request.name.resize(request.name.size() - found.tail.size());
    found.path.resize(found.path.size() - found.tail.size());
    if (found.target == nullptr && request.search_root) {
      // A package's pattern, which is read from the assets folder when it matches nothing nearer.
      const std::vector<PathPattern> readings = ReadingsOf(file, request.name);
      if (readings.size() == 2 && !matcher_.MatchesAnyFile(readings[0]))
        found.path = *ResolveName("", request.name);
    }
    if (request.kind == LinkKind::kPart || found.path.empty()) return std::nullopt;
    const std::optional<std::string> name =
        NameAfterMove(request, {file, NewPath(file)}, {found.path, NewPath(found.path)});
    return name ? std::optional(*name + found.tail) : std::nullopt;
  }

  void CheckListed(const Asset& asset) {
    const PathChange file{asset.file.path, NewPath(asset.file.path)};
    std::set<std::string> outdated;
    for (const Link& link : asset.LinksAt(0)) {
      if (link.IsImplied() || link.request.role != kListedRole) continue;
      const std::optional<std::string> name = NewName(asset, 0, link.request);
      if (name && outdated.insert(link.request.name).second)
        report_.warnings.push_back(ListedNameOutdated(file.after, {link.request.name, *name}));
    }
    glob_losses_.Warn(asset.traits->references, outdated, file);
  }

  Status PlanRewrite(const Asset& asset, size_t index) {
    const SourceFile& file = asset.FileAt(index);
    // An include may have very many users.
    if (rewrites_.contains(file.path) ||
        !planned_.emplace(file.path, asset.traits->type, asset.RoleAt(index)).second)
      return {};
    std::vector<Rename> renames;
    std::unordered_set<std::string> renamed;
    for (const Link& link : asset.LinksAt(index)) {
      if (link.IsImplied() || link.request.role == kListedRole ||
          renamed.contains(link.request.name))
        continue;
      if (std::optional<std::string> name = NewName(asset, index, link.request)) {
        renamed.insert(link.request.name);
        renames.push_back({link.request.name, *std::move(name)});
      }
    }
    if (renames.empty()) return {};
    if (IsInStore(asset, index)) {
      return Error(codes::kCannotRewrite, "this file is imported, and so cannot be edited",
                   fmt::format("move the file yourself, and have its source name '{}' for '{}'",
                               renames[0].to, renames[0].from))
          .In(file.path);
    }
    ScanInput input{.suffix = asset.SuffixAt(index), .role = asset.RoleAt(index)};
    DB_ASSIGN(input.bytes, graph_.reader.Read(file));
    Result<Bytes> edited = graph_.BuilderOf(asset).Rewrite(input, renames);
    if (!edited.ok()) return edited.error().In(file.path);
    rewrites_[file.path] = {std::move(input.bytes), *std::move(edited)};
    return {};
  }

  // An id follows its asset when the whole family moves to a name that is free.
  void PlanIds() {
    KeptIds kept;
    for (const auto& [old_path, new_path] : report_.moved) {
      const Asset* asset = AssetAt(old_path);
      const Identity identity = graph_.classifier.Identify(new_path);
      if (asset == nullptr || FindFile(graph_, identity, true) != nullptr) continue;
      const auto moves = [&](const auto& member) {
        return new_paths_.contains(Fold(member->file.path));
      };
      if (std::ranges::all_of(graph_.assets.FamilyOf(asset->id()), moves)) {
        kept.try_emplace(Fold(asset->name()), identity.folded, asset->id());
      }
    }
    KeepIds(graph_, kept);
  }

  Graph& graph_;
  MoveReport report_;
  /// What moves on the disk, the file or folder that was named first.
  std::vector<std::pair<std::string, std::string>> renames_;
  /// By folded old path.
  std::map<std::string, std::string> new_paths_;
  /// By old path.
  std::map<std::string, MovePlan::Rewrite> rewrites_;
  /// The files whose names have been looked at, with the type and the role that they were read as.
  std::set<std::tuple<std::string, TypeId, std::string>> planned_;
  SourceMatcher matcher_{graph_};
  GlobLosses glob_losses_{graph_, report_};
};

}  // namespace

Result<MovePlan> PlanMove(Graph& graph, const std::string& from, const std::string& to) {
  const std::string source = ToAssetPath(graph, from);
  // When OLD is a path on the disk rather than an asset path, so is NEW.
  std::optional<std::string> target = ResolveName("", to);
  if (source != ResolveName("", from)) {
    const std::string absolute = AbsolutePath(to, StatusOf(from) ? "" : graph.project.root);
    if (IsWithin(absolute, graph.project.assets_folder)) {
      target = ResolveName("", absolute.substr(graph.project.assets_folder.size()));
    }
  }
  if (!target) {
    return Error(codes::kBadMove, fmt::format("'{}' is outside the assets folder", to),
                 "give a path relative to the assets folder");
  }
  if (to.ends_with('/') && FindFile(graph, graph.classifier.Identify(source)) != nullptr) {
    target = JoinPath(*target, FileNameOf(source));
  }
  return Mover(graph).Run(source, *target);
}

Result<MoveReport> MoveAssets(Graph& graph, const std::string& from, const std::string& to) {
  DB_ASSIGN(std::optional<MovePlan> repair, PlanRepair(graph, from, to));
  DB_ASSIGN(MovePlan plan,
            repair ? Result<MovePlan>(*std::move(repair)) : PlanMove(graph, from, to));
  const bool keeps_ids = !graph.ids.unsaved_name().empty();
  DB_TRY(MakeMove(graph.project, plan, keeps_ids ? std::optional(graph.ids.Text()) : std::nullopt));
  return std::move(plan.report);
}

}  // namespace databuild
