#include "databuild/graph/selection.h"

#include <fmt/core.h>

#include "core/text.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/graph/names.h"

namespace databuild {

Result<Selection> Selection::Parse(Graph& graph, const std::vector<std::string>& words) {
  Selection selection;
  for (const std::string& word : words) {
    const Builder* builder = graph.builders.Find(word);
    if (word == "all") {
      selection.all_ = true;
      continue;
    }
    // `sound` may be both a type and a folder, and then means both.
    if (builder == nullptr || builder->info().type != word) {
      const Status added = selection.AddPath(graph, word);
      if (builder == nullptr) DB_TRY(added);
    }
    if (builder == nullptr) continue;
    selection.types_.insert(builder->info().type_id);
    const auto has_parts = [&](const Group& group) {
      return builder->info().splits && group.type == builder->info().type_id;
    };
    for (const Asset* asset : graph.assets.Select(has_parts)) selection.AddAsset(graph, *asset);
  }
  return selection;
}

Selection Selection::All() {
  Selection selection;
  selection.all_ = true;
  return selection;
}

Selection Selection::AffectedBy(Graph& graph, const std::vector<std::string>& paths) {
  Selection selection;
  const auto add = [&](const Asset& asset) {
    for (const Asset* member : graph.assets.FamilyOf(asset.id()))
      selection.AddAsset(graph, *member);
  };
  std::vector<uint64_t> names;
  for (const std::string& path : paths) {
    const Identity identity = graph.classifier.Identify(path);
    names.insert(names.end(), {Hash64(identity.folded), ImportsName(identity.folded)});
    if (const Asset* asset = FindFile(graph, identity, true)) add(*asset);
  }
  std::unordered_set<uint64_t> seen(names.begin(), names.end());
  for (size_t next = 0; next < names.size(); ++next) {
    for (const AssetTable::User& found : graph.assets.UsersOf(names[next])) {
      const Asset* user = graph.assets.Find(found.key);
      if (user == nullptr) continue;
      add(*user);
      if (found.kind == LookupKind::kContent && seen.insert(user->NameHash()).second)
        names.insert(names.end(), {user->NameHash(), ImportsName(Fold(user->name()))});
    }
  }
  return selection;
}

Status Selection::AddPath(Graph& graph, const std::string& word) {
  const std::string path = ToAssetPath(graph, word);
  std::vector<std::string> files = graph.sources.FilesUnder(path);
  files.push_back(path);
  bool found = false;
  for (const std::string& file : files) {
    const Asset* asset = FindFile(graph, graph.classifier.Identify(file), true);
    if (asset == nullptr) asset = FindImported(graph, file);
    if (asset == nullptr) continue;
    found = true;
    for (const Asset* member : graph.assets.FamilyOf(asset->id())) AddAsset(graph, *member);
  }
  if (found) return {};
  Diagnostic error = NoSuchAsset(graph, path);
  if (const std::string type = Nearest(word, graph.builders.Names()); !type.empty()) {
    error.fix = fmt::format("did you mean the type '{}'?", type);
  }
  return error;
}

void Selection::AddAsset(Graph& graph, const Asset& asset) {
  ids_.insert(asset.id());
  for (const ServedUse& served : asset.uses) ids_.insert(served.id);
  for (const ImportedFile& file : asset.imported) {
    if (const Asset* imported = graph.assets.Find(file.key)) AddAsset(graph, *imported);
  }
  for (const Link& link : asset.LinksAt(0)) {
    if (link.request.kind == LinkKind::kPart) ids_.insert(link.guid.id());
  }
}

bool Selection::Contains(const Asset& asset) const {
  return all_ || types_.contains(asset.traits->type) || ids_.contains(asset.id());
}

}  // namespace databuild
