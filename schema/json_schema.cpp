#include "schema/json_schema.h"

#include <set>

#include "core/configuration.h"
#include "schema/type_traits.h"
#include "schema/value_reader.h"

namespace databuild::schema {
namespace {

Json With(std::string key, Json value) {
  return Json::Object().Add(std::move(key), std::move(value));
}
Json OfType(const char* type) { return With("type", type); }
Json AnyOf(Json first, Json second) {
  return With("anyOf", Json::Array().Push(std::move(first)).Push(std::move(second)));
}
Json OrNull(Json rule) { return AnyOf(std::move(rule), OfType("null")); }

std::vector<std::string> AllNames(const Declaration& declaration) {
  std::vector<std::string> names = declaration.former_names;
  names.insert(names.begin(), declaration.name);
  return names;
}

Json NumberRule(Kind kind, const Field& field) {
  Json rule = OfType(traits::IsInteger(kind) ? "integer" : "number");
  if (traits::IsInteger(kind)) {
    rule.Add("minimum", traits::LimitsOf(kind).min).Add("maximum", traits::LimitsOf(kind).max);
  }
  if (field.range_min.is_number()) rule.Set("minimum", field.range_min);
  if (field.range_max.is_number()) rule.Set("maximum", field.range_max);
  return rule;
}

Json FloatsRule(Kind kind, const Field& field) {
  const size_t count = traits::FloatCount(kind);
  Json rule = OfType("array").Add("items", NumberRule(Kind::kFloat32, field));
  rule.Add("minItems", kind == Kind::kColor ? 3 : count).Add("maxItems", count);
  if (kind != Kind::kColor) return rule;
  return AnyOf(rule, OfType("string")
                         .Add("format", "color-hex")
                         .Add("pattern", "^#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?$"));
}

Json EnumRule(const Enum& declared) {
  std::vector<std::string> names = traits::NamesOf(declared.values);
  for (const EnumValue& value : declared.values) {
    names.insert(names.end(), value.former_names.begin(), value.former_names.end());
  }
  return With("enum", Json::Array(names));
}

// Describes instances either whole, or as what an heir changes in its base.
class Generator {
 public:
  Generator(const Schema& schema, Json& definitions, bool partial)
      : schema_(schema), definitions_(definitions), partial_(partial) {}

  Json Root(uint32_t root_class) {
    Json rule = FamilyRule(root_class, true);
    while (!pending_.empty()) {
      const Type type = pending_.back();
      pending_.pop_back();
      Json defined = type.kind == Kind::kClass ? FamilyRule(type.declaration, false)
                                               : UnionRule(schema_.unions[type.declaration]);
      definitions_.Add(DefinitionName(type), std::move(defined));
    }
    return rule;
  }

 private:
  std::string DefinitionName(const Type& type) const {
    const std::string& name = type.kind == Kind::kClass ? schema_.classes[type.declaration].name
                                                        : schema_.unions[type.declaration].name;
    return partial_ ? name + "-partial" : name;
  }

  Json Link(const Type& type) {
    if (linked_.emplace(type.kind, type.declaration).second) pending_.push_back(type);
    // Draft-07 ignores whatever stands beside a $ref.
    return With("allOf", Json::Array().Push(With("$ref", "#/definitions/" + DefinitionName(type))));
  }

  Json MapRule(const Type& type, const Field& field) {
    const Type& key = type.arguments[0];
    Json value = TypeRule(type.arguments[1], field, false);
    Json rule = OfType("object").Add("additionalProperties", OrNull(std::move(value)));
    if (key.kind == Kind::kEnum)
      rule.Add("propertyNames", EnumRule(schema_.enums[key.declaration]));
    if (traits::IsInteger(key.kind)) rule.Add("propertyNames", With("pattern", "^-?[0-9]+$"));
    return rule;
  }

  static Json Sized(Json rule, const Field& field, bool outermost, const std::string& measure) {
    if (outermost && field.length_min) rule.Add("min" + measure, *field.length_min);
    if (outermost && field.length_max) rule.Add("max" + measure, *field.length_max);
    return rule;
  }

  Json TypeRule(const Type& type, const Field& field, bool outermost) {
    if (traits::IsInteger(type.kind) || traits::IsFloat(type.kind))
      return NumberRule(type.kind, field);
    if (traits::FloatCount(type.kind) > 0) return FloatsRule(type.kind, field);
    switch (type.kind) {
      case Kind::kBool:
        return OfType("boolean");
      case Kind::kString:
        return Sized(OfType("string"), field, outermost, "Length");
      case Kind::kEnum:
        return EnumRule(schema_.enums[type.declaration]);
      case Kind::kFlags: {
        const Json name = EnumRule(schema_.enums[type.declaration]);
        return AnyOf(OfType("array").Add("items", name), AnyOf(name, With("const", 0)));
      }
      case Kind::kClass:
      case Kind::kUnion:
        return Link(type);
      case Kind::kOptional:
        return OrNull(TypeRule(type.arguments[0], field, outermost));
      case Kind::kArray:
      case Kind::kSet:
        return Sized(OfType("array").Add("items", TypeRule(type.arguments[0], field, false)), field,
                     outermost, "Items");
      case Kind::kMap:
        return Sized(MapRule(type, field), field, outermost && !partial_, "Properties");
      default:
        return With("type", Json::Array().Push("string").Push("null"))
            .Add("minLength", 1)
            .Add("title", "The path of a " + type.asset);
    }
  }

