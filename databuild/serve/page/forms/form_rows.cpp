#include "databuild/serve/page/forms/form_rows.h"

#include <fmt/core.h>

#include "core/path.h"
#include "databuild/serve/page/forms/built_in_forms.h"
#include "schema/scalar_reader.h"
#include "schema/type_traits.h"
#include "schema/value_checks.h"

namespace databuild::serve {
namespace {

namespace traits = schema::traits;

constexpr size_t kPageOfChildren = 100;
constexpr size_t kMostInnerItems = 20;
constexpr size_t kMostFormRows = 600;

// Numbers travel as text, which keeps digits that JavaScript's would lose.
std::string ShownText(const Json& value) {
  return value.is_string() || value.is_null() ? value.text : WriteJson(value);
}

Json ChoiceOf(std::string_view name, const std::string& description = "") {
  return Json::Object().Add("name", name).Add("description", description);
}

// The JSON text with which a new value starts.
std::string BlankOf(const schema::Schema& schema, const schema::Field& field,
                    const schema::Type& type) {
  if (type.kind == schema::Kind::kClass) return "{}";
  if (type.kind == schema::Kind::kUnion) {
    const schema::Field& first = schema.unions[type.declaration].alternatives[0];
    return fmt::format("{{{}: {}}}", WriteJson(first.name), BlankOf(schema, first, first.type));
  }
  Json blank = &type == &field.type ? field.default_value : schema::DefaultValue(schema, type);
  if (blank.is_number() && field.range_min.is_number() &&
      schema::IsLessThan(blank, field.range_min))
    blank = field.range_min;
  return WriteJson(blank);
}

class RowWriter {
  using Kind = schema::Kind;

 public:
  explicit RowWriter(const FormSource& source) : source_(source), schema_(*source.schema) {}

  Json Write(const FormPlace& place, const FormPlace* holder, size_t skip) {
    ++rows_;
    const bool is_field =
        place.type != nullptr && (holder == nullptr || holder->Held().arguments.empty());
    Json row = Json::Object().Add("field", Json::Array(place.path));
    row.Add("name", is_field ? place.field->name : place.path.back());
    AddOrigin(place, place.Giver(), row);
    if (place.type == nullptr) {
      AddKeyWithoutField(place, holder, row);
    } else {
      if (is_field)
        row.Add("description", DescriptionOf(place)).Add("required", place.field->required);
      AddControl(*place.field, *place.type, row);
      AddValue(place, row);
      AddChildren(place, holder == nullptr, skip, row);
    }
    if (holder != nullptr && holder->Is(Kind::kMap) && place.type != nullptr)
      row.Add("removal", RemovalOfEntry(place));
    if (!place.path.empty()) AddFault(place, holder, row);
    return row;
  }

 private:
  void AddOrigin(const FormPlace& place, std::optional<size_t> giver, Json& row) const {
    row.Set("own", place.own() != nullptr);
    if (giver > 0U) row.Set("base", source_.files[*giver].path);
  }

  const std::string& DescriptionOf(const FormPlace& place) const {
    const uint32_t index = place.Held().declaration;
    if (!place.field->description.empty()) return place.field->description;
    if (place.Is(Kind::kClass)) return schema_.classes[index].description;
    if (place.Is(Kind::kUnion)) return schema_.unions[index].description;
    return place.Is(Kind::kEnum) || place.Is(Kind::kFlags) ? schema_.enums[index].description
                                                           : place.field->description;
  }

  void AddFault(const FormPlace& place, const FormPlace* holder, Json& row) const {
    const Json* own = place.own();
    std::optional<Position> key_at;
    if (own != nullptr && holder != nullptr) {
      const auto& members = holder->own()->members;
      const auto member = std::ranges::find(members, place.path.back(), &JsonMember::key);
      if (member != members.end()) key_at = member->at;
    }
    for (const Diagnostic& fault : source_.faults) {
      if (own == nullptr || (fault.at != own->at && fault.at != key_at)) continue;
      row.Add("fault", Json::Object().Add("message", fault.cause).Add("fix", fault.fix));
      return;
    }
  }

