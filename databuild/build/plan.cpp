#include "databuild/build/plan.h"

#include <fmt/core.h>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/build/resolver.h"

namespace databuild {

Plan MakePlan(Workspace& workspace, const std::vector<Configuration>& configurations) {
  Plan plan{configurations};
  for (const Configuration& configuration : configurations) {
    std::map<TypeId, Slice>& slices = plan.slices.emplace_back();
    for (const auto& [packed, state] : workspace.assets.groups()) {
      const Group group = Group::Unpack(packed);
      if (packed != 0 && state.assets > 0 && group.Enters(configuration))
        slices[group.type].groups.push_back(packed);
    }
    for (auto& [type, slice] : slices) {
      const Builder& builder = *workspace.builders.Find(type);
      slice.compiler =
          workspace.compiled
              .CompilerFor(builder.info(), workspace.builders.VersionOf(type),
                           builder.Options(configuration.target, configuration.environment),
                           workspace.assets.next_generation() - 1)
              .id;
      plan.groups[slice.compiler].insert(slice.groups.begin(), slice.groups.end());
    }
  }
  return plan;
}

const Asset* ChosenFile(Workspace& workspace, uint32_t id, const Configuration& configuration) {
  const Asset* best = nullptr;
  for (const Asset* asset : workspace.assets.FamilyOf(id)) {
    const int64_t group = asset->PackedGroup();
    if (group == 0 || !Group::Unpack(group).Enters(configuration)) continue;
    if (best == nullptr || asset->specialization().rank() >= best->specialization().rank())
      best = asset;
  }
  return best;
}

Result<Selection> Selection::Parse(Workspace& workspace, const std::vector<std::string>& words) {
  Selection selection;
  for (const std::string& word : words) {
    const Builder* builder = workspace.builders.Find(word);
    if (word == "all") {
      selection.all_ = true;
      continue;
    }
    // `sound` may be both a type and a folder, and then means both.
    if (builder == nullptr || builder->info().type != word) {
      const Status added = selection.AddPath(workspace, word);
      if (builder == nullptr) DB_TRY(added);
    }
    if (builder == nullptr) continue;
    selection.types_.insert(builder->info().type_id);
    const auto has_parts = [&](const Group& group) {
      return builder->info().splits && group.type == builder->info().type_id;
    };
    for (const Asset* asset : workspace.assets.Select(has_parts)) selection.AddAsset(*asset);
  }
  return selection;
}

Selection Selection::AffectedBy(Workspace& workspace, const std::vector<std::string>& paths) {
  Selection selection;
  const auto add = [&](const Asset& asset) {
    for (const Asset* member : workspace.assets.FamilyOf(asset.id())) selection.AddAsset(*member);
  };
  std::vector<uint64_t> names;
  for (const std::string& path : paths) {
    const Identity identity = workspace.classifier.Identify(path);
    names.push_back(Hash64(identity.folded));
    if (const Asset* asset = FindFile(workspace, identity, true)) add(*asset);
  }
  std::unordered_set<uint64_t> seen(names.begin(), names.end());
  for (size_t next = 0; next < names.size(); ++next) {
    for (const AssetTable::User& found : workspace.assets.UsersOf(names[next])) {
      const Asset* user = workspace.assets.Find(found.key);
      if (user == nullptr) continue;
      add(*user);
      if (found.kind == LookupKind::kContent && seen.insert(user->NameHash()).second)
        names.push_back(user->NameHash());
    }
  }
  return selection;
}

Status Selection::AddPath(Workspace& workspace, const std::string& word) {
  const std::string path = ToAssetPath(workspace.project, word);
  std::vector<std::string> files = workspace.sources.FilesUnder(path);
  files.push_back(path);
  bool found = false;
  for (const std::string& file : files) {
    const Asset* asset = FindFile(workspace, workspace.classifier.Identify(file), true);
    if (asset == nullptr) continue;
    found = true;
    for (const Asset* member : workspace.assets.FamilyOf(asset->id())) AddAsset(*member);
  }
  if (found) return {};
  Diagnostic error = NoSuchAsset(workspace, path);
  if (const std::string type = Nearest(word, workspace.builders.Names()); !type.empty()) {
    error.fix = fmt::format("did you mean the type '{}'?", type);
  }
  return error;
}

void Selection::AddAsset(const Asset& asset) {
  ids_.insert(asset.id());
  for (const Link& link : asset.LinksAt(0)) {
    if (link.request.kind == LinkKind::kPart) ids_.insert(link.guid.id());
  }
}

bool Selection::Contains(const Asset& asset) const {
  return all_ || types_.contains(asset.traits->type) || ids_.contains(asset.id());
}

std::string ToAssetPath(const Project& project, const std::string& word) {
  std::string path = ResolveName("", word).value_or(word);
  if (StatusOf(JoinPath(project.assets_folder, path)) && !path.starts_with("..")) return path;
  for (const std::string& base : {std::string(), project.root}) {
    const std::string absolute = AbsolutePath(word, base);
    if (IsWithin(absolute, project.assets_folder) && StatusOf(absolute)) {
      return ResolveName("", absolute.substr(project.assets_folder.size())).value_or(path);
    }
  }
  // In a workspace, the file need not be on the disk.
  const std::string in_project = AbsolutePath(word, project.root);
  if (IsWithin(in_project, project.assets_folder) && Binding::ExistsIn(project.root))
    return ResolveName("", in_project.substr(project.assets_folder.size())).value_or(path);
  return path;
}

std::string NearestFile(Workspace& workspace, const std::string& path, size_t* names_compared) {
  const std::string folder(FolderOf(path));
  std::vector<std::string> names;
  const auto type_of = [&](std::string_view name) {
    return workspace.builders.MatchName(Fold(name)).builder;
  };
  const Builder* wanted = type_of(FileNameOf(path));
  for (SourceRow& row : workspace.sources.Load(folder)) {
    if (names_compared != nullptr) ++*names_compared;
    if (type_of(row.file.path) == wanted) names.push_back(std::move(row.file.path));
  }
  const std::string nearest = Nearest(FileNameOf(path), names);
  return nearest.empty() ? "" : JoinPath(folder, nearest);
}

Diagnostic NoSuchAsset(Workspace& workspace, const std::string& path) {
  const std::string nearest = NearestFile(workspace, path);
  return Error("no-such-asset", fmt::format("there is no asset '{}'", path),
               nearest.empty() ? "give a path relative to the assets folder"
                               : fmt::format("did you mean '{}'?", nearest));
}

}  // namespace databuild
