// From names to assets. Any thread may call these.
#pragma once
#include <string>
#include <vector>

#include "databuild/graph/graph.h"

namespace databuild {

/// The source file with exactly this identity, or with `any_specialization` the first of its
/// family.
const Asset* FindFile(Graph& graph, const Identity& identity, bool any_specialization = false);
/// The file that `PATH#FILE` names, or null.
const Asset* FindImported(Graph& graph, const std::string& path);
/// The source file that an asset was imported from, through any number of importers; or itself.
const Asset& SourceFileOf(Graph& graph, const Asset& asset);

/// Adds to the places of `from`, if its builder names files, that of the asset with this name.
void NotePlace(const Graph& graph, Guid guid, const std::string& name, Asset& from);

/// The FILE of `PATH#FILE`, where PATH is the importer's.
std::string_view NameWithin(const Asset& importer, const std::string& path);

struct Resolution {
  /// Null when nothing was found.
  const Asset* target = nullptr;
  /// The path that was found, as written; else the first that was tried. Empty when the name leads
  /// out of the assets folder.
  std::string path;
  /// When the name leads into an importer's files: that importer, and the `#FILE` that ends `path`.
  const Asset* importer = nullptr;
  std::string tail;
  bool wrong_case = false;
  /// One for each path that was tried.
  std::vector<Lookup> lookups;
};

/// The folder that the names in one file of an asset's tree are relative to. An importer's files
/// lie beside their source.
std::string FolderOfNames(Graph& graph, const Asset& asset, size_t file);
/// Resolves a request of one file of an asset's tree. Where it needs a type, an importer stands for
/// its only file of that type.
Resolution Resolve(Graph& graph, const Asset& asset, size_t file, const Request& request);

}  // namespace databuild
