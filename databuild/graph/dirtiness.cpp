#include "databuild/graph/dirtiness.h"

#include "core/text.h"
#include "databuild/graph/patterns.h"

namespace databuild {

Dirtiness::Dirtiness(Graph& graph, Intake& intake) : graph_(graph), intake_(intake) {}

void Dirtiness::Open(AssetKey key) {
  if (!graph_.assets.IsEdited(key) && graph_.assets.Find(key) != nullptr) graph_.assets.Change(key);
}

void Dirtiness::OpenUsersOfImports(const Asset& importer) {
  for (const AssetTable::User& user : graph_.assets.UsersOf(ImportsName(Fold(importer.name()))))
    Open(user.key);
}

void Dirtiness::SpreadFrom(size_t edit) {
  AssetTable& assets = graph_.assets;
  const Asset* before = assets.edits()[edit].before.get();
  Asset* after = assets.edits()[edit].after;
  if (before != nullptr && !before->imported.empty()) {
    if (after != nullptr) after->imported.clear();
    intake_.RemoveImported(before->key, before->imported);
    OpenUsersOfImports(*before);
  }
  const bool same_identity = before != nullptr && after != nullptr &&
                             before->name() == after->name() &&
                             before->traits->type == after->traits->type;
  for (const Asset* asset : {before, same_identity ? nullptr : static_cast<const Asset*>(after)}) {
    if (asset == nullptr || asset->IsPart()) continue;
    for (const AssetTable::User& user : assets.UsersOf(asset->NameHash())) {
      if (user.kind == LookupKind::kContent || !same_identity) Open(user.key);
    }
    if (!same_identity && asset->kind == AssetKind::kFile)
      paths_.insert(paths_.end(), {Fold(asset->file.path), Fold(asset->name())});
    if (asset->specialization() != Specialization{}) continue;
    for (const Asset* sibling : assets.FamilyOf(asset->id())) Open(sibling->key);
  }
}

// Each asset that is opened joins the list being walked, so dirtiness spreads to any depth.
void Dirtiness::Spread() {
  // A first build has opened every asset already.
  if (graph_.assets.next_generation() == 1) return;
  while (next_ < graph_.assets.edits().size()) {
    while (next_ < graph_.assets.edits().size()) SpreadFrom(next_++);
    for (const AssetKey key : ReadersOf(graph_, std::exchange(paths_, {}))) Open(key);
  }
}

}  // namespace databuild
