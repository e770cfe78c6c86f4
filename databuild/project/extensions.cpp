#include "databuild/project/extensions.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "builders/built_in/built_in.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/libraries.h"
#include "core/platform/program.h"
#include "core/text.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

Status Placed(const Status& status, const Json& table) {
  if (status.ok()) return {};
  const Diagnostic& error = status.error();
  return error.In(std::string(kProjectFile)).At(error.at == Position{} ? table.at : error.at);
}

// The loader knows a library by the text of its path, so a program that runs for days would keep
// the first version that it loaded. Each later one gets another spelling.
std::string SpellingFor(const std::string& path, const Digest& digest) {
  static std::mutex mutex;
  static std::map<std::string, std::map<Digest, size_t>> versions;
  const std::lock_guard lock(mutex);
  std::map<Digest, size_t>& known = versions[path];
  return std::string(known.try_emplace(digest, known.size()).first->second, '/') + path;
}

Status LoadPlugin(const Project& project, KnownDigests& digests, const Json& json,
                  const std::vector<std::string>& declared,
                  std::map<std::string, Derivation>& derivations) {
  DB_ASSIGN(TableReader table, TableReader::Of(json, "plugin"));
  std::string written;
  DB_TRY(table.Read("path", written));
  DB_TRY(table.RefuseUnknownKeys());
  const std::string path = AbsolutePath(written, project.root);
  if (!IsFile(path)) {
    return Error(codes::kBadPlugin, fmt::format("there is no plug-in at '{}'", written),
                 "build it, or correct `path`", json["path"].at);
  }
  DB_ASSIGN(const Digest digest, digests.Of(path));
  const std::string library = SpellingFor(path, digest);
  DB_ASSIGN(void* const abi, LoadFunction(library, "DataBuildPluginAbi"));
  if (reinterpret_cast<int (*)()>(abi)() != kPluginAbi) {
    return Error(codes::kBadPlugin,
                 fmt::format("'{}' was built for another version of DataBuild", written),
                 "build it again");
  }
  DB_ASSIGN(void* const entry, LoadFunction(library, "DataBuildPluginRegister"));
  std::string version = digest.Hex();
  for (const std::string& needed : OwnLibrariesOf(library)) {
    DB_ASSIGN(const Digest part, digests.Of(needed));
    version += " " + part.Hex();
  }
  DerivedBuilders builders;
  reinterpret_cast<void (*)(DerivedBuilders&)>(entry)(builders);
  for (auto& [type, builder] : builders) {
    if (std::ranges::count(declared, type) == 0) {
      return Error(codes::kBadPlugin,
                   fmt::format("'{}' derives from '{}', which no schema declares", written, type),
                   SuggestName(type, declared));
    }
    if (!derivations.emplace(type, Derivation{std::move(builder), version}).second) {
      return Error(codes::kBadPlugin, fmt::format("two plug-ins derive from '{}'", type),
                   "merge their builders");
    }
  }
  return {};
}

}  // namespace

Status AddCommandBuilders(const Project& project, KnownDigests& digests,
                          BuilderRegistry& registry) {
  for (const Json& table : project.commands)
    DB_TRY(Placed(AddCommandBuilder(table, project.root, project.job_timeout, digests, registry),
                  table));
  return {};
}

Result<std::map<std::string, Derivation>> LoadPlugins(const Project& project, KnownDigests& digests,
                                                      const schema::Schema& schema) {
  std::vector<std::string> declared;
  declared.reserve(schema.assets.size());
  for (const schema::AssetType& type : schema.assets) declared.push_back(type.short_name);
  std::map<std::string, Derivation> derivations;
  for (const Json& table : project.plugins)
    DB_TRY(Placed(LoadPlugin(project, digests, table, declared, derivations), table));
  return derivations;
}

}  // namespace databuild
