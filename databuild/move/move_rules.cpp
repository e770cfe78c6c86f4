#include "databuild/move/move_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/raw/raw_builder.h"
#include "core/path.h"
#include "core/text.h"

namespace databuild {
namespace {

// A glob has its nearest reading alone, and a plain path each of them.
std::vector<PathPattern> ReadingsOfListed(const std::string& file, const std::string& name) {
  std::vector<PathPattern> readings = ReadingsOf(file, name);
  if (Glob::HasWildcards(name) && readings.size() > 1) readings.pop_back();
  return readings;
}

}  // namespace

std::string Rerooted(const std::string& path, const PathChange& root) {
  size_t rest = 0;
  for (size_t depth = Split(root.before, '/').size(); depth > 0; --depth)
    rest = path.find('/', rest + 1);
  return root.after + path.substr(std::min(rest, path.size()));
}

std::optional<std::string> NameAfterMove(const Request& request, const PathChange& file,
                                         const PathChange& target) {
  const std::string_view folder = FolderOf(file.after);
  const bool from_root = request.role == kRootedRole
                             ? ResolveName("", request.name) == target.before
                             : ResolveName(FolderOf(file.before), request.name) != target.before;
  if (target.after == target.before && folder == FolderOf(file.before)) return std::nullopt;
  if (ResolveName(from_root ? "" : folder, request.name) == target.after) return std::nullopt;
  if (request.name.starts_with('/') || request.name.starts_with('\\')) return "/" + target.after;
  return from_root ? target.after : RelativeName(folder, target.after);
}

void AddWithImports(Graph& graph, const Asset& asset, std::set<const Asset*>& assets) {
  assets.insert(&asset);
  for (const ImportedFile& file : asset.imported)
    AddWithImports(graph, *graph.assets.Find(file.key), assets);
}

void KeepIds(Graph& graph, const KeptIds& kept) {
  for (const auto& [old_name, kept_as] : kept) {
    graph.ids.Erase(old_name);
    graph.ids.Erase(kept_as.first);
    if (IdFile::NaturalId(kept_as.first) != kept_as.second)
      graph.ids.Record(kept_as.first, kept_as.second);
  }
}

bool RulesDifferAt(Graph& graph, const Traits& traits, const std::string& path, ByteView sidecar,
                   std::string_view use) {
  Traits moved = graph.classifier.Classify(path, graph.classifier.Identify(path), sidecar, {use});
  moved.rules = traits.rules;
  if (const SettingValue* name = traits.settings.Find(kNameSetting))
    moved.settings.Set(std::string(kNameSetting), *name);
  return moved != traits;
}

Diagnostic RulesDiffer(const std::string& path) {
  return Warning(codes::kRulesDiffer,
                 "other rules match the file here: its settings, stage or type differ",
                 "check the `match` patterns in databuild.toml")
      .In(path);
}

Diagnostic ListedNameOutdated(const std::string& path, const Rename& rename) {
  return Warning(codes::kNotRewritten,
                 fmt::format("its `references` list '{}', which no longer holds", rename.from),
                 fmt::format("change that to '{}' in its rule or sidecar", rename.to))
      .In(path);
}

std::vector<std::string> GlobLosses::Lost(const PathPattern& before,
                                          const std::vector<PathPattern>& after) {
  const auto spellings = [&](const std::string& path) {
    return std::set{graph_.classifier.Identify(path).folded, Fold(path)};
  };
  if (moves_.empty()) {
    for (size_t place = 0; place < report_.moved.size(); ++place) {
      for (const std::string& old : spellings(report_.moved[place].first))
        moves_.emplace(old, place);
    }
  }
  std::set<size_t> matched;
  for (auto move = moves_.lower_bound(before.prefix);
       move != moves_.end() && move->first.starts_with(before.prefix); ++move) {
    if (before.Matches(move->first)) matched.insert(move->second);
  }
  const auto still_matches = [&](const std::string& now) {
    return std::ranges::any_of(after, [&](const PathPattern& each) { return each.Matches(now); });
  };
  std::vector<std::string> lost;
  for (const size_t place : matched) {
    const std::string& to = report_.moved[place].second;
    if (std::ranges::none_of(spellings(to), still_matches)) lost.push_back(to);
  }
  std::ranges::sort(lost);
  return lost;
}

void GlobLosses::Warn(const std::vector<std::string>& references,
                      const std::set<std::string>& outdated, const PathChange& file) {
  if (std::ranges::none_of(references, Glob::HasWildcards)) return;
  std::vector<PathPattern> after;
  std::vector<std::string> paths;
  for (const std::string& name : references) {
    for (PathPattern& reading : ReadingsOfListed(file.after, name))
      paths.push_back(after.emplace_back(std::move(reading)).path);
  }
  auto& known = lost_[paths];
  for (const std::string& name : references) {
    if (!Glob::HasWildcards(name) || outdated.contains(name)) continue;
    const std::vector<PathPattern> before = ReadingsOfListed(file.before, name);
    if (before.empty()) continue;
    const auto [place, is_new] = known.try_emplace(before[0].path);
    if (is_new) place->second = Lost(before[0], after);
    const std::vector<std::string>& lost = place->second;
    // A file does not refer to itself.
    const size_t count = lost.size() - (std::ranges::binary_search(lost, file.after) ? 1 : 0);
    if (count == 0) continue;
    const std::string& first = lost[lost[0] == file.after ? 1 : 0];
    const std::string others = count > 1 ? " and " + Counted(count - 1, "other file") : "";
    report_.warnings.push_back(
        Warning(codes::kNotRewritten,
                fmt::format("its `references` list '{}', which no longer matches '{}'{}", name,
                            first, others),
                fmt::format("add '/{}'{} to the list, in its rule or sidecar", first, others))
            .In(file.after));
  }
}

std::vector<std::string> UnscannedFiles(Graph& graph) {
  std::vector<std::string> paths;
  for (const AssetKey key : graph.assets.ToRetry()) {
    const Asset* asset = graph.assets.Find(key);
    if (asset != nullptr && asset->analysis.links.empty()) paths.push_back(asset->file.path);
  }
  return paths;
}

Diagnostic NotLookedAt(const std::string& path) {
  return Warning(codes::kNotRewritten, "this file has errors, so its references were not looked at",
                 "correct it, and any reference to what moved")
      .In(path);
}

}  // namespace databuild