  void AddProperties(const std::vector<Field>& fields, Json& properties) {
    for (const Field& field : fields) {
      Json rule = TypeRule(field.type, field, true);
      if (!field.description.empty()) rule.Add("description", field.description);
      if (!field.required) rule.Add("default", field.default_value);
      properties.Set(field.name, rule);
      rule.Add("deprecationMessage", "This is now called '" + field.name + "'.");
      for (const std::string& former : field.former_names) properties.Set(former, rule);
    }
  }

  Json UnionRule(const Union& declared) {
    Json rule = OfType("object").Add("minProperties", 1).Add("maxProperties", 1);
    AddProperties(declared.alternatives, rule.Set("properties", Json::Object()));
    return rule.Add("additionalProperties", false);
  }

  static Json ClassNames(const Class& declared) {
    std::set<std::string> names;
    for (const std::string& name : AllNames(declared)) {
      names.insert(name);
      names.emplace(traits::ShortName(name));
    }
    return With("enum", Json::Array({names.begin(), names.end()}));
  }

  Json ClassRule(const Class& declared, bool root) {
    Json properties = With("$type", ClassNames(declared));
    if (root) {
      properties.Add("$schema", OfType("string"));
      properties.Add("$base",
                     OfType("string").Add("description", "An instance to inherit values from."));
      properties.Add(
          "$stage",
          With("enum", Json::Array({kEnvironmentNames.begin(), kEnvironmentNames.end()})));
    }
    AddProperties(declared.fields, properties);
    Json rule = OfType("object").Add("title", declared.name);
    if (!declared.description.empty()) rule.Add("description", declared.description);
    rule.Add("properties", std::move(properties)).Add("additionalProperties", false);
    for (const Field& field : declared.fields) {
      if (partial_ || !field.required || SuppliedByDefault(field)) continue;
      Json names = Json::Array();
      for (const std::string& name : AllNames(field))
        names.Push(With("required", Json::Array({name})));
      if (rule.Find("allOf") == nullptr) rule.Add("allOf", Json::Array());
      rule.At("allOf").Push(With("anyOf", std::move(names)));
    }
    return rule;
  }

  // Whether some field's declared default gives a value of this name, which may meet the need.
  bool SuppliedByDefault(const Field& required) const {
    const auto supplies = [&](const Field& holder) {
      return Supplies(holder.default_value, required.name);
    };
    return std::ranges::any_of(schema_.classes,
                               [&](const Class& declared) {
                                 return std::ranges::any_of(declared.fields, supplies);
                               }) ||
           std::ranges::any_of(schema_.unions, [&](const Union& declared) {
             return std::ranges::any_of(declared.alternatives, supplies);
           });
  }

  static bool Supplies(const Json& value, const std::string& name) {
    return std::ranges::any_of(value.members, [&](const JsonMember& member) {
      return (member.key == name && OriginOf(member.value) != kUnwritten) ||
             Supplies(member.value, name);
    });
  }

  Json FamilyRule(uint32_t declared, bool root) {
    Json choices = Json::Array();
    for (const uint32_t index : traits::Family(schema_, declared)) {
      choices.Push(ClassRule(schema_.classes[index], root));
    }
    return choices.items.size() == 1 ? choices.items[0] : With("anyOf", std::move(choices));
  }

  const Schema& schema_;
  Json& definitions_;
  bool partial_;
  std::set<std::pair<Kind, uint32_t>> linked_;
  std::vector<Type> pending_;
};

}  // namespace

Json MakeJsonSchema(const Schema& schema, const AssetType& type) {
  Json definitions = Json::Object();
  Json document =
      With("$schema", "http://json-schema.org/draft-07/schema#").Add("title", type.name);
  document.Add("allowComments", true).Add("allowTrailingCommas", true);
  if (!type.description.empty()) document.Add("description", type.description);
  document.Add("if", With("required", Json::Array().Push("$base")));
  document.Add("then", Generator(schema, definitions, true).Root(type.root_class));
  document.Add("else", Generator(schema, definitions, false).Root(type.root_class));
  return document.Add("definitions", std::move(definitions));
}

}  // namespace databuild::schema
