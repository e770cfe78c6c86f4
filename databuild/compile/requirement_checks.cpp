#include "databuild/compile/requirement_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/text.h"

namespace databuild {
namespace {

using RowId = std::pair<int64_t, AssetKey>;

std::vector<RowId> RowIds(Rows rows) {
  std::vector<RowId> ids;
  while (rows.Next()) ids.emplace_back(rows.Int(0), rows.Int(1));
  return ids;
}

std::vector<RowId> Suspects(Database& branch) {
  return RowIds(branch.Query("SELECT compiler, asset FROM suspects"));
}

// Its own, and those of the rules that name its slot.
std::vector<SlotRequirement> RequirementsOn(const Reference& reference, const Asset& holder) {
  std::vector<SlotRequirement> all;
  for (const Requirement& own : reference.requirements) all.push_back({reference.slot, own});
  for (const SlotRequirement& rule : holder.traits->requirements) {
    if (!rule.slot.empty() && (rule.slot == "*" || rule.slot == reference.slot))
      all.push_back(rule);
  }
  return all;
}

class Checker {
 public:
  /// With a plan, looks only at the targets that it takes.
  Checker(Graph& graph, Results& results, const Plan* plan)
      : graph_(graph), results_(results), plan_(plan) {}

  std::vector<Diagnostic> Check(int64_t compiler, const Asset& asset, const CompiledRow& row) {
    std::vector<Diagnostic> found;
    if (!row.result.ok()) return found;
    const auto check = [&](const Requirement& requirement, const CompiledRow& subject,
                           const Reference* through) {
      std::optional<Diagnostic> missed = Compare(requirement, subject);
      if (!missed) return;
      if (through != nullptr) {
        missed->cause =
            fmt::format("'{}', in '{}': {}", subject.path, through->slot, missed->cause);
        missed->at = WhereNamed(asset, *through);
      }
      found.push_back(missed->In(asset.file.path));
    };
    for (const SlotRequirement& rule : asset.traits->requirements) {
      if (rule.slot.empty() && Binds(rule, compiler)) check(rule.requirement, row, nullptr);
    }
    for (const Reference& reference : row.result.references) {
      for (const SlotRequirement& rule : RequirementsOn(reference, asset)) {
        for (const auto& [id, target] : RowsOf(reference.target)) {
          if (Binds(rule, id)) check(rule.requirement, target, &reference);
        }
      }
    }
    return found;
  }

 private:
  using TargetRows = std::vector<std::pair<int64_t, CompiledRow>>;

  bool Binds(const SlotRequirement& rule, int64_t compiler) const {
    return plan_ == nullptr || rule.targets.empty() ||
           std::ranges::any_of(plan_->TargetsOf(compiler), [&](const std::string& target) {
             return Covers(rule.targets, target);
           });
  }

  static Position WhereNamed(const Asset& asset, const Reference& reference) {
    return reference.at != Position{} ? reference.at : asset.PlaceOf(reference.target);
  }

  const TargetRows& RowsOf(Guid target) {
    const auto [place, is_new] = targets_.try_emplace(target);
    for (const auto& [id, compiler] : results_.rows.compilers()) {
      if (!is_new || compiler.type != target.type()) continue;
      for (CompiledRow& row : results_.rows.Range(id, target.id(), target.id())) {
        if (!row.result.ok() || (plan_ != nullptr && !plan_->Takes(id, row.group))) continue;
        row.result.references = {};
        place->second.emplace_back(id, std::move(row));
      }
    }
    return place->second;
  }

  std::optional<Diagnostic> Compare(const Requirement& requirement, const CompiledRow& row) const {
    const SettingValue size = static_cast<int64_t>(row.result.size);
    const SettingValue* actual =
        requirement.fact == "size" ? &size : row.result.facts.Find(requirement.fact);
    Diagnostic missed;
    if (actual != nullptr) {
      if (requirement.IsMetBy(*actual)) return std::nullopt;
      missed = Error(codes::kRequirement,
                     fmt::format("{} is {}, which misses {}", requirement.fact, ToString(*actual),
                                 requirement.ToString()),
                     "change the asset or its settings, or else the requirement");
    } else {
      // A rule may match files of several types. A fact that no type has is a slip, and must not
      // pass.
      std::vector<std::string> known = {"size"};
      for (const auto& [name, value] : row.result.facts.values) known.push_back(name);
      for (const Builder* builder : graph_.builders.All()) {
        if (std::ranges::count(builder->info().facts, requirement.fact) > 0) return std::nullopt;
      }
      missed = Error(
          codes::kUnknownFact,
          fmt::format("it has no fact '{}', for {}", requirement.fact, requirement.ToString()),
          SuggestName(requirement.fact, known));
    }
    missed.severity = requirement.severity;
    missed.owner = requirement.owner;
    return missed;
  }

  Graph& graph_;
  Results& results_;
  const Plan* plan_;
  std::unordered_map<Guid, TargetRows> targets_;
};

}  // namespace

void UpdateRequirementChecks(Graph& graph, Results& results,
                             const std::vector<WrittenRow>& written) {
  if (written.empty()) return;
  Database& branch = results.database;
  const std::vector<RowId> listed = Suspects(branch);
  const std::set<RowId> suspects(listed.begin(), listed.end());
  Checker checker(graph, results, nullptr);
  const auto judge = [&](const RowId& id, const Asset* asset, const CompiledRow* row) {
    const bool misses =
        asset != nullptr && row != nullptr && !checker.Check(id.first, *asset, *row).empty();
    if (misses == suspects.contains(id)) return;
    branch.Run(misses ? "REPLACE INTO suspects VALUES(?, ?)"
                      : "DELETE FROM suspects WHERE (compiler, asset) = (?, ?)",
               id.first, id.second);
  };

  std::set<RowId> users;
  if (branch.QueryInt("SELECT 1 FROM requirement_users LIMIT 1") != 0) {
    for (const WrittenRow& target : written) {
      for (const RowId& id :
           RowIds(branch.Query("SELECT compiler, asset FROM requirement_users WHERE target = ?",
                               target.asset->id()))) {
        users.insert(id);
      }
    }
  }
  for (const WrittenRow& holder : written) {
    const RowId id(holder.compiler, holder.asset->key);
    users.erase(id);
    judge(id, holder.asset, holder.row);
    for (const Reference& reference : holder.row->result.references) {
      if (RequirementsOn(reference, *holder.asset).empty()) continue;
      branch.Run("REPLACE INTO requirement_users VALUES(?, ?, ?)", reference.target.id(), id.first,
                 id.second);
    }
  }
  for (const RowId& id : users) {
    const std::optional<CompiledRow> row = results.rows.Find(id.first, id.second);
    judge(id, graph.assets.Find(id.second), row ? &*row : nullptr);
  }
}

std::vector<Violation> FindViolations(Graph& graph, Results& results, const Plan& plan) {
  Checker checker(graph, results, &plan);
  std::vector<Violation> violations;
  for (const auto& [compiler, key] : Suspects(results.database)) {
    const std::optional<CompiledRow> row = results.rows.Find(compiler, key);
    const Asset* asset = row && plan.Takes(compiler, row->group) ? graph.assets.Find(key) : nullptr;
    if (asset == nullptr) continue;
    for (Diagnostic& missed : checker.Check(compiler, *asset, *row))
      violations.push_back({compiler, asset, std::move(missed)});
  }
  return violations;
}

}  // namespace databuild
