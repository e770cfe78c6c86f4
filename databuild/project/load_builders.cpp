#include "databuild/project/load_builders.h"

#include <fmt/core.h>

#include "builders/catalog/catalog.h"
#include "builders/data/data_builder.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/settings_file.h"
#include "core/text.h"
#include "databuild/project/extensions.h"
#include "schema/load_schema.h"

namespace databuild {
namespace {

Status RefuseLinkOut(const Project& project, const std::string& schema) {
  const std::string real = RealPath(schema).value_or(schema);
  if (IsWithin(real, project.root) ||
      IsWithin(real, RealPath(project.schemas_folder).value_or(project.root)))
    return {};
  return Error("bad-path", "this link leaves the project", "copy its target into the project")
      .In(RelativeName(project.root.substr(1), schema.substr(1)));
}

}  // namespace

Result<schema::Schema> LoadSchema(const Project& project) {
  std::vector<schema::SchemaFile> files;
  if (IsFolder(project.schemas_folder)) {
    DB_ASSIGN(const std::vector<std::string> paths, ListTree(project.schemas_folder));
    for (const std::string& path : paths) {
      if (!AsciiLower(path).ends_with(".ddl")) continue;
      DB_TRY(RefuseLinkOut(project, JoinPath(project.schemas_folder, path)));
      DB_ASSIGN(Bytes bytes, ReadSettingsFile(JoinPath(project.schemas_folder, path)));
      files.push_back({path, std::move(bytes)});
    }
  }
  const std::string shown(
      FolderOf(RelativeName(project.root.substr(1), project.schemas_folder.substr(1) + "/_")));
  DB_ASSIGN(const BuilderRegistry built_in, BuiltInBuilders());
  std::vector<std::string> others = built_in.Names();
  for (const Json& command : project.commands) others.push_back(command["type"].text);
  return schema::CompileSchema(files, others, shown);
}

Result<ProjectTypes> LoadBuilders(const Project& project) {
  ProjectTypes types;
  DB_ASSIGN(types.builders, BuiltInBuilders());
  DB_TRY(AddCommandBuilders(project, types.builders));
  DB_ASSIGN(schema::Schema schema, LoadSchema(project));
  types.schema = std::make_shared<const schema::Schema>(std::move(schema));
  DB_ASSIGN(auto derivations, LoadPlugins(project, *types.schema));
  for (const schema::AssetType& type : types.schema->assets) {
    const Status added = types.builders.Add(
        MakeDataBuilder(types.schema, type, std::move(derivations[type.short_name])));
    if (!added.ok()) return added.error().In(type.file).At(type.at);
  }
  return types;
}

}  // namespace databuild
