#include "databuild/serve/live/loose_names.h"

#include <algorithm>

#include "core/made_names.h"
#include "core/path.h"
#include "core/text.h"
#include "databuild/graph/names.h"
#include "databuild/inspect/explain.h"
#include "databuild/serve/frozen_source.h"

namespace databuild::serve {
namespace {

// So much of a name is kept when it is shortened.
constexpr size_t kNeverShortened = 128;

// For a source whose own path has a # after a suffix, and for a shared part.
std::string WithMarks(const std::string& name) {
  if (name.starts_with('_') && LoosePath("#" + name.substr(1)) == name) return "#" + name.substr(1);
  std::string path = name.substr(0, name.find('.'));
  for (size_t at = path.size(); at < name.size(); ++at) {
    const std::optional<Bytes> escaped =
        name[at] == '~' ? FromHex(AsciiLower(name.substr(at + 1, 2))) : std::nullopt;
    if (escaped && LoosePath("a.b#" + *escaped) == "a.b~" + name.substr(at, 3)) {
      path += *escaped;
      at += 2;
    } else {
      path += name[at] == '~' ? '#' : name[at];
    }
  }
  return path;
}

// A file's name is its source's path, and then marks and suffixes.
std::set<std::string> StartsOf(const std::string& name) {
  std::set<std::string> starts;
  for (const std::string& reading : {name, WithMarks(name)}) {
    starts.insert(reading);
    for (size_t end = 1; end < reading.size(); ++end) {
      if (reading[end] == '.' || reading[end] == '~' || reading[end] == '#')
        starts.insert(reading.substr(0, end));
    }
  }
  return starts;
}

// A shortened name has lost the end of its source's, so only the folder can tell that.
std::set<std::string> NeighboursLike(Graph& graph, const std::string& name) {
  const std::string folder(FolderOf(name));
  const std::string wanted = Fold(FileNameOf(name));
  std::set<std::string> paths;
  for (const SourceRow& row : graph.sources.Load(folder)) {
    if (wanted.starts_with(Fold(LoosePath(row.file.path)).substr(0, kNeverShortened)))
      paths.insert(JoinPath(folder, row.file.path));
  }
  return paths;
}

std::optional<Guid> FindAmongMade(Engine& engine, const Configuration& configuration,
                                  const std::set<std::string>& sources, const std::string& name) {
  Graph& graph = engine.graph;
  Selection made;
  for (const std::string& path : sources) {
    const Asset* source = path.starts_with('#')
                              ? FindAsset(graph, path, {})
                              : FindFile(graph, graph.classifier.Identify(path), true);
    if (source == nullptr) continue;
    for (const Asset* member : graph.assets.FamilyOf(source->id())) made.AddAsset(graph, *member);
  }
  const std::string wanted = graph.classifier.Identify(name).folded;
  std::optional<Guid> found;
  for (const uint32_t id : made.ids()) {
    const Asset* asset = ChosenFile(graph, id, configuration);
    if (asset == nullptr) continue;
    const std::string file = Fold(LooseFileOf(engine, configuration, asset->name(), asset->guid()));
    // An export adds the GUID to a name that another asset has taken.
    if (wanted == file + "." + asset->guid().ToString()) return asset->guid();
    if (wanted == file && (!found || asset->guid() < *found)) found = asset->guid();
  }
  return found;
}

}  // namespace

std::string LooseFileOf(Engine& engine, const Configuration& configuration, const std::string& path,
                        Guid guid) {
  const Builder* builder = engine.graph.builders.Find(guid.type());
  if (builder == nullptr) return path;
  return LooseFile(LoosePath(path), builder->OutputSuffix(builder->Options(
                                        configuration.target, configuration.environment)));
}

std::optional<Guid> FindLooseFile(Engine& engine, const Configuration& configuration,
                                  const std::string& name) {
  const std::string file = InLooseFolder(name);
  const std::optional<Guid> found = FindAmongMade(engine, configuration, StartsOf(file), file);
  return found ? found
               : FindAmongMade(engine, configuration, NeighboursLike(engine.graph, file), file);
}

const ManifestEntry* FindLastGoodFile(Engine& engine, const LiveSet& live,
                                      const std::string& name) {
  std::vector<Guid> broken;
  for (const auto& [id, found] : live.diagnostics()) {
    const Asset* asset = HasErrors(found) ? live.Chosen(engine, id) : nullptr;
    if (asset != nullptr) broken.push_back(asset->guid());
  }
  const std::string wanted = Fold(InLooseFolder(name));
  bool complete = true;
  for (const Guid guid : live.Closure(broken, complete)) {
    const ManifestEntry* entry = live.Find(guid);
    if (!entry->failed &&
        Fold(LooseFileOf(engine, live.configuration(), entry->path, guid)) == wanted)
      return entry;
  }
  return nullptr;
}

}  // namespace databuild::serve
