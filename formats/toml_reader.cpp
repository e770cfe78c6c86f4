#include "formats/toml_reader.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "core/text.h"
#include "core/text_file.h"

namespace databuild {
namespace {

constexpr size_t kMaxTomlBytes = size_t{4} << 20;

Position PositionOf(const toml::source_region& region) {
  return {region.begin.line, region.begin.column};
}

// The parser limits the nesting of values but not of dotted keys, and recurses over both.
Status CheckKeyDepth(std::string_view text) {
  int dots = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || text[i] == ',' || text[i] == '=') dots = 0;
    if (text[i] == '.' && ++dots > kMaxJsonDepth) {
      return Error(codes::kTooDeep, fmt::format("a key has over {} parts", kMaxJsonDepth),
                   "shorten it", PositionAt(text, i));
    }
  }
  return {};
}

Json Convert(const toml::node& node) {
  Json value;
  if (const toml::table* table = node.as_table()) {
    value = Json::Object();
    for (const auto& [key, child] : *table) {
      value.members.push_back({std::string(key.str()), PositionOf(key.source()), Convert(child)});
    }
    std::ranges::sort(value.members, {}, &JsonMember::at);
  } else if (const toml::array* array = node.as_array()) {
    value = Json::Array();
    for (const toml::node& child : *array) value.Push(Convert(child));
  } else if (const auto* text = node.as_string()) {
    value = text->get();
  } else if (const auto* integer = node.as_integer()) {
    value = integer->get();
  } else if (const auto* number = node.as_floating_point()) {
    value = std::isfinite(number->get()) ? Json(number->get()) : Json("not a finite number");
  } else if (const auto* boolean = node.as_boolean()) {
    value = boolean->get();
  } else {
    std::ostringstream date;
    if (const auto* day = node.as_date()) date << day->get();
    if (const auto* time = node.as_time()) date << time->get();
    if (const auto* moment = node.as_date_time()) date << moment->get();
    value = date.str();
  }
  value.at = PositionOf(node.source());
  return value;
}

}  // namespace

Result<Json> ParseToml(ByteView bytes) {
  if (bytes.size() > kMaxTomlBytes) {
    return Error(codes::kTooLarge, "a TOML file may be 4 MiB at most", "use fewer, wider rules");
  }
  DB_ASSIGN(const std::string text, DecodeText(bytes));
  DB_TRY(CheckKeyDepth(text));
  try {
    return Convert(toml::parse(text));
  } catch (const toml::parse_error& error) {
    return Error(codes::kTomlSyntax, std::string(error.description()),
                 "write TOML, such as `key = \"text\"` or `key = true`",
                 PositionOf(error.source()));
  }
}

Diagnostic WrongKind(std::string_view name, const Json& value, std::string_view wanted) {
  const std::string found = value.is_object()  ? "a table"
                            : value.is_array() ? "an array"
                                               : WriteJson(value);
  return Error(codes::kBadSetting, fmt::format("'{}' cannot be {}", name, found),
               fmt::format("write {}", wanted), value.at);
}

Result<TableReader> TableReader::Of(const Json& table, std::string_view name) {
  if (!table.is_null() && !table.is_object()) return WrongKind(name, table, "a table");
  return TableReader(table);
}

const Json& TableReader::Take(std::string_view key) {
  known_.emplace_back(key);
  return (*table_)[key];
}

Status TableReader::Read(std::string_view key, std::string& out) {
  const Json& value = Take(key);
  if (value.is_null()) return {};
  if (!value.is_string()) return WrongKind(key, value, "a string");
  out = value.text;
  return {};
}

Status TableReader::Read(std::string_view key, int64_t& out, int64_t min, int64_t max) {
  const Json& value = Take(key);
  if (value.is_null()) return {};
  const std::optional<int64_t> number = value.AsInt();
  if (!number || *number < min || *number > max) {
    return WrongKind(key, value, fmt::format("a whole number from {} to {}", min, max));
  }
  out = *number;
  return {};
}

Status TableReader::Read(std::string_view key, std::vector<std::string>& out) {
  DB_ASSIGN(const std::vector<Json> strings, Strings(key));
  for (const Json& item : strings) out.push_back(item.text);
  return {};
}

Status TableReader::Read(std::string_view key, std::optional<bool>& out) {
  const Json& value = Take(key);
  if (value.is_null()) return {};
  if (!value.is_bool()) return WrongKind(key, value, "true or false");
  out = value.boolean;
  return {};
}

Result<std::vector<Json>> TableReader::Strings(std::string_view key) {
  return StringsOf(key, Take(key));
}

Result<std::vector<Json>> StringsOf(std::string_view name, const Json& value) {
  std::vector<Json> strings = value.items;
  if (!value.is_null() && !value.is_array()) strings.push_back(value);
  for (const Json& item : strings) {
    if (!item.is_string()) return WrongKind(name, item, "a string, or an array of strings");
  }
  return strings;
}

Status TableReader::RefuseUnknownKeys() const {
  const std::vector<Diagnostic> unknown = UnknownKeys();
  return unknown.empty() ? Status() : Status(unknown.front());
}

std::vector<Diagnostic> TableReader::UnknownKeys() const {
  std::vector<Diagnostic> errors;
  for (const JsonMember& member : table_->members) {
    if (std::ranges::find(known_, member.key) != known_.end()) continue;
    errors.push_back(Error(codes::kUnknownSetting, fmt::format("unknown setting '{}'", member.key),
                           SuggestName(member.key, known_), member.at));
  }
  return errors;
}

}  // namespace databuild