  // A null over a base's entry removes it, unless it is a value.
  static const char* RemovalOfEntry(const FormPlace& entry) {
    const auto base = std::find_if(entry.written.begin() + 1, entry.written.end(),
                                   [](const Json* written) { return written != nullptr; });
    const bool holds_null =
        entry.type->kind == Kind::kOptional || traits::IsReference(entry.type->kind);
    if (base == entry.written.end() || ((*base)->is_null() && !holds_null)) return "drop";
    return holds_null ? "none" : "null";
  }

  void AddKeyWithoutField(const FormPlace& place, const FormPlace* holder, Json& row) const {
    const std::string& key = place.path.back();
    const std::string text = place.own() != nullptr ? ShownText(*place.own()) : "";
    Json choices = Json::Array();
    if (key == "$type" && holder != nullptr && holder->Is(Kind::kClass)) {
      const uint32_t declared = holder->Held().declaration;
      for (const uint32_t index : traits::Family(schema_, declared))
        choices.Push(ChoiceOf(schema_.classes[index].name, schema_.classes[index].description));
      row.Add("kind", "enum").Add("choices", std::move(choices));
      const bool unknown = place.own() != nullptr && !traits::FindInFamily(schema_, declared, text);
      row.Add("text", unknown ? text : traits::ClassOf(schema_, declared, *holder->value).name);
      const auto giver =
          std::ranges::find_if(place.written, [](const Json* each) { return each != nullptr; });
      if (giver != place.written.end()) AddOrigin(place, giver - place.written.begin(), row);
    } else if (key == "$base" && place.path.size() == 1 && source_.is_declared) {
      row.Add("kind", "ref").Add("type", source_.root.name).Add("text", text);
      row.Add("description", "Gives the values that this file does not.");
      AddTarget(text, row);
    } else if (key == "$stage" && place.path.size() == 1) {
      for (const std::string_view name : kEnvironmentNames) choices.Push(ChoiceOf(name));
      row.Add("kind", "enum").Add("choices", std::move(choices));
      row.Add("text", place.own() != nullptr ? text : std::string(kEnvironmentNames.back()));
      row.Add("description", "The last environment that it may enter.");
    } else {
      const bool removed = holder != nullptr && holder->Is(Kind::kMap) && place.own()->is_null();
      row.Add("kind", removed ? "removed" : "stray").Add("text", text.substr(0, 200));
    }
  }

  void AddTarget(const std::string& name, Json& row) const {
    if (!name.empty())
      row.Add("target", ResolveName(FolderOf(source_.files[0].path), name).value_or(name));
  }

  Json ChoicesOf(const schema::Type& type) const {
    Json choices = Json::Array();
    for (const schema::EnumValue& value : schema_.enums[type.declaration].values)
      choices.Push(
          ChoiceOf(value.name, value.description).Add("mask", std::to_string(value.value)));
    return choices;
  }

  // All that the type alone says.
  void AddControl(const schema::Field& field, const schema::Type& declared, Json& row) const {
    const schema::Type& type = declared.kind == Kind::kOptional ? declared.arguments[0] : declared;
    const Kind kind = type.kind;
    if (traits::IsReference(kind)) {
      row.Add("kind", "ref").Add("type", type.asset);
      return;
    }
    if (&type != &declared) row.Add("present", BlankOf(schema_, field, type));
    if (kind == Kind::kEnum || kind == Kind::kFlags) {
      row.Add("kind", kind == Kind::kEnum ? "enum" : "flags").Add("choices", ChoicesOf(type));
    } else if (kind == Kind::kUnion) {
      Json choices = Json::Array();
      for (const schema::Field& each : schema_.unions[type.declaration].alternatives)
        choices.Push(
            ChoiceOf(each.name, each.description).Add("blank", BlankOf(schema_, each, each.type)));
      row.Add("kind", "union").Add("choices", std::move(choices));
    } else if (kind == Kind::kString && !source_.is_declared) {
      row.Add("kind", ControlOfBuiltInText(field));
    } else if (traits::IsInteger(kind) || traits::IsFloat(kind) || traits::FloatCount(kind) > 0) {
      row.Add("kind", traits::IsInteger(kind) ? "integer"
                      : traits::IsFloat(kind) ? "float"
                      : kind == Kind::kColor  ? "color"
                                              : "floats");
      row.Add("min", field.range_min.text).Add("max", field.range_max.text);
    } else {
      row.Add("kind", kind == Kind::kClass ? "class" : traits::WordFor(kind));
    }
  }

