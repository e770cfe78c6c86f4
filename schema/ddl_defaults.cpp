#include "schema/ddl_defaults.h"

#include <fmt/core.h>

#include <map>

#include "schema/ddl_syntax.h"
#include "schema/value_checks.h"
#include "schema/value_reader.h"

namespace databuild::schema {
namespace {

// A class that holds two of a class that holds two of another doubles at each step.
constexpr size_t kMaxDefaultValues = 100'000;

struct Extent {
  size_t values = 1;
  int depth = 0;
};

Extent Measure(const Json& value) {
  Extent extent;
  const auto add = [&](const Json& part) {
    const Extent inner = Measure(part);
    extent.values += inner.values;
    extent.depth = std::max(extent.depth, inner.depth + 1);
  };
  for (const Json& item : value.items) add(item);
  for (const JsonMember& member : value.members) add(member.value);
  return extent;
}

// A position in a schema must not be taken for one in an instance.
void ClearPositions(Json& value) {
  value.at = {};
  for (Json& item : value.items) ClearPositions(item);
  for (JsonMember& member : value.members) ClearPositions(member.value);
}

Diagnostic ErrorAt(const Declaration& where, const char* code, std::string cause, std::string fix) {
  return Error(code, std::move(cause), std::move(fix), where.at).In(where.file);
}

Diagnostic TooDeep(const Declaration& where) {
  return ErrorAt(
      where, codes::kTooDeep,
      fmt::format("types nest more than {} deep around '{}'", kMaxSchemaDepth, where.name),
      "flatten them");
}

class Filler {
 public:
  explicit Filler(Schema& schema) : schema_(schema) {}

  /// Fills in the defaults of a class or union, once. `user` is the declaration that needs them.
  Status Prepare(const Type& type, const Declaration& user) {
    if (type.kind != Kind::kClass && type.kind != Kind::kUnion) return {};
    const auto [state, fresh] = finished_.try_emplace({type.kind, type.declaration}, false);
    if (state->second) return {};
    if (!fresh) {
      const std::string& name = type.kind == Kind::kClass ? schema_.classes[type.declaration].name
                                                          : schema_.unions[type.declaration].name;
      return ErrorAt(user, codes::kSchemaCycle,
                     fmt::format("{} contains itself through '{}'", name, user.name),
                     "hold it in an optional or an array that is empty by default");
    }
    // Inheritance and containment each have kMaxSchemaDepth.
    if (++depth_ > 2 * kMaxSchemaDepth) return TooDeep(user);
    DB_TRY(type.kind == Kind::kClass
               ? FillClass(schema_.classes[type.declaration])
               : FillFields(schema_.unions[type.declaration].alternatives, 0));
    --depth_;
    state->second = true;
    return {};
  }

 private:
  Status FillClass(Class& declared) {
    if (declared.base) {
      DB_TRY(Prepare({Kind::kClass, *declared.base}, declared));
      std::ranges::copy(schema_.classes[*declared.base].fields, declared.fields.begin());
    }
    return FillFields(declared.fields, declared.inherited_fields);
  }

  Status FillFields(std::vector<Field>& fields, size_t first) {
    size_t values = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (i >= first) DB_TRY(FillField(fields[i]));
      const Extent extent = Measure(fields[i].default_value);
      if (extent.depth > kMaxSchemaDepth) return TooDeep(fields[i]);
      if ((values += extent.values) <= kMaxDefaultValues) continue;
      return ErrorAt(fields[i], codes::kTooLarge,
                     fmt::format("with '{}', the defaults have more than {} values", fields[i].name,
                                 kMaxDefaultValues),
                     "hold large parts in arrays or optionals");
    }
    return {};
  }

  Status FillField(Field& field) {
    const Json written = std::move(field.default_value);
    DB_TRY(Prepare(field.type, field));
    field.default_value = DefaultValue(schema_, field.type);
    if (written.at.line == 0) return {};

    Status prepared;
    const ValueLayer layer{.origin = kDeclaredDefault,
                           .resolve = [](const Type&, const std::string&) -> Result<Guid> {
                             return Error("", "cannot name an asset by default",
                                          "set it in a $base instead");
                           },
                           .prepare =
                               [&](const Type& type) {
                                 if (prepared.ok()) prepared = Prepare(type, field);
                                 return prepared.ok();
                               }};
    std::vector<ValueFault> faults;
    ReadValue(schema_, field, written, layer, field.default_value, faults);
    DB_TRY(prepared);
    if (faults.empty()) CheckDefault(schema_, field, faults);
    ClearPositions(field.default_value);
    if (faults.empty()) return {};
    const Diagnostic& fault = faults.front().diagnostic;
    return Error(codes::kSchemaValue, fault.cause, fault.fix, fault.at).In(field.file);
  }

  Schema& schema_;
  std::map<std::pair<Kind, uint32_t>, bool> finished_;
  int depth_ = 0;
};

}  // namespace

Status FillDefaults(Schema& schema) {
  Filler filler(schema);
  for (uint32_t i = 0; i < schema.classes.size(); ++i) {
    DB_TRY(filler.Prepare({Kind::kClass, i}, schema.classes[i]));
  }
  for (uint32_t i = 0; i < schema.unions.size(); ++i) {
    DB_TRY(filler.Prepare({Kind::kUnion, i}, schema.unions[i]));
  }
  return {};
}

}  // namespace databuild::schema
