#include "databuild/compile/asset_diagnostics.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "core/wire.h"
#include "databuild/compile/plan.h"
#include "databuild/graph/asset_layers.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/graph/membership.h"
#include "databuild/graph/names.h"
#include "databuild/graph/parts.h"

namespace databuild {
namespace {

constexpr std::string_view kPartFailed = codes::kPartFailed;
// A deleted folder can leave any number of names missing, and each search reads a folder's rows.
constexpr size_t kMaxSuggestions = 200;
constexpr size_t kMaxNamesCompared = 200'000;
constexpr size_t kMostUsersListed = 100;

const StoredPart* FindPart(const Asset& parent, const Asset& part) {
  const std::vector<Link> links = parent.LinksAt(0);
  const auto link = std::ranges::find(links, part.key, &Link::target);
  return link != links.end() ? parent.FindPart(link->request.name) : nullptr;
}

}  // namespace

const StoredPart* AssetDiagnostics::FindImported(const Asset& importer, const Asset& file) {
  const auto [place, is_new] = imported_.try_emplace(importer.key);
  for (size_t i = 0; is_new && i < importer.analysis.parts.size(); ++i)
    place->second[importer.analysis.parts[i].name] = &importer.analysis.parts[i];
  const auto found = place->second.find(std::string(NameWithin(importer, file.file.path)));
  return found != place->second.end() ? found->second : nullptr;
}

Diagnostic AssetDiagnostics::Place(const Asset& asset, const JobDiagnostic& found) {
  if (!found.diagnostic.path.empty()) return found.diagnostic;
  const Asset* owner = &asset;
  const StoredPart* part = asset.Replacement();
  if (asset.IsPart()) {
    const std::vector<const Asset*> parents = ParentsOf(graph_, asset);
    if (!parents.empty()) part = FindPart(*(owner = parents.front()), asset);
  } else if (asset.importer && part == nullptr && found.file == 0) {
    owner = graph_.assets.Find(*asset.importer);
    if (owner != nullptr) part = FindImported(*owner, asset);
  }
  if (part == nullptr || !part->origins) {
    Diagnostic placed =
        found.diagnostic.In(asset.FileAt(found.file < asset.tree_size() ? found.file : 0).path);
    if (found.file >= asset.tree_size()) placed.at = {};
    return placed;
  }
  if (!graph_.cache.store.Has(*part->origins)) static_cast<void>(RunSplit(graph_, *owner));
  const Result<Bytes> stored = graph_.cache.store.Get(*part->origins);
  const auto origins = Decode<std::vector<LineOrigin>>(stored.ok() ? *stored : "")
                           .value_or(std::vector<LineOrigin>());
  // A fault of a whole imported file is at its start.
  const uint32_t line = std::max(found.diagnostic.at.line, asset.importer ? 1U : 0U);
  const bool known =
      line > 0 && line <= origins.size() && origins[line - 1].file < owner->tree_size();
  const LineOrigin origin = known ? origins[line - 1] : LineOrigin{};
  Diagnostic placed = found.diagnostic.In(owner->FileAt(origin.file).path);
  placed.at = {origin.line, origin.column};
  if (!origin.label.empty()) placed.cause = origin.label + ": " + placed.cause;
  return placed;
}

Diagnostic AssetDiagnostics::WithSuggestion(const Asset& asset, const Problem& problem) {
  Diagnostic diagnostic = problem.diagnostic;
  if (asset.importer && diagnostic.path == asset.file.path)
    diagnostic = Place(asset, {diagnostic.In("")});
  if (problem.missing.empty()) return diagnostic;
  missing_[{diagnostic.path, diagnostic.at, diagnostic.cause}] = problem.missing;
  if (nearest_.size() < kMaxSuggestions && names_compared_ < kMaxNamesCompared &&
      !nearest_.contains(problem.missing)) {
    nearest_[problem.missing] = NearestFile(graph_, problem.missing, &names_compared_);
  }
  const auto found = nearest_.find(problem.missing);
  if (found != nearest_.end() && !found->second.empty()) {
    diagnostic.fix = fmt::format("did you mean '/{}'? If not, {}", found->second, diagnostic.fix);
  }
  return diagnostic;
}

std::vector<Diagnostic> AssetDiagnostics::Of(const Asset& asset, const CompiledRow* row) {
  std::vector<Diagnostic> diagnostics = asset.traits->problems;
  for (const Problem& problem : asset.analysis.problems)
    diagnostics.push_back(WithSuggestion(asset, problem));
  if (row == nullptr) return diagnostics;
  for (const JobDiagnostic& found : row->result.diagnostics)
    diagnostics.push_back(Place(asset, found));
  if (row->part_failed) {
    diagnostics.push_back(Error(std::string(kPartFailed),
                                "a shader or an image of this asset failed to compile",
                                "correct the error reported for that one")
                              .In(asset.file.path));
  }
  return diagnostics;
}

void AssetDiagnostics::MergeMissing(std::vector<Diagnostic>& diagnostics) const {
  if (missing_.empty()) return;
  // Each owner still hears of it.
  std::map<std::tuple<std::string, Severity, std::string>, std::set<Diagnostic>> groups;
  std::erase_if(diagnostics, [&](const Diagnostic& found) {
    const auto missing = missing_.find({found.path, found.at, found.cause});
    if (missing == missing_.end()) return false;
    groups[{Fold(missing->second), found.severity, found.owner}].insert(found);
    return true;
  });
  for (const auto& [key, group] : groups) {
    std::vector<std::string> users;
    for (auto other = std::next(group.begin()); other != group.end(); ++other) {
      users.push_back(other->at.line == 0 ? other->path
                                          : fmt::format("{}:{}", other->path, other->at.line));
    }
    users.erase(std::unique(users.begin(), users.end()), users.end());
    if (users.size() > kMostUsersListed) {
      users[kMostUsersListed] = fmt::format("and {} more", users.size() - kMostUsersListed);
      users.resize(kMostUsersListed + 1);
    }
    Diagnostic& merged = diagnostics.emplace_back(*group.begin());
    if (!users.empty()) merged.cause += "; also named by " + Join(users, ", ");
  }
}

void DropWaived(Graph& graph, const Asset* about, const std::set<std::string>& targets,
                std::vector<Diagnostic>& diagnostics) {
  std::erase_if(diagnostics, [&](const Diagnostic& found) {
    if (found.is_error() || targets.empty()) return false;
    const auto waives = [&](const Layers& layers) {
      return std::ranges::all_of(
          targets, [&](const std::string& target) { return layers.Waives(found.code, target); });
    };
    if (about != nullptr && waives(LayersOf(graph, *about))) return true;
    if (found.path.empty() || found.path == kProjectFile) return false;
    const Identity identity = graph.classifier.Identify(found.path);
    const Asset* named = FindFile(graph, identity);
    return waives(graph.classifier.LayersOf(found.path, identity,
                                            named != nullptr ? *named->file.sidecar : Bytes()));
  });
}

int UrgencyOf(const Diagnostic& found) {
  return !found.is_error() ? 0 : found.code == kPartFailed ? 1 : 2;
}

void TidyDiagnostics(std::vector<Diagnostic>& diagnostics) {
  std::ranges::sort(diagnostics, [&](const Diagnostic& a, const Diagnostic& b) {
    return UrgencyOf(a) != UrgencyOf(b) ? UrgencyOf(a) < UrgencyOf(b) : a < b;
  });
  diagnostics.erase(std::unique(diagnostics.begin(), diagnostics.end()), diagnostics.end());
}

}  // namespace databuild
