#include "schema/ddl_names.h"

#include <fmt/core.h>

#include "core/text.h"
#include "schema/type_traits.h"

namespace databuild::schema {
namespace {

Status CheckArity(const TypeSyntax& syntax, size_t count, std::string_view pattern) {
  if (syntax.arguments.size() == count) return {};
  constexpr const char* kCounts[] = {"no arguments", "one argument", "two arguments"};
  return Error(codes::kSchemaType, fmt::format("'{}' takes {}", syntax.name.text, kCounts[count]),
               fmt::format("write {}{}", syntax.name.text, pattern), syntax.name.at);
}

Status CheckKey(const Type& container, const NameSyntax& written) {
  const Kind key = container.arguments[0].kind;
  if (key == Kind::kString || key == Kind::kEnum || traits::IsInteger(key)) return {};
  if (container.kind == Kind::kMap) {
    return Error(codes::kSchemaType, fmt::format("'{}' cannot be a map's key", written.text),
                 "use a string, an integer or an enum", written.at);
  }
  if (key == Kind::kRef) return {};
  return Error(codes::kSchemaType, fmt::format("a set cannot hold '{}'", written.text),
               "use an array, or a set of strings, integers, enums or refs", written.at);
}

}  // namespace

Status SchemaNames::AddType(const DeclarationSyntax& declaration, Kind kind, size_t index) {
  const NameSyntax& name = declaration.name;
  if (traits::KindNamed(name.text) || name.text == "scope") {
    return Error(codes::kSchemaDuplicate, fmt::format("'{}' is a word of the language", name.text),
                 "choose another name", name.at);
  }
  const auto [entry, added] = types_.emplace(
      declaration.FullName(), Entry{{kind, static_cast<uint32_t>(index)}, &declaration});
  if (added) return {};
  const DeclarationSyntax& first = *entry->second.declaration;
  return Error(codes::kSchemaDuplicate,
               fmt::format("'{}' is already declared at {}:{}", entry->first, first.file,
                           first.name.at.line),
               "rename one of them", name.at);
}

Status SchemaNames::AddAsset(const DeclarationSyntax& declaration) {
  const NameSyntax& name = declaration.name;
  const std::string suffix = AsciiLower(name.text);
  for (const std::string& other : assets_) {
    if (other.size() != suffix.size() || AsciiLower(other) != suffix) continue;
    return Error(codes::kSchemaDuplicate, fmt::format("there is already an asset type '{}'", other),
                 "choose a name that differs in more than letter case and namespace", name.at);
  }
  std::erase_if(giving_way_, [&](const std::string& other) { return AsciiLower(other) == suffix; });
  assets_.push_back(name.text);
  return {};
}

Result<std::string> SchemaNames::FindAsset(const NameSyntax& name) const {
  const std::string short_name(traits::ShortName(name.text));
  if (std::ranges::count(assets_, short_name) + std::ranges::count(giving_way_, short_name) > 0)
    return short_name;
  return Error(codes::kSchemaName, fmt::format("unknown asset type '{}'", name.text),
               SuggestName(short_name, assets_), name.at);
}

Result<Type> SchemaNames::FindDeclared(const NameSyntax& name, std::string name_space) const {
  while (true) {
    const auto found = types_.find(name_space.empty() ? name.text : name_space + "." + name.text);
    if (found != types_.end()) return found->second.type;
    if (name_space.empty()) break;
    const size_t dot = name_space.rfind('.');
    name_space.resize(dot == std::string::npos ? 0 : dot);
  }
  std::vector<std::string> known = traits::KindWords();
  for (const auto& entry : types_) known.emplace_back(traits::ShortName(entry.first));
  std::string nearest(traits::ShortName(name.text));
  if (std::ranges::find(known, nearest) == known.end()) nearest = Nearest(nearest, known);
  for (const auto& entry : types_) {
    if (traits::ShortName(entry.first) == nearest) nearest = entry.first;
  }
  return Error(codes::kSchemaName, fmt::format("unknown type '{}'", name.text),
               FindAsset(name).ok() ? fmt::format("to refer to an asset, write ref<{}>", name.text)
               : nearest.empty()    ? "declare it, or use a built-in type"
                                    : fmt::format("did you mean '{}'?", nearest),
               name.at);
}

Result<uint32_t> SchemaNames::FindClass(const NameSyntax& name,
                                        const std::string& name_space) const {
  DB_ASSIGN(const Type type, FindType({name}, name_space));
  if (type.kind == Kind::kClass) return type.declaration;
  return Error(codes::kSchemaType, fmt::format("'{}' is not a class", name.text), "name a class",
               name.at);
}

Result<Type> SchemaNames::BuiltIn(Kind kind, const TypeSyntax& syntax,
                                  const std::string& name_space) const {
  Type type{kind};
  if (traits::IsReference(kind)) {
    DB_TRY(CheckArity(syntax, 1, "<AssetType>"));
    DB_TRY(CheckArity(syntax.arguments[0], 0, ""));
    DB_ASSIGN(type.asset, FindAsset(syntax.arguments[0].name));
    return type;
  }
  DB_TRY(kind == Kind::kMap        ? CheckArity(syntax, 2, "<Key, Value>")
         : kind >= Kind::kOptional ? CheckArity(syntax, 1, "<Type>")
                                   : CheckArity(syntax, 0, ""));
  for (const TypeSyntax& argument : syntax.arguments) {
    DB_ASSIGN(type.arguments.emplace_back(), FindType(argument, name_space));
  }
  if (kind == Kind::kSet || kind == Kind::kMap) DB_TRY(CheckKey(type, syntax.arguments[0].name));
  if (kind != Kind::kOptional) return type;
  // What may be null already needs no second way to be absent.
  const Type& inner = type.arguments[0];
  return inner.kind == Kind::kOptional || traits::IsReference(inner.kind) ? inner : type;
}

Result<Type> SchemaNames::FindType(const TypeSyntax& syntax, const std::string& name_space) const {
  if (const std::optional<Kind> kind = traits::KindNamed(syntax.name.text)) {
    return BuiltIn(*kind, syntax, name_space);
  }
  DB_ASSIGN(Type type, FindDeclared(syntax.name, name_space));
  DB_TRY(CheckArity(syntax, 0, ""));
  return type;
}

}  // namespace databuild::schema
