#include "databuild/project/load_builders.h"

#include <fmt/core.h>

#include "builders/built_in/built_in.h"
#include "builders/data/data_builder.h"
#include "builders/spreadsheet/spreadsheet_builder.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/folder_events.h"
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
  return Error(codes::kBadPath, "this link leaves the project", "copy its target into the project")
      .In(RelativeName(project.root.substr(1), schema.substr(1)));
}

// Without its schema an instance would ship as it is, with its secrets and its editor fields.
Status RefuseSkippedLinks(const Project& project, const std::string& path, bool is_link) {
  const bool is_root = path == project.schemas_folder;
  const bool may_be_schemas =
      AsciiLower(path).ends_with(".ddl") || project.schemas_folder != project.assets_folder;
  if (is_link && may_be_schemas && !IsFile(path) && !(is_root && IsFolder(path))) {
    return Error(codes::kBadPath,
                 IsFolder(path) ? "schemas are not read through a link to a folder"
                                : "this link leads nowhere",
                 "put what it stands for in its place, or remove it")
        .In(RelativeName(project.root.substr(1), path.substr(1)));
  }
  if (!IsFolder(path) || (is_link && !is_root)) return {};
  DB_ASSIGN(const std::vector<FolderEntry> entries, ListFolder(path));
  for (const FolderEntry& entry : entries) {
    if (entry.status.kind == FileKind::kFile || entry.name.starts_with('.')) continue;
    DB_TRY(RefuseSkippedLinks(project, JoinPath(path, entry.name),
                              entry.status.kind == FileKind::kLink));
  }
  return {};
}

// Last, and only for what the project has not taken.
Status AddSpreadsheets(ProjectTypes& types) {
  std::vector<const Builder*> declared;
  for (const schema::AssetType& type : types.schema->assets) {
    const Builder* builder = types.builders.Find(type.id);
    const BuilderRegistry::Match taken =
        types.builders.MatchName("_." + SpreadsheetSuffix(builder->info()));
    if (taken.builder == nullptr && !taken.feeder) declared.push_back(builder);
  }
  std::unique_ptr<Builder> builder = MakeSpreadsheetBuilder(types.schema, declared);
  if (declared.empty() || types.builders.Find(builder->info().type) != nullptr) return {};
  return types.builders.Add(std::move(builder));
}

}  // namespace

Result<Bytes> ReadSchemaFile(const Project& project, const std::string& file) {
  DB_TRY(RefuseLinkOut(project, file));
  return ReadSettingsFile(file);
}

Result<schema::Schema> LoadSchema(const Project& project) {
  std::vector<schema::SchemaFile> files;
  DB_TRY(RefuseSkippedLinks(project, project.schemas_folder,
                            AliasOf(project.schemas_folder) == Alias::kSymbolicLink));
  if (IsFolder(project.schemas_folder)) {
    DB_ASSIGN(const std::vector<std::string> paths, ListTree(project.schemas_folder));
    for (const std::string& path : paths) {
      if (!AsciiLower(path).ends_with(".ddl")) continue;
      DB_ASSIGN(Bytes bytes, ReadSchemaFile(project, JoinPath(project.schemas_folder, path)));
      files.push_back({path, std::move(bytes)});
    }
  }
  const std::string shown(
      FolderOf(RelativeName(project.root.substr(1), project.schemas_folder.substr(1) + "/_")));
  DB_ASSIGN(const BuilderRegistry built_in, BuiltInBuilders());
  std::vector<std::string> others;
  std::vector<std::string> giving_way;
  for (const Builder* builder : built_in.All())
    (BuilderRegistry::GivesWay(*builder) ? giving_way : others).push_back(builder->info().type);
  for (const Json& command : project.commands) others.push_back(command["type"].text);
  return schema::CompileSchema(files, others, shown, giving_way);
}

Result<ProjectTypes> LoadBuilders(const Project& project) {
  ProjectTypes types{KnownDigests(project.state().ToolDigests())};
  DB_ASSIGN(types.builders, BuiltInBuilders());
  DB_TRY(AddCommandBuilders(project, types.tool_digests, types.builders));
  DB_ASSIGN(schema::Schema schema, LoadSchema(project));
  types.schema = std::make_shared<const schema::Schema>(std::move(schema));
  DB_ASSIGN(auto derivations, LoadPlugins(project, types.tool_digests, *types.schema));
  for (const schema::AssetType& type : types.schema->assets) {
    const Status added = types.builders.Add(
        MakeDataBuilder(types.schema, type, std::move(derivations[type.short_name])));
    if (!added.ok()) return added.error().In(type.file).At(type.at);
  }
  DB_TRY(AddSpreadsheets(types));
  return types;
}

}  // namespace databuild
