#include "databuild/graph/names.h"

#include <algorithm>

#include "core/path.h"
#include "core/text.h"

namespace databuild {

const Asset* FindFile(Graph& graph, const Identity& identity, bool any_specialization) {
  for (const Asset* member : graph.assets.FamilyOf(graph.ids.IdOf(identity.folded))) {
    if (member->kind != AssetKind::kFile) continue;
    if (!any_specialization && member->specialization() != identity.specialization) continue;
    const bool same = member->name() == identity.name || Fold(member->name()) == identity.folded;
    return same ? member : nullptr;
  }
  return nullptr;
}

Resolution Resolve(Graph& graph, std::string_view from, const Request& request) {
  const bool at_run_time =
      request.kind == LinkKind::kReference || request.kind == LinkKind::kWeakReference;
  Resolution resolution;
  for (const std::string_view folder : {FolderOf(from), std::string_view()}) {
    if (std::optional<std::string> path = ResolveName(folder, request.name);
        path && !path->empty()) {
      const Identity identity = graph.classifier.Identify(*path);
      resolution.lookups.push_back(
          {Hash64(identity.folded), at_run_time ? LookupKind::kIdentity : LookupKind::kContent});
      resolution.target = FindFile(graph, identity, at_run_time);
      if (resolution.target != nullptr || resolution.path.empty())
        resolution.path = *std::move(path);
      if (resolution.target != nullptr) {
        resolution.wrong_case = resolution.target->name() != identity.name;
        break;
      }
    }
    if (!request.search_root) break;
  }
  return resolution;
}

}  // namespace databuild
