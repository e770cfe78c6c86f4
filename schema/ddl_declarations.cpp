#include "schema/ddl_declarations.h"

#include <fmt/core.h>

#include <bit>
#include <limits>

#include "core/text.h"
#include "schema/ddl_annotations.h"
#include "schema/type_traits.h"

namespace databuild::schema {
namespace {

constexpr uint64_t kFirstAssetId = 0x10;

Status Declare(const DeclarationSyntax& syntax, Declaration& declaration) {
  declaration = {.name = syntax.FullName(), .file = syntax.file, .at = syntax.name.at};
  DB_TRY(Annotate(syntax.annotations, declaration));
  for (std::string& former : declaration.former_names) {
    if (!syntax.name_space.empty() && former.find('.') == std::string::npos) {
      former.insert(0, syntax.name_space + ".");
    } else if (former.starts_with('.')) {
      former.erase(0, 1);
    }
  }
  if (!syntax.members.empty() || syntax.keyword == "class" || syntax.keyword == "asset") return {};
  return Error(codes::kSchemaType, fmt::format("{} {} is empty", syntax.keyword, syntax.name.text),
               "give it at least one member", syntax.name.at);
}

template <typename T>
Status CheckDistinct(const std::vector<T>& members) {
  std::map<std::string_view, const T*> seen;
  for (const T& member : members) {
    std::vector<std::string_view> names(member.former_names.begin(), member.former_names.end());
    names.emplace_back(member.name);
    for (const std::string_view name : names) {
      const auto [first, added] = seen.emplace(name, &member);
      if (added) continue;
      return Error(codes::kSchemaDuplicate,
                   fmt::format("'{}' is already declared at {}:{}", name, first->second->file,
                               first->second->at.line),
                   "rename one of them", member.at);
    }
  }
  return {};
}

Result<int64_t> WrittenValue(const Enum& declared, const Json& written) {
  if (const std::optional<int64_t> number = written.AsInt()) return *number;
  if (declared.is_flags && written.is_array()) {
    int64_t mask = 0;
    for (const Json& item : written.items) {
      DB_ASSIGN(const int64_t bits, WrittenValue(declared, item));
      mask |= bits;
    }
    return mask;
  }
  if (const EnumValue* named = traits::FindNamed(declared.values, written.text))
    return named->value;
  return Error(codes::kSchemaValue,
               fmt::format("{} cannot be a value of {}", WriteJson(written), declared.name),
               declared.is_flags ? "write a mask below 2^63, or earlier names joined by |"
                                 : "write a whole number",
               written.at);
}

Result<int64_t> ValueOf(const Enum& declared, const MemberSyntax& member) {
  if (member.value) return WrittenValue(declared, *member.value);
  if (!declared.is_flags) return declared.values.empty() ? 0 : declared.values.back().value + 1;
  uint64_t used = 0;
  for (const EnumValue& value : declared.values) used |= static_cast<uint64_t>(value.value);
  return static_cast<int64_t>(uint64_t{1} << std::bit_width(used));
}

Status CheckEnumValue(const Enum& declared, const EnumValue& value) {
  if (declared.is_flags ? value.value < 0 : value.value != static_cast<int32_t>(value.value)) {
    return Error(codes::kSchemaValue, fmt::format("the value of '{}' is out of range", value.name),
                 declared.is_flags ? "flags have 63 bits" : "an enum's values must fit int32",
                 value.at);
  }
  const auto same = std::ranges::find(declared.values, value.value, &EnumValue::value);
  if (same == declared.values.end()) return {};
  return Error(codes::kSchemaDuplicate,
               fmt::format("'{}' and '{}' are both {}", same->name, value.name, value.value),
               "change one, or use @former for a second name", value.at);
}

Result<std::vector<Field>> ResolveFields(const DeclarationSyntax& syntax, const SchemaNames& names,
                                         const std::string& owner) {
  std::vector<Field> fields;
  for (const MemberSyntax& member : syntax.members) {
    Field& field =
        fields.emplace_back(Field{{member.name.text, {}, "", owner, syntax.file, member.name.at}});
    field.scope = member.scope;
    DB_ASSIGN(field.type, names.FindType(member.type, syntax.name_space));
    DB_TRY(AnnotateField(member.annotations, field));
    if (!member.value) continue;
    if (field.required) {
      return Error(codes::kSchemaValue,
                   fmt::format("'{}' is required, so its default is never used", field.name),
                   "remove the default or @required", member.value->at);
    }
    field.default_value = *member.value;
  }
  DB_TRY(CheckDistinct(fields));
  return fields;
}

Result<TypeId> AssetId(const Json& written, const Schema& schema) {
  const uint64_t id = written.AsUint().value_or(0);
  if (id < kFirstAssetId || id > Guid::kMaxType) {
    return Error(codes::kSchemaAsset, "this type id is out of range", "use one from 0x10 to 0xFFF",
                 written.at);
  }
  const auto same = std::ranges::find(schema.assets, id, &AssetType::id);
  if (same == schema.assets.end()) return static_cast<TypeId>(id);
  return Error(codes::kSchemaDuplicate,
               fmt::format("0x{:X} is already the id of {}", id, same->name),
               "give each asset type its own id", written.at);
}

Result<std::string> PackageField(const NameSyntax& name, const Class& root) {
  if (name.text.empty()) return name.text;
  const Field* field = traits::FindNamed(root.fields, name.text);
  if (field == nullptr) {
    return Error(codes::kSchemaName, fmt::format("{} has no field '{}'", root.name, name.text),
                 SuggestName(name.text, traits::NamesOf(root.fields)), name.at);
  }
  if (field->type.kind == Kind::kString) return field->name;
  return Error(codes::kSchemaAsset, fmt::format("'{}' is not a string", name.text),
               "name a string field", name.at);
}

void AddOnce(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

}  // namespace

Status CheckDistinctFields(const std::vector<Field>& fields) { return CheckDistinct(fields); }

Result<Enum> ResolveEnum(const DeclarationSyntax& syntax) {
  Enum declared;
  DB_TRY(Declare(syntax, declared));
  declared.is_flags = syntax.keyword == "flags";
  for (const MemberSyntax& member : syntax.members) {
    EnumValue value{{.name = member.name.text, .file = syntax.file, .at = member.name.at}};
    DB_TRY(Annotate(member.annotations, value));
    DB_ASSIGN(value.value, ValueOf(declared, member));
    DB_TRY(CheckEnumValue(declared, value));
    declared.values.push_back(std::move(value));
  }
  DB_TRY(CheckDistinct(declared.values));
  return declared;
}

Result<Class> ResolveClass(const DeclarationSyntax& syntax, const SchemaNames& names) {
  Class declared;
  DB_TRY(Declare(syntax, declared));
  if (syntax.base) {
    DB_ASSIGN(declared.base, names.FindClass(*syntax.base, syntax.name_space));
  }
  DB_ASSIGN(declared.fields, ResolveFields(syntax, names, declared.owner));
  return declared;
}

Result<Union> ResolveUnion(const DeclarationSyntax& syntax, const SchemaNames& names) {
  Union declared;
  DB_TRY(Declare(syntax, declared));
  DB_ASSIGN(declared.alternatives, ResolveFields(syntax, names, declared.owner));
  return declared;
}

Result<AssetType> ResolveAsset(const DeclarationSyntax& syntax, const SchemaNames& names,
                               const Schema& schema) {
  static const std::vector<std::string> kAxes = {"platform", "region", "locale"};
  AssetType asset;
  DB_TRY(Declare(syntax, asset));
  if (!asset.former_names.empty()) {
    return Error(codes::kSchemaAnnotation, "@former is not for asset types",
                 "remove it, keep the id, and rename the files", asset.at);
  }
  asset.short_name = syntax.name.text;
  DB_ASSIGN(asset.id, AssetId(syntax.id, schema));
  DB_ASSIGN(asset.root_class,
            names.FindClass(syntax.base.value_or(NameSyntax{}), syntax.name_space));
  for (const NameSyntax& axis : syntax.specializes) {
    if (std::ranges::find(kAxes, axis.text) == kAxes.end()) {
      return Error(codes::kSchemaAsset,
                   fmt::format("an asset cannot specialize by '{}'", axis.text),
                   SuggestName(axis.text, kAxes), axis.at);
    }
    AddOnce(asset.specializes, axis.text);
  }
  for (const NameSyntax& name : syntax.depends_on) {
    DB_ASSIGN(const std::string type, names.FindAsset(name));
    AddOnce(asset.depends_on, type);
  }
  if (!syntax.package) return asset;
  PackageFields& package = asset.package.emplace();
  DB_ASSIGN(package.ships, PackageField(syntax.ships, schema.classes[asset.root_class]));
  DB_ASSIGN(package.key, PackageField(syntax.key, schema.classes[asset.root_class]));
  return asset;
}

}  // namespace databuild::schema
