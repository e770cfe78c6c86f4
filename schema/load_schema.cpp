#include "schema/load_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/path.h"
#include "core/text.h"
#include "schema/ddl_declarations.h"
#include "schema/ddl_defaults.h"

namespace databuild::schema {
namespace {

using Declarations = std::vector<DeclarationSyntax>;

Status CheckImport(const NameSyntax& import, const std::string& from,
                   const std::vector<std::string>& paths) {
  for (const std::string_view folder : {FolderOf(from), std::string_view()}) {
    if (std::ranges::binary_search(paths, ResolveName(folder, import.text).value_or(""))) return {};
  }
  return Error(codes::kSchemaImport, fmt::format("'{}' is not in the schemas folder", import.text),
               SuggestName(import.text, paths), import.at);
}

Result<Declarations> ParseAll(const std::vector<SchemaFile>& files, const std::string& folder) {
  std::map<std::string, ByteView> sorted;
  for (const SchemaFile& file : files) sorted.emplace(file.path, file.bytes);
  std::vector<std::string> paths;
  paths.reserve(sorted.size());
  for (const auto& file : sorted) paths.push_back(file.first);

  Declarations declarations;
  for (const auto& [path, bytes] : sorted) {
    const std::string shown = folder.empty() ? path : JoinPath(folder, path);
    Result<FileSyntax> file = ParseSchemaFile(bytes);
    if (!file.ok()) return file.error().In(shown);
    for (const NameSyntax& import : file->imports) {
      if (const Status found = CheckImport(import, path, paths); !found.ok())
        return found.error().In(shown);
    }
    for (DeclarationSyntax& declaration : file->declarations) {
      declaration.file = shown;
      declarations.push_back(std::move(declaration));
    }
  }
  return declarations;
}

template <typename Step>
Status ForEach(const Declarations& declarations, const Step& step) {
  for (const DeclarationSyntax& syntax : declarations) {
    if (const Status status = step(syntax); !status.ok()) return status.error().In(syntax.file);
  }
  return {};
}

Status AddNames(const Declarations& declarations, SchemaNames& names) {
  size_t enums = 0, classes = 0, unions = 0;
  return ForEach(declarations, [&](const DeclarationSyntax& syntax) {
    if (syntax.keyword == "asset") return names.AddAsset(syntax);
    if (syntax.keyword == "class") return names.AddType(syntax, Kind::kClass, classes++);
    if (syntax.keyword == "union") return names.AddType(syntax, Kind::kUnion, unions++);
    return names.AddType(syntax, syntax.keyword == "enum" ? Kind::kEnum : Kind::kFlags, enums++);
  });
}

Status AddType(const DeclarationSyntax& syntax, const SchemaNames& names, Schema& schema) {
  if (syntax.keyword == "class") {
    DB_ASSIGN(schema.classes.emplace_back(), ResolveClass(syntax, names));
  } else if (syntax.keyword == "union") {
    DB_ASSIGN(schema.unions.emplace_back(), ResolveUnion(syntax, names));
  } else if (syntax.keyword != "asset") {
    DB_ASSIGN(schema.enums.emplace_back(), ResolveEnum(syntax));
  }
  return {};
}

// Adds a class to the descendants of its ancestors, and returns how many of those there are.
Result<int> JoinFamily(std::vector<Class>& classes, uint32_t index) {
  const Class& declared = classes[index];
  int depth = 0;
  for (std::optional<uint32_t> base = declared.base; base; base = classes[*base].base) {
    if (*base == index) {
      return Error(codes::kSchemaCycle, fmt::format("{} derives from itself", declared.name),
                   "remove one of the bases", declared.at)
          .In(declared.file);
    }
    if (++depth > kMaxSchemaDepth) {
      return Error(codes::kTooDeep,
                   fmt::format("the bases of {} form a cycle, or number more than {}",
                               declared.name, kMaxSchemaDepth),
                   "remove one of the bases", declared.at)
          .In(declared.file);
    }
    classes[*base].descendants.push_back(index);
  }
  return depth;
}

Status Inherit(std::vector<Class>& classes) {
  std::set<std::pair<int, uint32_t>> bases_first;
  for (uint32_t index = 0; index < classes.size(); ++index) {
    DB_ASSIGN(const int depth, JoinFamily(classes, index));
    bases_first.emplace(depth, index);
  }
  for (const auto& entry : bases_first) {
    Class& declared = classes[entry.second];
    std::ranges::sort(declared.descendants,
                      [&](uint32_t a, uint32_t b) { return classes[a].name < classes[b].name; });
    if (!declared.base) continue;
    const std::vector<Field>& inherited = classes[*declared.base].fields;
    declared.fields.insert(declared.fields.begin(), inherited.begin(), inherited.end());
    declared.inherited_fields = inherited.size();
    if (const Status status = CheckDistinctFields(declared.fields); !status.ok()) {
      return status.error().In(declared.file);
    }
  }
  return {};
}

}  // namespace

Result<Schema> CompileSchema(const std::vector<SchemaFile>& files,
                             const std::vector<std::string>& other_types, const std::string& folder,
                             const std::vector<std::string>& giving_way) {
  DB_ASSIGN(const Declarations declarations, ParseAll(files, folder));
  SchemaNames names(other_types, giving_way);
  DB_TRY(AddNames(declarations, names));
  Schema schema;
  DB_TRY(ForEach(declarations,
                 [&](const DeclarationSyntax& syntax) { return AddType(syntax, names, schema); }));
  DB_TRY(Inherit(schema.classes));
  DB_TRY(FillDefaults(schema));
  DB_TRY(ForEach(declarations, [&](const DeclarationSyntax& syntax) -> Status {
    if (syntax.keyword != "asset") return {};
    DB_ASSIGN(AssetType asset, ResolveAsset(syntax, names, schema));
    schema.assets.push_back(std::move(asset));
    return {};
  }));
  return schema;
}

}  // namespace databuild::schema
