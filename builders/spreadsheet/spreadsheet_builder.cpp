#include "builders/spreadsheet/spreadsheet_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "builders/spreadsheet/sheet.h"
#include "builders/strings/decode.h"
#include "core/digest.h"
#include "core/text.h"
#include "core/wire.h"

namespace databuild {
namespace {

constexpr size_t kMostRows = 100'000;
constexpr size_t kMostSheetErrors = 50;

// "A", "AB".
std::string ColumnLetters(size_t index) {
  const std::string last(1, static_cast<char>('A' + index % 26));
  return index < 26 ? last : ColumnLetters(index / 26 - 1) + last;
}

// An instance's text has a line for each cell, so that a fault in it leads back to one.
class RowWriter {
 public:
  RowWriter(const Sheet& sheet, const NumberStyle& style, const CsvRow& row)
      : sheet_(sheet), style_(style), row_(row), key_(Normalize(Trim(row.Cell(0)))) {}

  Result<Part> Write(std::string suffix) {
    DB_TRY(CheckKey());
    // In the order of their fields, so that moving a column compiles nothing.
    std::map<std::vector<std::string>, size_t> filled;
    for (size_t index = 1; index < row_.cells.size(); ++index) {
      if (Trim(row_.cells[index]).empty()) continue;
      if (index >= sheet_.columns.size() || sheet_.columns[index].title.empty()) {
        return In(index, Error(codes::kSheetCell, "the column has no name",
                               "name it, or put quotes around text that holds the delimiter"));
      }
      if (!sheet_.columns[index].path.empty()) filled[sheet_.columns[index].path] = index;
    }
    Part part{.name = key_, .suffix = std::move(suffix), .bytes = "{", .origins = {OriginOf(0)}};
    std::vector<std::string> open;
    for (const auto& [path, index] : filled) {
      Result<Json> value = ReadCell(sheet_.columns[index], row_.cells[index], style_);
      if (!value.ok()) return In(index, value.error());
      const size_t shared =
          std::mismatch(open.begin(), open.end(), path.begin(), path.end()).first - open.begin();
      part.bytes.append(open.size() - shared, '}').append(part.origins.size() > 1 ? ",\n" : "\n");
      open.assign(path.begin(), path.end() - 1);
      for (size_t depth = shared; depth < open.size(); ++depth)
        part.bytes += WriteJson(open[depth]) + ":{";
      part.bytes += WriteJson(path.back()) + ":" + WriteJson(*value);
      part.origins.push_back(OriginOf(index));
    }
    part.bytes.append(open.size() + 1, '}');
    return part;
  }

 private:
  LineOrigin OriginOf(size_t index) const {
    const std::string title = index < sheet_.columns.size() ? sheet_.columns[index].title : "";
    const std::string column =
        fmt::format(", column {}{}", ColumnLetters(index), title.empty() ? "" : " (" + title + ")");
    return {0, row_.line, static_cast<uint32_t>(index + 1),
            fmt::format("row '{}'{}", key_, index == 0 ? "" : column)};
  }

  Diagnostic In(size_t index, Diagnostic fault) const {
    const LineOrigin origin = OriginOf(index);
    fault.cause = origin.label + ": " + fault.cause;
    return fault.At({origin.line, origin.column});
  }

  Status CheckKey() const {
    const auto is_special = [](unsigned char c) {
      return c < ' ' || c == '/' || c == '\\' || c == '#';
    };
    if (key_.find_first_not_of('.') != std::string::npos && std::ranges::none_of(key_, is_special))
      return {};
    return Error(codes::kSheetKey,
                 key_.empty() ? "the row has no key" : fmt::format("'{}' cannot be a key", key_),
                 "put a name without /, \\ or # in its first column", {row_.line, 1});
  }