  void AddValue(const FormPlace& place, Json& row) const {
    const Json* written = place.Giver() ? place.written[*place.Giver()] : nullptr;
    const Json& value = *place.value;
    const Kind kind = place.Held().kind;
    if (traits::IsReference(kind)) {
      const std::string name = written != nullptr ? ShownText(*written) : "";
      row.Add("text", name).Add("missing", value.is_null() && !name.empty());
      AddTarget(name, row);
    } else if (value.is_null()) {
      row.Add("absent", true);
    } else if (kind == Kind::kUnion) {
      row.Add("text", value.members[0].key);
    } else if (kind == Kind::kFlags || traits::FloatCount(kind) > 0) {
      Json texts = Json::Array();
      for (const Json& item : value.items) texts.Push(item.text);
      row.Add("texts", std::move(texts));
    } else if (!value.is_array() && !value.is_object()) {
      // A wrong value is shown as it was written, to be corrected.
      const Json& given = place.own() != nullptr ? *place.own() : value;
      const Result<Json> read = schema::ReadScalar(schema_, place.Held(), given);
      row.Add("text", ShownText(read.ok() ? *read : given));
    }
  }

  // How an item or an entry is added.
  void AddNewChild(const FormPlace& place, Json& row) const {
    const std::vector<schema::Type>& arguments = place.Held().arguments;
    Json item = Json::Object().Add("blank", BlankOf(schema_, *place.field, arguments.back()));
    AddControl(*place.field, arguments.back(), item);
    row.Add("item", std::move(item));
    if (!place.Is(Kind::kMap)) return;
    if (arguments[0].kind == Kind::kEnum) {
      row.Add("keys", Json::Array(traits::NamesOf(schema_.enums[arguments[0].declaration].values)));
      row.Add("only_keys", true);
    } else if (traits::IsReference(arguments[1].kind)) {
      row.Add("keys", Json::Array(source_.slots));
    }
  }

  void AddChildren(const FormPlace& place, bool is_top, size_t skip, Json& row) {
    const bool is_container = !place.Held().arguments.empty();
    if (place.value->is_null() || !(is_container || place.value->is_object())) return;
    if (is_container) AddNewChild(place, row);
    std::vector<std::string> keys = place.Keys();
    if (place.path.empty()) {
      std::erase_if(keys, [&](const std::string& key) {
        return key == "$schema" || key == "$stage" || (key == "$base" && source_.is_declared);
      });
      if (source_.is_declared) keys.insert(keys.begin(), "$base");
      keys.emplace_back("$stage");
    }
    const size_t most = is_top || !is_container ? kPageOfChildren : kMostInnerItems;
    Json children = Json::Array();
    for (size_t i = skip; i < keys.size() && i - skip < most && (is_top || rows_ < kMostFormRows);
         ++i)
      children.Push(Write(place.Enter(keys[i]), &place, 0));
    row.Add("total", keys.size()).Add("children", std::move(children));
  }

  const FormSource& source_;
  const schema::Schema& schema_;
  size_t rows_ = 0;
};

}  // namespace

Json RowsOf(const FormPlace& place, size_t skip) {
  return RowWriter(*place.source).Write(place, nullptr, skip);
}

}  // namespace databuild::serve
