#include "databuild/project/extensions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "builders/command/command_builder.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/program.h"
#include "core/text.h"
#include "databuild/project/toml_reader.h"

namespace databuild {
namespace {

Status Placed(const Status& status, const Json& table) {
  if (status.ok()) return {};
  const Diagnostic& error = status.error();
  return error.In(std::string(kProjectFile)).At(error.at == Position{} ? table.at : error.at);
}

std::string PlainSuffix(const std::string& written) {
  return Fold(written.substr(std::min(written.find_first_not_of("*."), written.size())));
}

Status AddCommand(const Project& project, const Json& json, BuilderRegistry& registry) {
  DB_ASSIGN(TableReader table, TableReader::Of(json, "command"));
  CommandSpec spec{.output_suffix = "bin"};
  int64_t id = 0;
  int64_t seconds = project.job_timeout.count();
  DB_TRY(table.Read("type", spec.type));
  DB_TRY(table.Read("id", id, kFirstDeclaredType, Guid::kMaxType));
  DB_TRY(table.Read("suffixes", spec.suffixes));
  DB_TRY(table.Read("feeder_suffixes", spec.feeder_suffixes));
  DB_TRY(table.Read("output_suffix", spec.output_suffix));
  DB_TRY(table.Read("owner", spec.owner));
  DB_TRY(table.Read("run", spec.run));
  DB_TRY(table.Read("scan", spec.scan));
  DB_TRY(table.Read("inputs", spec.inputs));
  DB_TRY(table.Read("tool_files", spec.tool_files));
  DB_TRY(table.Read("timeout", seconds, 1, 86'400));
  DB_TRY(table.RefuseUnknownKeys());
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (spec.type.empty() || !std::ranges::all_of(spec.type, is_word) || id == 0 ||
      spec.run.size() < 2 || spec.output_suffix.find('/') != std::string::npos) {
    return Error(
        "bad-command", "a command needs a one-word `type`, an `id`, and `run` as an array of words",
        R"(write, for example, type = "NavMesh", id = 0x200, run = ["tools/bake", "{input}", "{output}"])");
  }
  for (std::string& suffix : spec.suffixes) suffix = PlainSuffix(suffix);
  for (std::string& suffix : spec.feeder_suffixes) suffix = PlainSuffix(suffix);
  spec.output_suffix = PlainSuffix(spec.output_suffix);
  spec.id = static_cast<TypeId>(id);
  spec.timeout = std::chrono::seconds(seconds);
  DB_ASSIGN(std::unique_ptr<Builder> builder, MakeCommandBuilder(std::move(spec), project.root));
  return registry.Add(std::move(builder));
}

Status LoadPlugin(const Project& project, const Json& json,
                  const std::vector<std::string>& declared,
                  std::map<std::string, Derivation>& derivations) {
  DB_ASSIGN(TableReader table, TableReader::Of(json, "plugin"));
  std::string written;
  DB_TRY(table.Read("path", written));
  DB_TRY(table.RefuseUnknownKeys());
  const std::string path = AbsolutePath(written, project.root);
  if (!IsFile(path)) {
    return Error("bad-plugin", fmt::format("there is no plug-in at '{}'", written),
                 "build it, or correct `path`", json["path"].at);
  }
  DB_ASSIGN(const Digest digest, DigestOfFile(path));
  DB_ASSIGN(void* const abi, LoadFunction(path, "DataBuildPluginAbi"));
  if (reinterpret_cast<int (*)()>(abi)() != kPluginAbi) {
    return Error("bad-plugin",
                 fmt::format("'{}' was built for another version of DataBuild", written),
                 "build it again");
  }
  DB_ASSIGN(void* const entry, LoadFunction(path, "DataBuildPluginRegister"));
  DerivedBuilders builders;
  reinterpret_cast<void (*)(DerivedBuilders&)>(entry)(builders);
  for (auto& [type, builder] : builders) {
    if (std::ranges::count(declared, type) == 0) {
      return Error("bad-plugin",
                   fmt::format("'{}' derives from '{}', which no schema declares", written, type),
                   SuggestName(type, declared));
    }
    if (!derivations.emplace(type, Derivation{std::move(builder), digest.Hex()}).second) {
      return Error("bad-plugin", fmt::format("two plug-ins derive from '{}'", type),
                   "merge their builders");
    }
  }
  return {};
}

}  // namespace

Status AddCommandBuilders(const Project& project, BuilderRegistry& registry) {
  for (const Json& table : project.commands)
    DB_TRY(Placed(AddCommand(project, table, registry), table));
  return {};
}

Result<std::map<std::string, Derivation>> LoadPlugins(const Project& project,
                                                      const schema::Schema& schema) {
  std::vector<std::string> declared;
  declared.reserve(schema.assets.size());
  for (const schema::AssetType& type : schema.assets) declared.push_back(type.short_name);
  std::map<std::string, Derivation> derivations;
  for (const Json& table : project.plugins)
    DB_TRY(Placed(LoadPlugin(project, table, declared, derivations), table));
  return derivations;
}

}  // namespace databuild
