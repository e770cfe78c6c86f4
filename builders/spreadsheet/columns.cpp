#include "builders/spreadsheet/columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "schema/type_traits.h"

namespace databuild {
namespace {

using schema::Kind;
using schema::Type;
namespace traits = schema::traits;

// A spreadsheet writes these in its own language.
constexpr std::string_view kTrueWords[] = {
    "true", "yes",  "1",    "wahr", "vrai",   "verdadero", "vero", "verdadeiro", "waar",
    "sant", "sand", "sann", "tosi", "prawda", "pravda",    "igaz", "doğru",      "истина"};
constexpr std::string_view kFalseWords[] = {
    "false", "no",    "0",       "falsch", "faux",     "falso", "onwaar", "falskt",
    "falsk", "usann", "epätosi", "fałsz",  "nepravda", "hamis", "yanliş", "ложь"};

const Type& Required(const Type& type) {
  return type.kind == Kind::kOptional ? Required(type.arguments[0]) : type;
}

std::vector<schema::Field> MembersOf(const schema::Schema& schema, const Type& type) {
  if (type.kind == Kind::kUnion) return schema.unions[type.declaration].alternatives;
  std::vector<schema::Field> fields;
  if (type.kind != Kind::kClass) return fields;
  for (const uint32_t each : traits::Family(schema, type.declaration)) {
    const std::vector<schema::Field>& own = schema.classes[each].fields;
    fields.insert(fields.end(), own.begin(), own.end());
  }
  return fields;
}

Status Descend(const schema::Schema& schema, std::string name, Column& column) {
  if (name == "$type" || (column.path.empty() && (name == "$base" || name == "$stage"))) {
    column.type = {Kind::kString};
  } else if (column.type.kind == Kind::kMap) {
    column.type = Type(Required(column.type.arguments[1]));
  } else {
    const std::vector<schema::Field> fields = MembersOf(schema, column.type);
    const schema::Field* field = traits::FindNamed(fields, name);
    for (const schema::Field& each : fields) {
      if (field == nullptr && Fold(each.name) == Fold(name)) field = &each;
    }
    if (field == nullptr) {
      return Error(codes::kSheetHeader, fmt::format("the column '{}' is no field", column.title),
                   (fields.empty() ? "put the whole value in one column"
                                   : SuggestName(name, traits::NamesOf(fields))) +
                       "; a column of notes starts with #");
    }
    name = field->name;
    column.type = Required(field->type);
  }
  column.path.push_back(std::move(name));
  return {};
}

bool IsNumber(Kind kind) { return traits::IsInteger(kind) || traits::IsFloat(kind); }

bool IsJson(const Type& type, std::string_view cell) {
  return type.kind != Kind::kString && !traits::IsReference(type.kind) &&
         (cell.starts_with('[') || cell.starts_with('{'));
}

// Of a cell that lists several values.
std::optional<Type> ItemType(const Type& type, std::string_view cell) {
  if (type.kind == Kind::kArray || type.kind == Kind::kSet) return Required(type.arguments[0]);
  if (type.kind == Kind::kFlags) return Type{Kind::kString};
  if (traits::FloatCount(type.kind) > 0 && !cell.starts_with('#')) return Type{Kind::kFloat32};
  return std::nullopt;
}

// A comma may be a decimal one, so it parts numbers only with a space after it.
std::vector<std::string_view> ItemsOf(std::string_view cell, const Type& item) {
  const size_t own = cell.find_first_of(";|\n");
  const std::string_view separator = own != std::string_view::npos ? cell.substr(own, 1)
                                     : traits::IsFloat(item.kind)  ? ", "
                                                                   : ",";
  std::vector<std::string_view> items;
  for (size_t start = 0; start < cell.size();) {
    const size_t end = std::min(cell.find(separator, start), cell.size());
    if (const std::string_view text = Trim(cell.substr(start, end - start)); !text.empty())
      items.push_back(text);
    start = end + separator.size();
  }
  return items;
}

Result<Json> ReadScalar(const Type& type, std::string_view text, const NumberStyle& style) {
  if (type.kind == Kind::kBool) {
    const std::string word = Fold(text);
    if (std::ranges::count(kTrueWords, word) > 0) return Json(true);
    if (std::ranges::count(kFalseWords, word) > 0) return Json(false);
  }
  if (!IsNumber(type.kind)) return Json(text);
  DB_ASSIGN(std::string digits, style.Read(text, traits::IsInteger(type.kind)));
  if (digits.empty()) return Json(text);
  Json number(0);
  number.text = std::move(digits);
  return number;
}

}  // namespace

Result<Column> ReadColumn(const schema::Schema& schema, const schema::AssetType& asset,
                          std::string_view title) {
  Column column{.title = std::string(Trim(title)), .type = traits::RootType(asset)};
  if (column.title.empty() || column.title.starts_with('#')) return column;
  for (const std::string_view name : Split(column.title, '.')) {
    if (column.path.size() == schema::kMaxValueDepth)
      return Error(codes::kTooDeep, "a column's fields nest too deep", "flatten the type");
    DB_TRY(Descend(schema, std::string(Trim(name)), column));
  }
  return column;
}

std::vector<std::string_view> NumbersIn(const Column& column, std::string_view cell) {
  cell = Trim(cell);
  if (IsNumber(column.type.kind)) return {cell};
  const std::optional<Type> item = ItemType(column.type, cell);
  if (!item || !IsNumber(item->kind) || IsJson(column.type, cell)) return {};
  return ItemsOf(cell, *item);
}

Result<Json> ReadCell(const Column& column, std::string_view cell, const NumberStyle& style) {
  if (column.type.kind == Kind::kString && !column.path.back().starts_with('$')) return Json(cell);
  cell = Trim(cell);
  if (IsJson(column.type, cell)) return ParseJsonText(cell);
  const std::optional<Type> item = ItemType(column.type, cell);
  if (!item) return ReadScalar(column.type, cell, style);
  Json items = Json::Array();
  for (const std::string_view text : ItemsOf(cell, *item)) {
    DB_ASSIGN(items.items.emplace_back(), ReadScalar(*item, text, style));
  }
  return items;
}

}  // namespace databuild
