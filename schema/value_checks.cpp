#include "schema/value_checks.h"

#include <fmt/core.h>

#include "schema/scalar_reader.h"
#include "schema/type_traits.h"

namespace databuild::schema {
namespace {

std::string Bounds(const std::string& min, const std::string& max) {
  if (min.empty()) return "at most " + max;
  if (max.empty()) return "at least " + min;
  return fmt::format("from {} to {}", min, max);
}

std::string BoundText(std::optional<uint64_t> bound) { return bound ? std::to_string(*bound) : ""; }

struct Place {
  const Field* field = nullptr;
  /// The nearest value, this one or one around it, that a file wrote.
  const Json* written = nullptr;
  bool secret = false;
};

class Checker {
 public:
  Checker(const Schema& schema, std::vector<ValueFault>& faults, bool enters_fields)
      : schema_(schema), faults_(faults), enters_fields_(enters_fields) {}

  void CheckField(const Field& field, const Json& value, Place place) {
    place.field = &field;
    place.secret = place.secret || field.secret;
    if (OriginOf(value) >= kOwnFile) place.written = &value;
    if (field.required &&
        (OriginOf(value) == kUnwritten || (value.is_null() && field.type.kind != Kind::kWeakRef))) {
      return Fail(place, codes::kDataRequired, "is required", "give it a value");
    }
    if ((field.length_min || field.length_max) && !value.is_null()) CheckLength(value, place);
    Check(field.type, value, place);
  }

  std::vector<std::string> TakeSecrets() { return std::move(secrets_); }

 private:
  void Fail(const Place& place, const char* code, std::string_view cause, std::string fix) {
    if (faults_.size() >= kMaxValueFaults) return;
    Diagnostic fault = Error(code, fmt::format("'{}' {}", place.field->name, cause), std::move(fix),
                             place.written->at);
    fault.owner = place.field->owner;
    faults_.push_back({std::move(fault), OriginOf(*place.written)});
  }

  void CheckLength(const Json& value, const Place& place) {
    const Field& field = *place.field;
    const uint64_t length = CountOf(value) + std::ranges::count_if(value.text, [](char c) {
                              return (c & 0xC0) != 0x80;
                            });
    if (length >= field.length_min.value_or(0) && length <= field.length_max.value_or(length))
      return;
    Fail(place, codes::kDataLength,
         fmt::format("has {} {}{}", length, value.is_string() ? "character" : "item",
                     length == 1 ? "" : "s"),
         "it must have " + Bounds(BoundText(field.length_min), BoundText(field.length_max)));
  }

  void CheckRange(Kind kind, const Json& number, const Place& place) {
    const Field& field = *place.field;
    if (field.range_min.is_null() && field.range_max.is_null()) return;
    // A bound is rounded as the value was, so that writing the bound itself always passes.
    const auto rounded = [&](const Json& bound) {
      if (kind != Kind::kFloat32) return bound;
      const Result<Json> narrow = ReadScalar(schema_, {kind}, bound);
      return narrow.ok() ? *narrow : bound;
    };
    if ((field.range_min.is_number() && IsLessThan(number, rounded(field.range_min))) ||
        (field.range_max.is_number() && IsLessThan(rounded(field.range_max), number))) {
      Fail(place, codes::kDataRange, fmt::format("is {}, which is out of its range", number.text),
           "it must be " + Bounds(field.range_min.text, field.range_max.text));
    }
  }

  void CheckFields(const Type& type, const Json& value, const Place& place) {
    if (!enters_fields_) return;
    if (type.kind == Kind::kUnion) {
      const JsonMember& chosen = value.members[0];
      const Union& declared = schema_.unions[type.declaration];
      return CheckField(*traits::FindNamed(declared.alternatives, chosen.key), chosen.value, place);
    }
    const std::vector<Field>& fields = traits::ClassOf(schema_, type.declaration, value).fields;
    const size_t first = value.members.size() - fields.size();
    for (size_t i = 0; i < fields.size(); ++i) {
      CheckField(fields[i], value.members[first + i].value, place);
    }
  }

  void Check(const Type& type, const Json& value, Place place) {
    if (value.is_null()) return;
    if (OriginOf(value) >= kOwnFile) place.written = &value;
    if (type.kind == Kind::kOptional) return Check(type.arguments[0], value, place);
    if (type.kind == Kind::kClass || type.kind == Kind::kUnion)
      return CheckFields(type, value, place);
    if (value.is_number()) return CheckRange(type.kind, value, place);
    if (type.kind == Kind::kString) return NoteSecret(value.text, place);
    if (traits::FloatCount(type.kind) > 0) {
      for (const Json& item : value.items) CheckRange(Kind::kFloat32, item, place);
    }
    if (type.arguments.empty()) return;
    for (const Json& item : ItemsOf(value)) Check(type.arguments[0], item, place);
    for (const JsonMember& member : MembersOf(value)) {
      if (type.arguments[0].kind == Kind::kString) NoteSecret(member.key, place);
      Check(type.arguments[1], member.value, place);
    }
  }

  void NoteSecret(const std::string& text, const Place& place) {
    if (place.secret && !text.empty()) secrets_.push_back(text);
  }

  const Schema& schema_;
  std::vector<ValueFault>& faults_;
  bool enters_fields_;
  std::vector<std::string> secrets_;
};

}  // namespace

bool IsLessThan(const Json& left, const Json& right) {
  if (left.AsInt() && right.AsInt()) return left.AsInt() < right.AsInt();
  if (left.AsUint() && right.AsUint()) return left.AsUint() < right.AsUint();
  return left.AsDouble() < right.AsDouble();
}

std::vector<std::string> CheckValue(const Schema& schema, const Field& field, const Json& value,
                                    std::vector<ValueFault>& faults) {
  Checker checker(schema, faults, true);
  checker.CheckField(field, value, {.written = &value});
  return checker.TakeSecrets();
}

void CheckDefault(const Schema& schema, const Field& field, std::vector<ValueFault>& faults) {
  Checker(schema, faults, false)
      .CheckField(field, field.default_value, {.written = &field.default_value});
}

}  // namespace databuild::schema
