#include "databuild/ship/budget_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "core/wire.h"
#include "databuild/graph/branch_database.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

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
  WireWriter inputs;
  // The generation stands for the sources that the manifest leaves out, which decide packages too.
  inputs.Add(manifest.digest(), graph.assets.next_generation(), date);
  for (const Budget& budget : budgets) inputs.Add(budget.pattern, budget.type, budget.limit);
  const Bytes passed(Hash128(inputs.bytes()).view());
  const std::string verdict = "budgets of " + configuration.name;
  if (budgets.empty() || GetProperty(graph.database, verdict) == passed) return found;

  DB_ASSIGN(const PackageSet set, guards.Resolve(configuration, manifest, date));
  for (const BudgetUse& use : MeasureBudgets(manifest, set, budgets)) {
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
    if (std::ranges::any_of(set.packages, [&](const Package& package) {
          return budget.packages.Matches(Fold(package.name));
        }))
      continue;
    found.push_back(Warning(codes::kMatchesNothing,
                            fmt::format("no package matches '{}'", budget.pattern),
                            "see `databuild package list`", budget.at)
                        .In(std::string(kProjectFile)));
  }
  if (found.empty()) SetProperty(graph.database, verdict, passed);
  return found;
}

}  // namespace databuild
