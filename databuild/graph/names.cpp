#include "databuild/graph/names.h"

#include <algorithm>

#include "builders/raw/raw_builder.h"
#include "core/made_names.h"
#include "core/path.h"
#include "core/text.h"

namespace databuild {
namespace {

bool IsAtRunTime(const Request& request) {
  return request.kind == LinkKind::kReference || request.kind == LinkKind::kWeakReference;
}

// Null for a source file.
const Asset* ImporterOf(Graph& graph, const Asset& asset, size_t file) {
  const Asset* own = &asset;
  if (file > 0) {
    const IncludedFile& included = asset.analysis.includes[file - 1];
    own = included.content == IncludedFile::Content::kImported ? graph.assets.Find(included.asset)
                                                               : nullptr;
  }
  return own != nullptr && own->importer ? graph.assets.Find(*own->importer) : nullptr;
}

// `name` may lead on through files that are importers themselves.
void LookAmongImports(Graph& graph, const Asset& importer, const std::string& name,
                      Resolution& found) {
  found.importer = &importer;
  found.lookups.push_back({ImportsName(Fold(importer.name())), LookupKind::kImports});
  for (size_t end = name.size(); end != std::string::npos && end > 0;
       end = name.rfind('#', end - 1)) {
    const std::string written = Normalize(name.substr(0, end));
    const ImportedFile* file = importer.FindImported(Fold(written));
    const Asset* asset = file != nullptr ? graph.assets.Find(file->key) : nullptr;
    if (asset == nullptr) continue;
    found.wrong_case |= NameWithin(importer, asset->file.path) != written;
    if (end < name.size()) return LookAmongImports(graph, *asset, name.substr(end + 1), found);
    found.target = asset;
    return;
  }
}

// A source file's own name may have a # too, so that is tried first.
void LookAt(Graph& graph, const std::string& path, bool at_run_time, Resolution& found,
            bool any_member = false) {
  for (size_t end = path.size(); end != std::string::npos && end > 0;
       end = path.rfind('#', end - 1)) {
    const Identity identity = graph.classifier.Identify(std::string_view(path).substr(0, end));
    const bool whole = end == path.size();
    found.lookups.push_back({Hash64(identity.folded),
                             at_run_time || !whole ? LookupKind::kIdentity : LookupKind::kContent});
    const Asset* file = FindFile(graph, identity, at_run_time || any_member);
    if (file == nullptr || (!whole && !graph.BuilderOf(*file).info().imports)) continue;
    found.wrong_case = file->name() != identity.name;
    found.tail = path.substr(end);
    if (!whole) return LookAmongImports(graph, *file, path.substr(end + 1), found);
    found.target = file;
    return;
  }
}

void NarrowToType(Graph& graph, const std::string& type, Resolution& found) {
  const Asset& importer = *found.target;
  const BuilderInfo& info = graph.BuilderOf(importer).info();
  const Builder* wanted = info.imports && info.type != type ? graph.builders.Find(type) : nullptr;
  if (wanted == nullptr) return;
  found.importer = &importer;
  found.lookups.push_back({ImportsName(Fold(importer.name())), LookupKind::kImports});
  const TypeId id = wanted->info().type_id;
  if (std::ranges::count(importer.imported, id, &ImportedFile::type) == 1)
    found.target =
        graph.assets.Find(std::ranges::find(importer.imported, id, &ImportedFile::type)->key);
}

}  // namespace

std::string_view NameWithin(const Asset& importer, const std::string& path) {
  return std::string_view(path).substr(importer.file.path.size() + 1);
}

const Asset* FindFile(Graph& graph, const Identity& identity, bool any_specialization) {
  for (const Asset* member : graph.assets.FamilyOf(graph.ids.IdOf(identity.folded))) {
    if (member->kind != AssetKind::kFile) continue;
    if (!any_specialization && member->specialization() != identity.specialization) continue;
    const bool same = member->name() == identity.name || Fold(member->name()) == identity.folded;
    return same ? member : nullptr;
  }
  return nullptr;
}

const Asset* FindImported(Graph& graph, const std::string& path) {
  Resolution found;
  LookAt(graph, path, true, found);
  return found.importer != nullptr ? found.target : nullptr;
}

const Asset& SourceFileOf(Graph& graph, const Asset& asset) {
  const Asset* importer = ImporterOf(graph, asset, 0);
  return importer != nullptr ? SourceFileOf(graph, *importer) : asset;
}

void NotePlace(const Graph& graph, Guid guid, const std::string& name, Asset& from) {
  if (graph.BuilderOf(from).info().names_files)
    from.analysis.places.Edit()[guid] =
        RelativeName(FolderOf(LoosePath(from.name())), LoosePath(name));
}

std::string FolderOfNames(Graph& graph, const Asset& asset, size_t file) {
  const std::string& path = asset.FileAt(file).path;
  const Asset* importer = ImporterOf(graph, asset, file);
  if (importer == nullptr) return std::string(FolderOf(path));
  const std::string_view below = FolderOf(NameWithin(*importer, path));
  const std::string above = FolderOfNames(graph, *importer, 0);
  return below.empty() ? above : JoinPath(above, below);
}

Resolution Resolve(Graph& graph, const Asset& asset, size_t file, const Request& request) {
  Resolution found;
  const std::string& from = asset.FileAt(file).path;
  const Asset* importer = ImporterOf(graph, asset, file);
  if (importer != nullptr && request.name.find_first_of("/\\") != 0) {
    if (const auto sibling = ResolveName(FolderOf(NameWithin(*importer, from)), request.name))
      LookAmongImports(graph, *importer, *sibling, found);
    if (found.target == nullptr) found = {};
  }
  const std::string imported_folder = importer != nullptr ? FolderOfNames(graph, asset, file) : "";
  for (const std::string_view folder :
       {importer != nullptr ? imported_folder : FolderOf(from), std::string_view()}) {
    if (found.target != nullptr) break;
    if (std::optional<std::string> path = ResolveName(folder, request.name);
        path && !path->empty()) {
      LookAt(graph, *path, IsAtRunTime(request), found, request.role == kFamilyRole);
      if (found.target != nullptr || found.path.empty() || request.role == kRootedRole)
        found.path = *std::move(path);
    }
    if (!request.search_root) break;
  }
  if (found.target != nullptr && !request.type.empty()) NarrowToType(graph, request.type, found);
  if (found.target != nullptr && found.importer != nullptr) {
    found.lookups.push_back({found.target->NameHash(),
                             IsAtRunTime(request) ? LookupKind::kIdentity : LookupKind::kContent});
  }
  return found;
}

}  // namespace databuild
