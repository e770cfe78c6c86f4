#include "databuild/inspect/explain.h"

#include <algorithm>
#include <set>

#include "builders/package/package_builder.h"
#include "core/made_names.h"
#include "core/text.h"
#include "databuild/compile/asset_diagnostics.h"
#include "databuild/compile/plan.h"
#include "databuild/graph/asset_layers.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/graph/membership.h"
#include "databuild/graph/names.h"
#include "databuild/graph/source_hash.h"
#include "databuild/graph/source_matcher.h"
#include "remote/farm.h"

namespace databuild {
namespace {

constexpr size_t kMaxReasons = 100;

std::string NameOf(LinkKind kind) {
  constexpr const char* kNames[] = {"include", "dependency", "reference", "weak reference",
                                    "part",    "pattern",    "result",    "facts"};
  return kNames[static_cast<int>(kind)];
}

const Asset* FindPart(Graph& graph, const std::string& path) {
  const std::string folded = Fold(path);
  for (const AssetTable::User& user : graph.assets.UsersOf(Hash64(folded))) {
    const Asset* parent = user.kind == LookupKind::kPart ? graph.assets.Find(user.key) : nullptr;
    if (parent == nullptr) continue;
    for (const Link& link : parent->LinksAt(0)) {
      const Asset* part =
          link.request.kind == LinkKind::kPart ? graph.assets.Find(*link.target) : nullptr;
      if (part != nullptr && Fold(part->name()) == folded) return part;
    }
  }
  return nullptr;
}

const Asset* FindVariant(Graph& graph, const std::string& path, const Audience& audience) {
  const std::string name(OriginalName(path));
  const Asset* original = FindAsset(graph, name, audience);
  for (const ServedUse& served : original != nullptr ? *original->uses : std::vector<ServedUse>()) {
    if (!served.variant.empty() && VariantName(name, served.variant) == path)
      return graph.assets.Find(KeyOf(served.id, original->specialization()));
  }
  return FindPart(graph, path);
}

void AddReasons(Graph& graph, const Asset& asset, const std::string& indent,
                std::vector<std::string>& out) {
  if (asset.changes.empty()) out.push_back(indent + asset.file.path + ": new");
  for (const Change& change : asset.changes) {
    if (out.size() >= kMaxReasons) return;
    out.push_back(indent + change.text);
    const Asset* dependency = change.dependency ? graph.assets.Find(*change.dependency) : nullptr;
    if (dependency != nullptr) AddReasons(graph, *dependency, indent + "  ", out);
  }
}

// Its links only look like weak references: each is a path, a folder or a glob, which the resolver
// matches when linking.
std::vector<Explanation::Neighbour> PatternsOf(Graph& graph, const Asset& package) {
  std::vector<Explanation::Neighbour> inputs;
  SourceMatcher matcher(graph);
  for (const Link& link : package.LinksAt(0)) {
    const std::string how = link.request.role == kRootRole ? "root" : "private";
    const Family family = graph.assets.FamilyOf(link.guid.id());
    if (link.target && !family.empty()) {
      inputs.push_back({family.front()->name(), how});
      continue;
    }
    const bool matches = std::ranges::any_of(
        ReadingsOf(package.name(), link.request.name),
        [&](const PathPattern& reading) { return matcher.MatchesAnyFile(reading); });
    inputs.push_back({link.request.name, (matches ? "" : "missing ") + how + " pattern"});
  }
  return inputs;
}

std::vector<Explanation::Neighbour> InputsOf(Graph& graph, const Asset& asset) {
  if (asset.traits->type == kPackageType) return PatternsOf(graph, asset);
  std::vector<Explanation::Neighbour> inputs;
  for (size_t file = 0; file < asset.tree_size(); ++file) {
    for (const Link& link : asset.LinksAt(file)) {
      if (link.file.value_or(0) > 0 &&
          asset.analysis.includes[*link.file - 1].content == IncludedFile::Content::kResult)
        continue;
      std::string path = link.file ? asset.FileAt(*link.file).path : "";
      if (link.target) {
        const Asset* exact = graph.assets.Find(*link.target);
        const Family family = graph.assets.FamilyOf(link.guid.id());
        path = exact != nullptr ? exact->file.path : family.empty() ? "" : family.front()->name();
      }
      inputs.push_back({path.empty() ? link.request.name : path,
                        (path.empty() && link.request.kind != LinkKind::kGlob ? "missing " : "") +
                            NameOf(link.request.kind),
                        file == 0 ? "" : asset.FileAt(file).path});
    }
  }
  return inputs;
}

// The first kind by which `user` names `asset`, in the order of LinkKind.
std::optional<LinkKind> HowUsed(const Asset& user, const Asset& asset) {
  std::optional<LinkKind> how;
  ForEachLink(user, [&](const Link& link) {
    const bool exact = link.request.kind == LinkKind::kDependency;
    const bool names_it = link.file ? user.FileAt(*link.file).path == asset.file.path
                          : exact
                              ? link.target == asset.key
                              : link.guid == asset.guid() || link.target == KeyOf(asset.id(), {});
    if (names_it) how = std::min(how.value_or(link.request.kind), link.request.kind);
  });
  return how;
}

std::string NameOfUse(const Asset& user, const Asset& asset, LinkKind kind) {
  if (user.traits->type != kPackageType) return NameOf(kind);
  const bool is_root = std::ranges::any_of(user.LinksAt(0), [&](const Link& link) {
    return link.guid == asset.guid() && link.request.role == kRootRole;
  });
  return is_root ? "root" : "private";
}

std::vector<Explanation::Neighbour> UsersOf(Graph& graph, const Asset& asset) {
  std::vector<Explanation::Neighbour> users;
  if (const Asset* importer = asset.importer ? graph.assets.Find(*asset.importer) : nullptr)
    users.push_back({importer->file.path, NameOf(LinkKind::kPart)});
  std::set<AssetKey> seen = {asset.key};
  std::vector<const Asset*> queue = {&asset};
  for (size_t next = 0; next < queue.size(); ++next) {
    const Asset& used = *queue[next];
    const size_t first = users.size();
    for (const AssetTable::User& found : graph.assets.UsersOf(used.NameHash())) {
      const Asset* user = graph.assets.Find(found.key);
      const std::optional<LinkKind> how = user != nullptr ? HowUsed(*user, used) : std::nullopt;
      if (!how || (next > 0 && how != LinkKind::kDependency) || !seen.insert(user->key).second)
        continue;
      users.push_back(
          {user->file.path, NameOfUse(*user, used, *how), next == 0 ? "" : used.file.path});
      if (how == LinkKind::kInclude || how == LinkKind::kDependency) queue.push_back(user);
    }
    std::ranges::sort(users.begin() + static_cast<ptrdiff_t>(first), users.end(), {},
                      &Explanation::Neighbour::path);
  }
  return users;
}

void AddSettings(Graph& graph, const Asset& asset, const std::string& target,
                 Explanation& explanation) {
  const Settings& chosen = asset.traits->SettingsFor(target);
  explanation.settings = WithDefaults(graph.BuilderOf(asset).info(), chosen);
  explanation.origins = LayersOf(graph, asset).Origins(asset.traits->type, target);
  const std::string implied = asset.IsPart()        ? "its use in its parent"
                              : asset.Use().empty() ? "the file"
                                                    : "its use as " + std::string(asset.Use());
  for (const auto& [name, value] : explanation.settings.values)
    explanation.origins.try_emplace(name, chosen.Find(name) != nullptr ? implied : "default");
}

std::string SharedCacheOutcome(const Graph& graph, const CompiledRow& row) {
  if (row.pulled) return "hit";
  if (!row.miss.empty()) return "missed, as " + row.miss;
  if (graph.cache.farm.settings().caches.empty() || !row.ran_builder) return "";
  return "not asked, as the build had --no-incremental, or no --compiledpull";
}

}  // namespace

const Asset* FindAsset(Graph& graph, const std::string& path, const Audience& audience) {
  const Identity identity = graph.classifier.Identify(path);
  const Asset* best = FindFile(graph, identity, identity.specialization == Specialization{});
  if (best == nullptr) best = FindImported(graph, path);
  if (best == nullptr && OriginalName(path) != path) return FindVariant(graph, path, audience);
  if (best == nullptr) return FindPart(graph, path);
  if (identity.specialization != Specialization{}) return best;
  for (const Asset* member : graph.assets.FamilyOf(best->id())) {
    if (audience.Rank(member->specialization()) > audience.Rank(best->specialization()))
      best = member;
  }
  return best;
}

Result<Explanation> Explain(Graph& graph, Results& results, const std::string& path,
                            const Configuration& configuration) {
  const Asset* asset = FindAsset(graph, path, configuration.audience);
  DB_TRY(results.database.status());
  const Builder* builder = asset != nullptr ? graph.builders.Find(asset->traits->type) : nullptr;
  if (builder == nullptr) return NoSuchAsset(graph, path);

  const Settings options = builder->Options(configuration.target, configuration.environment);
  const Compiler* compiler = nullptr;
  for (const auto& [id, known] : results.rows.compilers()) {
    if (known.type == asset->traits->type && known.options == options &&
        known.target == RowsTarget(graph, known.type, configuration))
      compiler = &known;
  }
  const std::optional<CompiledRow> row =
      compiler != nullptr ? results.rows.Find(compiler->id, asset->key) : std::nullopt;

  Explanation explanation{asset->kind == AssetKind::kVariant ? asset->name() : asset->file.path,
                          asset->guid(), builder->info().type};
  explanation.source_hash = SourceHashFor(*asset, configuration.target.name);
  explanation.state = !row                                          ? "not built"
                      : row->source_hash != explanation.source_hash ? "out of date"
                      : row->failed()                               ? "failed"
                      : row->ran_builder                            ? "compiled"
                                                                    : "reused";
  AddSettings(graph, *asset, configuration.target.name, explanation);
  if (row && row->source_hash == explanation.source_hash && row->result.ok()) {
    explanation.size = row->result.size;
    explanation.facts = row->result.facts;
  }
  if (compiler != nullptr && compiler->created_in >= asset->changed_in)
    explanation.reasons = compiler->differences;
  if (explanation.reasons.empty() ||
      (!asset->changes.empty() && compiler->created_in == asset->changed_in)) {
    AddReasons(graph, *asset, "", explanation.reasons);
  }
  if (row) {
    explanation.shared_cache = SharedCacheOutcome(graph, *row);
    explanation.by_worker = row->by_worker;
  }
  explanation.inputs = InputsOf(graph, *asset);
  explanation.users = UsersOf(graph, *asset);
  explanation.diagnostics = AssetDiagnostics(graph).Of(*asset, row ? &*row : nullptr);
  TidyDiagnostics(explanation.diagnostics);
  return explanation;
}

}  // namespace databuild
