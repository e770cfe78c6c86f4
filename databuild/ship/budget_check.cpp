#include "databuild/ship/budget_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "core/wire.h"
#include "databuild/graph/branch_database.h"
#include "databuild/ship/outgoing.h"
#include "formats/toml_reader.h"
#include "manifests/manifest_edits.h"

namespace databuild {
namespace {

struct BudgetsMet {
  // Of the budgets and the day.
  Hash terms;
  // It stands for the sources that the manifest leaves out, which decide packages too.
  int64_t generation = 0;
  Digest manifest;
  std::optional<Hash> outline;
  // No budget has fewer bytes to spare.
  uint64_t spare = UINT64_MAX;

  DATABUILD_FIELDS(terms, generation, manifest, outline, spare)
};

// Nullopt when it may be nothing.
std::optional<uint64_t> SpareAfterEdits(const BudgetsMet& met, const ManifestReader& manifest) {
  const Result<Bytes> root = manifest.store().Get(met.manifest);
  const auto edits = root.ok() ? FindByteEdits(*root, manifest) : std::nullopt;
  if (!edits) return std::nullopt;
  uint64_t growth = 0;
  for (const auto& [before, after] : *edits)
    growth += after.size - std::min(after.size, before.size);
  return growth <= met.spare ? std::optional(met.spare - growth) : std::nullopt;
}

Result<Budget> ReadBudget(const Graph& graph, const Json& json) {
  DB_ASSIGN(TableReader table, TableReader::Of(json, "budget"));
  Budget budget{.pattern = "*", .at = json.at};
  DB_TRY(table.Read("package", budget.pattern));
  DB_TRY(table.Read("type", budget.type));
  const Json& max = table.Take("max");
  DB_TRY(table.RefuseUnknownKeys());
  const std::optional<int64_t> limit = ParseSize(max.text);
  if (!limit)
    return Error(codes::kBadSetting, "this budget has no size as its `max`",
                 R"(write, for example, max = "64MiB")", max.is_null() ? json.at : max.at);
  budget.limit = static_cast<uint64_t>(*limit);
  if (!budget.type.empty()) {
    const Builder* builder = graph.builders.Find(budget.type);
    if (builder == nullptr) {
      return Error(codes::kBadSetting, fmt::format("unknown type '{}'", budget.type),
                   SuggestName(budget.type, graph.builders.Names()), json["type"].at);
    }
    budget.type = builder->info().type;
  }
  DB_ASSIGN(budget.packages, Glob::Parse(budget.pattern));
  return budget;
}

}  // namespace

Result<std::vector<Budget>> ReadBudgets(const Graph& graph) {
  std::vector<Budget> budgets;
  for (const Json& table : graph.project.budgets) {
    Result<Budget> budget = ReadBudget(graph, table);
    if (!budget.ok()) return budget.error().In(std::string(kProjectFile));
    budgets.push_back(*std::move(budget));
  }
  return budgets;
}

Result<std::vector<Diagnostic>> CheckBudgets(Graph& graph, GuardReader& guards,
                                             const Configuration& configuration,
                                             const ManifestReader& manifest,
                                             const std::string& date) {
  DB_ASSIGN(const std::vector<Budget> budgets, ReadBudgets(graph));
  std::vector<Diagnostic> found;
  if (budgets.empty()) return found;
  WireWriter terms;
  terms.Add(date);
  for (const Budget& budget : budgets) terms.Add(budget.pattern, budget.type, budget.limit);
  BudgetsMet met{Hash128(terms.bytes()), graph.assets.next_generation(), manifest.digest()};
  const std::string verdict = "budgets of " + configuration.name;
  const BudgetsMet last =
      Decode<BudgetsMet>(GetProperty(graph.database, verdict)).value_or(BudgetsMet());
  if (last.terms == met.terms && last.generation == met.generation && last.manifest == met.manifest)
    return found;

  Outgoing outgoing(graph, guards, configuration, manifest, date);
  met.outline = outgoing.Outline();
  const bool same_packages = last.terms == met.terms && met.outline && last.outline == met.outline;
  if (const auto spare = same_packages ? SpareAfterEdits(last, manifest) : std::nullopt) {
    met.spare = *spare;
    SetProperty(graph.database, verdict, Encode(met));
    return found;
  }
  DB_ASSIGN(const PackageSet* const set, outgoing.Packages());
  for (const BudgetUse& use : MeasureBudgets(manifest, *set, budgets)) {
    met.spare = std::min(met.spare, use.limit - std::min(use.bytes, use.limit));
    if (use.bytes <= use.limit) continue;
    found.push_back(
        Error(codes::kBudget,
              fmt::format("package '{}' has {} bytes{} for {}, over its budget of {}", use.package,
                          use.bytes, use.type.empty() ? "" : " of " + use.type,
                          configuration.target.name, use.limit),
              "see `databuild package report`, and shrink the package or raise `max`", use.at)
            .In(std::string(kProjectFile)));
  }
  for (const Budget& budget : budgets) {
    if (std::ranges::any_of(set->packages, [&](const Package& package) {
          return budget.packages.Matches(Fold(package.name));
        }))
      continue;
    found.push_back(Warning(codes::kMatchesNothing,
                            fmt::format("no package matches '{}'", budget.pattern),
                            "see `databuild package list`", budget.at)
                        .In(std::string(kProjectFile)));
  }
  if (found.empty()) SetProperty(graph.database, verdict, Encode(met));
  return found;
}

}  // namespace databuild
