#include <fmt/core.h>

#include "builders/catalog/catalog.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/settings_file.h"
#include "core/text.h"
#include "databuild/cli/commands.h"
#include "databuild/cli/output.h"
#include "databuild/cli/session.h"
#include "databuild/project/load_builders.h"
#include "schema/cpp_generator.h"
#include "schema/json_schema.h"
#include "schema/load_schema.h"

namespace databuild {
namespace {

// Files named on the command line need no project. Imports are relative to the folder above them
// all.
Result<schema::Schema> CompileFiles(const Options& options) {
  std::string folder(FolderOf(options.PathOnDisk(options.arguments.front())));
  for (const std::string& word : options.arguments) {
    while (!IsWithin(options.PathOnDisk(word), folder)) folder = std::string(FolderOf(folder));
  }
  std::vector<schema::SchemaFile> files;
  for (const std::string& word : options.arguments) {
    const std::string path = options.PathOnDisk(word);
    DB_ASSIGN(Bytes bytes, ReadSettingsFile(path));
    files.push_back({RelativeName(folder.substr(1), path.substr(1)), std::move(bytes)});
  }
  DB_ASSIGN(const BuilderRegistry built_in, BuiltInBuilders());
  std::vector<std::string> others = built_in.Names();
  // References may also name the command types of the project that the files lie in.
  if (const Result<Project> project = LoadProject(folder); project.ok()) {
    for (const Json& command : project->commands) others.push_back(command["type"].text);
  }
  return schema::CompileSchema(files, others, folder);
}

}  // namespace

Result<int> RunSchemaCpp(const Options& options) {
  schema::Schema types;
  if (options.arguments.empty()) {
    DB_ASSIGN(const Project project, LoadProject(options.folder));
    DB_ASSIGN(types, LoadSchema(project));
  } else {
    DB_ASSIGN(types, CompileFiles(options));
  }
  DB_ASSIGN(const std::string header, schema::GenerateCpp(types));
  std::string out = options.PathOnDisk(options.out);
  if (IsFolder(out) || options.out.ends_with('/')) out = JoinPath(out, "schema.h");
  // An unchanged header keeps its time, so that a comment in a schema recompiles no C++.
  DB_TRY(out.empty() ? WriteOutput(header) : WriteFileIfChanged(out, header));
  return kSucceeded;
}

Result<int> RunSchemaJson(const Options& options) {
  DB_ASSIGN(const Project project, LoadProject(options.folder));
  DB_ASSIGN(const schema::Schema types, LoadSchema(project));
  const std::string folder =
      options.out.empty() ? project.StateFolder() + "/schemas" : options.PathOnDisk(options.out);
  Json mapping = Json::Array();
  std::string text;
  for (const schema::AssetType& type : types.assets) {
    const std::string suffix = AsciiLower(type.short_name);
    const std::string path = JoinPath(folder, suffix + ".schema.json");
    DB_TRY(WriteFileIfChanged(path, WriteJson(schema::MakeJsonSchema(types, type), 2) + "\n"));
    const std::string pattern = fmt::format("*.{}.json", suffix);
    mapping.Push(Json::Object()
                     .Add("fileMatch", Json::Array({pattern}))
                     .Add("url", "./" + RelativeName(project.root.substr(1), path.substr(1))));
    text += fmt::format("{}: {}\n", pattern, path);
  }
  DB_TRY(options.json ? PrintJson(Json::Object().Add("json.schemas", std::move(mapping)))
                      : WriteOutput(text));
  return kSucceeded;
}

}  // namespace databuild