  const Sheet& sheet_;
  const NumberStyle& style_;
  const CsvRow& row_;
  const std::string key_;
};

NumberStyle StyleOf(const Sheet& sheet) {
  NumberStyle style(sheet.delimiter);
  for (const CsvRow& row : sheet.rows) {
    for (size_t index = 1; index < sheet.columns.size(); ++index) {
      for (const std::string_view number : NumbersIn(sheet.columns[index], row.Cell(index)))
        style.Observe(number);
    }
  }
  return style;
}

SplitOutput ImportRows(const Sheet& sheet, const std::string& suffix) {
  const NumberStyle style = StyleOf(sheet);
  SplitOutput output;
  std::unordered_map<std::string, uint32_t> lines;
  for (const CsvRow& row : sheet.rows) {
    if (output.diagnostics.size() == kMostSheetErrors) break;
    Result<Part> part = RowWriter(sheet, style, row).Write(suffix);
    if (!part.ok()) {
      output.diagnostics.push_back({part.error()});
    } else if (const auto [first, is_new] = lines.emplace(Fold(part->name), row.line); !is_new) {
      output.diagnostics.push_back(
          {Error(codes::kSheetKey,
                 fmt::format("the key '{}' is on line {} too", part->name, first->second),
                 "give each row a key of its own, in more than letter case", {row.line, 1})});
    } else {
      output.parts.push_back(*std::move(part));
    }
  }
  return output;
}

BuilderInfo SpreadsheetInfo(const std::vector<const Builder*>& types) {
  BuilderInfo info{.type = "Spreadsheet",
                   .type_id = kSpreadsheetType,
                   .output_suffix = "json",
                   .settings = {{"charset", std::string()}},
                   .splits = true,
                   .facts = {"rows"},
                   .imports = true,
                   .size_limits = {{"", uint64_t{256} << 20}},
                   .text_suffixes = {""}};
  WireWriter schemas;
  for (const Builder* type : types) {
    info.suffixes.push_back(SpreadsheetSuffix(type->info()));
    schemas.Add(type->info().type, type->info().versions.at("schema"));
  }
  info.versions = {{"builder", "1"}, {"schemas", Hash128(schemas.bytes()).Hex()}};
  return info;
}

class SpreadsheetBuilder final : public Builder {
 public:
  SpreadsheetBuilder(std::shared_ptr<const schema::Schema> schema,
                     const std::vector<const Builder*>& types)
      : Builder(SpreadsheetInfo(types)), schema_(std::move(schema)) {}

  // Each row becomes a file, with a line and an origin for each cell.
  Cost Estimate(ByteView, uint64_t size, const Settings&) const override {
    return {.microseconds = size / 50, .memory_bytes = size * 128};
  }

  Result<SplitOutput> Split(const Job& job) const override {
    const std::string name = job.source().suffix.substr(0, job.source().suffix.rfind('.'));
    const auto type = std::ranges::find(schema_->assets, name, [](const schema::AssetType& each) {
      return AsciiLower(each.short_name);
    });
    if (type == schema_->assets.end()) {
      return Error(codes::kSheetHeader, "the file's name gives no declared type",
                   "name it NAME.<type>.csv");
    }
    DB_ASSIGN(const std::string text,
              DecodeBySetting(job.source().bytes, std::string(job.settings.String("charset")),
                              "spreadsheet.charset"));
    DB_ASSIGN(const Sheet sheet, ReadSheet(text, *schema_, *type));
    if (sheet.rows.size() > kMostRows)
      return Error(codes::kTooLarge, "a spreadsheet may have 100,000 rows", "split it");
    SplitOutput output = ImportRows(sheet, name + ".json");
    output.parts.push_back({"", info().type, "rows", std::to_string(sheet.rows.size())});
    return output;
  }

  // It names none of its rows, so that each ships, or is hidden, on its own.
  Result<CompileOutput> Compile(const Job& job) const override {
    DB_ASSIGN(const Json rows, ParseJsonText(job.source().bytes));
    CompileOutput output{.bytes = "{}"};
    output.facts.Set("rows", rows.AsInt().value_or(0));
    return output;
  }

 private:
  std::shared_ptr<const schema::Schema> schema_;
};

}  // namespace

std::unique_ptr<Builder> MakeSpreadsheetBuilder(std::shared_ptr<const schema::Schema> schema,
                                                const std::vector<const Builder*>& types) {
  return std::make_unique<SpreadsheetBuilder>(std::move(schema), types);
}

std::string SpreadsheetSuffix(const BuilderInfo& type) { return AsciiLower(type.type) + ".csv"; }

}  // namespace databuild
