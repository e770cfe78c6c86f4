#include "schema/ddl_annotations.h"

#include <fmt/core.h>

#include "core/text.h"
#include "schema/type_traits.h"
#include "schema/value_checks.h"

namespace databuild::schema {
namespace {

Status Demand(bool holds, const AnnotationSyntax& annotation, std::string_view cause,
              std::string fix) {
  if (holds) return {};
  return Error(codes::kSchemaAnnotation, fmt::format("@{} {}", annotation.name.text, cause),
               std::move(fix), annotation.name.at);
}

Status Suits(bool holds, const AnnotationSyntax& annotation, std::string_view what) {
  return Demand(holds, annotation, fmt::format("is for {}", what), "remove it");
}

Result<std::string> TextOf(const AnnotationSyntax& annotation) {
  const std::vector<Json>& arguments = annotation.arguments;
  DB_TRY(Demand(arguments.size() == 1 && arguments[0].is_string(), annotation, "takes one string",
                fmt::format("write @{}(\"...\")", annotation.name.text)));
  return arguments[0].text;
}

Status CheckBounds(const AnnotationSyntax& annotation, bool counts) {
  const std::vector<Json>& bounds = annotation.arguments;
  const auto valid = [&](const Json& bound) {
    return bound.is_null() || (counts ? bound.AsUint().has_value() : bound.AsDouble().has_value());
  };
  DB_TRY(Demand(bounds.size() == 2 && std::ranges::all_of(bounds, valid), annotation,
                counts ? "takes two counts" : "takes two numbers",
                fmt::format("write @{}(MIN, MAX), with null for no bound", annotation.name.text)));
  return Demand(bounds[0].is_null() || bounds[1].is_null() || !IsLessThan(bounds[1], bounds[0]),
                annotation, "has a minimum above its maximum", "swap them");
}

Status Range(const AnnotationSyntax& annotation, Field& field) {
  const Kind kind = traits::Innermost(field.type).kind;
  DB_TRY(Suits(traits::IsInteger(kind) || traits::IsFloat(kind) || traits::FloatCount(kind) > 0,
               annotation, "fields that hold numbers"));
  DB_TRY(CheckBounds(annotation, false));
  field.range_min = annotation.arguments[0];
  field.range_max = annotation.arguments[1];
  return {};
}

Status Length(const AnnotationSyntax& annotation, Field& field) {
  const Type& type = field.type.kind == Kind::kOptional ? field.type.arguments[0] : field.type;
  DB_TRY(Suits(type.kind == Kind::kString || !type.arguments.empty(), annotation,
               "strings, arrays, sets and maps"));
  DB_TRY(CheckBounds(annotation, true));
  field.length_min = annotation.arguments[0].AsUint();
  field.length_max = annotation.arguments[1].AsUint();
  return {};
}

Status Require(const AnnotationSyntax& annotation, Field& field) {
  DB_TRY(Suits(traits::IsReference(traits::Innermost(field.type).kind), annotation,
               "fields that hold references"));
  DB_ASSIGN(const std::string text, TextOf(annotation));
  Result<Requirement> requirement = Requirement::Parse(text);
  if (!requirement.ok()) {
    Diagnostic error = requirement.error();
    error.at = annotation.arguments[0].at;
    return error;
  }
  if (annotation.name.text == "expect") requirement->severity = Severity::kWarning;
  field.requirements.push_back(*std::move(requirement));
  return {};
}

Status AnnotateAny(const AnnotationSyntax& annotation, Declaration& declaration) {
  static const std::vector<std::string> kNames = {"range",  "length",  "required",
                                                  "secret", "require", "expect",
                                                  "former", "owner",   "description"};
  const std::string& name = annotation.name.text;
  DB_TRY(Demand(std::ranges::find(kNames, name) != kNames.end(), annotation, "is not an annotation",
                SuggestName(name, kNames)));
  DB_TRY(Suits(name == "former" || name == "owner" || name == "description", annotation, "fields"));
  DB_ASSIGN(std::string text, TextOf(annotation));
  if (name == "former") {
    DB_TRY(
        Demand(!text.empty() && text[0] != '$', annotation, "takes a name", "give the old name"));
    declaration.former_names.push_back(std::move(text));
  } else {
    (name == "owner" ? declaration.owner : declaration.description) = std::move(text);
  }
  return {};
}

}  // namespace

Status Annotate(const std::vector<AnnotationSyntax>& annotations, Declaration& declaration) {
  for (const AnnotationSyntax& annotation : annotations)
    DB_TRY(AnnotateAny(annotation, declaration));
  return {};
}

Status AnnotateField(const std::vector<AnnotationSyntax>& annotations, Field& field) {
  for (const AnnotationSyntax& annotation : annotations) {
    const std::string& name = annotation.name.text;
    if (name == "range") {
      DB_TRY(Range(annotation, field));
    } else if (name == "length") {
      DB_TRY(Length(annotation, field));
    } else if (name == "require" || name == "expect") {
      DB_TRY(Require(annotation, field));
    } else if (name == "required" || name == "secret") {
      DB_TRY(Demand(annotation.arguments.empty(), annotation, "takes no arguments", "remove them"));
      (name == "required" ? field.required : field.secret) = true;
    } else {
      DB_TRY(AnnotateAny(annotation, field));
    }
  }
  for (Requirement& requirement : field.requirements) requirement.owner = field.owner;
  return {};
}

}  // namespace databuild::schema
