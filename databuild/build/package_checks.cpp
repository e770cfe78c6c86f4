#include "databuild/build/package_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/build/branch_database.h"
#include "databuild/build/input_leaks.h"
#include "databuild/build/job_inputs.h"
#include "formats/toml_reader.h"
#include "schema/binary_codec.h"

namespace databuild {
namespace {

bool HasSecretFields(const schema::Schema& types) {
  const auto any_secret = [](const std::vector<schema::Field>& fields) {
    return std::ranges::any_of(fields, &schema::Field::secret);
  };
  return std::ranges::any_of(types.classes, any_secret, &schema::Class::fields) ||
         std::ranges::any_of(types.unions, any_secret, &schema::Union::alternatives);
}

Result<CompileOutput> CompileNow(Workspace& workspace, const Asset& asset,
                                 const Configuration& configuration) {
  const Builder& builder = workspace.BuilderOf(asset);
  DB_ASSIGN(const Job job,
            MakeCompileJob(workspace, asset, builder.Options(configuration.target, asset.stage)));
  DB_ASSIGN(CompileOutput output, workspace.runner.Compile(builder, job));
  for (const JobDiagnostic& found : output.diagnostics) {
    if (found.diagnostic.is_error()) return found.diagnostic;
  }
  return output;
}

Result<std::vector<PackageDefinition>> WithheldPackages(Workspace& workspace,
                                                        const Configuration& configuration) {
  const bool has_secret_fields = HasSecretFields(workspace.schema);
  const auto may_hold_secrets = [&](const Group& group) {
    const bool declared =
        std::ranges::count(workspace.schema.assets, group.type, &schema::AssetType::id) > 0;
    return group.stage < configuration.environment &&
           (group.type == kPackageType || (declared && has_secret_fields));
  };
  std::vector<PackageDefinition> withheld;
  for (const Asset* asset : workspace.assets.Select(may_hold_secrets)) {
    Result<CompileOutput> output = CompileNow(workspace, *asset, configuration);
    PackageDefinition definition{asset->file.path, asset->file.path};
    if (!output.ok()) {
      definition.unreadable = output.error().cause;
    } else if (asset->traits->type == kPackageType) {
      DB_ASSIGN(definition, DefinePackage(asset->file.path, asset->guid(), output->bytes));
    } else if (definition.secrets = std::move(output->secrets); definition.secrets.empty()) {
      continue;
    }
    definition.ships = kNeverShips;
    withheld.push_back(std::move(definition));
  }
  return withheld;
}

Result<Budget> ReadBudget(const Workspace& workspace, const Json& json) {
  DB_ASSIGN(TableReader table, TableReader::Of(json, "budget"));
  Budget budget{.pattern = "*", .at = json.at};
  DB_TRY(table.Read("package", budget.pattern));
  DB_TRY(table.Read("type", budget.type));
  const Json& max = table.Take("max");
  DB_TRY(table.RefuseUnknownKeys());
  const std::optional<int64_t> limit = ParseSize(max.text);
  if (!limit)
    return Error("bad-setting", "this budget has no size as its `max`",
                 R"(write, for example, max = "64MiB")", max.is_null() ? json.at : max.at);
  budget.limit = static_cast<uint64_t>(*limit);
  if (!budget.type.empty()) {
    const Builder* builder = workspace.builders.Find(budget.type);
    if (builder == nullptr) {
      return Error("bad-setting", fmt::format("unknown type '{}'", budget.type),
                   SuggestName(budget.type, workspace.builders.Names()), json["type"].at);
    }
    budget.type = builder->info().type;
  }
  DB_ASSIGN(budget.packages, Glob::Parse(budget.pattern));
  return budget;
}

void AppendStrings(const Json& value, std::string& out) {
  if (value.is_string() && !Guid::Parse(value.text)) out.append(value.text).append("\n");
  for (const Json& item : value.items) AppendStrings(item, out);
  for (const JsonMember& member : value.members)
    AppendStrings(member.value, out.append(member.key).append("\n"));
}

}  // namespace

Result<PackageSet> LoadPackages(Workspace& workspace, const Configuration& configuration,
                                const ManifestReader& manifest) {
  DB_ASSIGN(const std::vector<PackageDefinition> withheld,
            WithheldPackages(workspace, configuration));
  return ResolvePackages(manifest, withheld);
}

Result<std::vector<Budget>> ReadBudgets(const Workspace& workspace) {
  std::vector<Budget> budgets;
  for (const Json& table : workspace.project.budgets) {
    Result<Budget> budget = ReadBudget(workspace, table);
    if (!budget.ok()) return budget.error().In(std::string(kProjectFile));
    budgets.push_back(*std::move(budget));
  }
  return budgets;
}

Result<std::vector<Diagnostic>> CheckBudgets(Workspace& workspace,
                                             const Configuration& configuration,
                                             const ManifestReader& manifest) {
  DB_ASSIGN(const std::vector<Budget> budgets, ReadBudgets(workspace));
  std::vector<Diagnostic> found;
  WireWriter inputs;
  for (const Budget& budget : budgets)
    inputs.Add(manifest.digest(), budget.pattern, budget.type, budget.limit);
  const Bytes passed(Hash128(inputs.bytes()).view());
  const std::string verdict = "budgets of " + configuration.name;
  if (budgets.empty() || GetProperty(*workspace.branch, verdict) == passed) return found;

  DB_ASSIGN(const PackageSet set, LoadPackages(workspace, configuration, manifest));
  for (const BudgetUse& use : MeasureBudgets(manifest, set, budgets)) {
    if (use.bytes <= use.limit) continue;
    found.push_back(
        Error("budget",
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
    found.push_back(Warning("matches-nothing",
                            fmt::format("no package matches '{}'", budget.pattern),
                            "see `databuild package list`", budget.at)
                        .In(std::string(kProjectFile)));
  }
  if (found.empty()) SetProperty(*workspace.branch, verdict, passed);
  return found;
}

Result<GateResult> AuditPackages(Workspace& workspace, const PackageSet& set,
                                 const std::string& date, std::vector<std::string> files) {
  for (const std::string& path : workspace.project.audit_executables)
    files.push_back(AbsolutePath(path, workspace.project.root));
  std::map<TypeId, schema::BinaryCodec> codecs;
  for (const schema::AssetType& type : workspace.schema.assets)
    codecs.try_emplace(type.id, workspace.schema, type);
  const auto strings_of =
      [&](Guid guid,
          const std::function<Result<Bytes>()>& read) -> Result<std::optional<std::string>> {
    const auto codec = codecs.find(guid.type());
    if (codec == codecs.end()) return std::nullopt;
    DB_ASSIGN(const Bytes bytes, read());
    DB_ASSIGN(const Json data, codec->second.Decode(bytes));
    std::string strings;
    AppendStrings(data, strings);
    return std::optional(std::move(strings));
  };
  DB_ASSIGN(GateResult result,
            RunLeakGate(set, *workspace.store,
                        {date, workspace.project.audit_allow, std::move(files), strings_of}));
  for (Diagnostic& leak : FindGuardedInputs(workspace, set, date))
    result.diagnostics.push_back(std::move(leak));
  DB_TRY(workspace.branch->status());
  return result;
}

}  // namespace databuild
