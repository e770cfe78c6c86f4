#include "builders/strings/csv_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kRowsSearched = 30;

using Names = std::span<const std::string_view>;

// In order of preference.
constexpr std::string_view kKeyNames[] = {
    "msgid", "key", "keys", "stringkey", "stringid", "messageid", "identifier", "id", "source"};
constexpr std::string_view kTextNames[] = {"text",   "value",  "translation", "msgstr",
                                           "target", "string", "message"};
constexpr std::string_view kContextNames[] = {"msgctxt", "context"};
constexpr std::string_view kCommentNames[] = {"comment",
                                              "comments",
                                              "note",
                                              "notes",
                                              "description",
                                              "location",
                                              "translatorcomments",
                                              "developercomments"};

// "String ID" and "string_id" are one name.
std::string Simplify(std::string_view name) {
  std::string simple = Fold(Trim(name));
  std::erase_if(simple, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return simple;
}

bool IsOneOf(std::string_view cell, Names names) {
  return std::ranges::find(names, Simplify(cell)) != names.end();
}

bool IsAside(std::string_view cell) {
  return IsOneOf(cell, kContextNames) || IsOneOf(cell, kCommentNames);
}

std::optional<size_t> FindColumn(const CsvRow& row, Names names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(row.cells, name, Simplify);
    if (found != row.cells.end()) return found - row.cells.begin();
  }
  return std::nullopt;
}

// "de", "pt_BR", "zh-Hans".
bool LooksLikeLanguage(std::string_view name) {
  name = Trim(name);
  return name.substr(0, name.find_first_of("_-")).size() == 2 && Simplify(name) != "id";
}

struct Candidate {
  CsvDialect dialect;
  size_t index = 0;
  CsvRow row;
  size_t key = 0;
  bool named = false;
  /// The first column that holds something, and is neither a context nor a comment.
  size_t first = 0;
  /// How many of the rows below have a second cell.
  size_t support = 0;

  bool Beats(const Candidate& other) const {
    return std::tie(named, support) > std::tie(other.named, other.support);
  }
};

size_t FirstUsedColumn(std::span<const CsvRow> rows, size_t key) {
  for (size_t column = 0; column < key; ++column) {
    const auto fills = [&](const CsvRow& row) { return !Trim(row.Cell(column)).empty(); };
    if (!IsAside(rows.front().Cell(column)) && std::ranges::any_of(rows, fills)) return column;
  }
  return key;
}

std::optional<Candidate> FindNamedHeader(const std::vector<CsvRow>& rows) {
  size_t widest_above = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t width = rows[i].CountFilled();
    const std::optional<size_t> key = width < 2 ? std::nullopt : FindColumn(rows[i], kKeyNames);
    // Below a row as wide as itself, `key,Schlüssel` is more likely a string than a header.
    if (key && (width > widest_above || FindColumn(rows[i], kTextNames) ||
                (i == 1 && rows[i].line > rows[0].line + 1))) {
      return Candidate{.index = i,
                       .row = rows[i],
                       .key = *key,
                       .named = true,
                       .first = FirstUsedColumn(std::span(rows).subspan(i), *key)};
    }
    // In `,en,de` the key's column counts, though it has no name.
    const bool unnamed_key = rows[i].Cell(0).empty() && LooksLikeLanguage(rows[i].Cell(1));
    widest_above = std::max(widest_above, width + (unnamed_key ? 1 : 0));
  }
  return std::nullopt;
}

// The first row with a second column, whose first is then the key's.
std::optional<Candidate> FindUnnamedHeader(const std::vector<CsvRow>& rows) {
  const auto wide = std::ranges::find_if(rows, [](auto& row) { return row.CountFilled() >= 2; });
  if (wide == rows.end()) return std::nullopt;
  size_t key = 0;
  while (Trim(wide->cells[key]).empty()) ++key;
  // The key's column may have no name at all.
  if (key > 0 &&
      std::any_of(wide, rows.end(), [&](auto& row) { return !row.Cell(key - 1).empty(); })) {
    --key;
  }
  const auto row = std::ranges::find_if(rows, [&](auto& r) { return r.cells.size() > key + 1; });
  return Candidate{.index = static_cast<size_t>(row - rows.begin()), .row = *row, .key = key};
}

Result<Candidate> FindHeaderRow(std::string_view text, std::string_view delimiters, size_t skip) {
  std::optional<Candidate> best;
  std::optional<Diagnostic> error;
  for (const char delimiter : delimiters) {
    CsvTable table = ParseCsv(text, {delimiter}, kRowsSearched);
    if (!error) error = table.error;
    table.rows.erase(table.rows.begin(), table.rows.begin() + std::min(skip, table.rows.size()));
    std::optional<Candidate> found = FindNamedHeader(table.rows);
    if (!found) found = FindUnnamedHeader(table.rows);
    if (!found) continue;
    found->support = std::count_if(table.rows.begin() + found->index, table.rows.end(),
                                   [](auto& row) { return row.cells.size() >= 2; });
    found->index += skip;
    found->dialect = {delimiter, found->row.cells.back().starts_with(' ')};
    if (!best || found->Beats(*best)) best = std::move(found);
  }
  if (best) return *std::move(best);
  return error.value_or(Error(codes::kCsvHeader, "no row names a key column and a text column",
                              "begin the table with the row `key,text`", {1, 0}));
}

// Excel's `sep=;`, which it may quote.
std::optional<char> DeclaredDelimiter(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() < 5 || AsciiLower(text.substr(0, 4)) != "sep=") return std::nullopt;
  return text[4] == '\n' || text[4] == '"' ? std::nullopt : std::optional(text[4]);
}

// `id` is also the code of Indonesian.
Result<size_t> ChooseKeyColumn(const Candidate& header, std::string_view column) {
  const CsvRow& row = header.row;
  if (!header.named || header.first == header.key || Simplify(row.Cell(header.key)) != "id")
    return header.key;
  if (Simplify(column) == "id") return header.first;
  if (FindColumn(row, kTextNames)) return header.key;
  const bool follows_language = LooksLikeLanguage(row.Cell(header.key - 1));
  if (row.Cell(header.first).empty() && follows_language) return header.first;
  return Error(
      codes::kCsvHeader,
      fmt::format("the column '{}' could hold the keys, or Indonesian with the keys in column {}",
                  Trim(row.Cell(header.key)), header.first + 1),
      "name the keys' column `key`", {row.line, 0});
}

Result<size_t> ChooseTextColumn(const Candidate& header, std::string_view column) {
  std::vector<size_t> others;
  std::vector<size_t> likely;
  std::vector<size_t> chosen;
  std::vector<std::string> names;
  const std::vector<std::string>& cells = header.row.cells;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (i == header.key || Trim(cells[i]).empty()) continue;
    if (!column.empty() && Simplify(cells[i]) == Simplify(column)) chosen.push_back(i);
    if (IsAside(cells[i]) && header.row.CountFilled() > 2) continue;
    others.push_back(i);
    names.emplace_back(Trim(cells[i]));
    if (IsOneOf(cells[i], kTextNames) || LooksLikeLanguage(cells[i])) likely.push_back(i);
  }
  const Position at{header.row.line, 0};
  if (chosen.size() == 1) return chosen[0];
  if (!column.empty()) {
    return Error(
        codes::kCsvColumn,
        fmt::format("{} column is named '{}'", chosen.empty() ? "no" : "more than one", column),
        chosen.empty() ? SuggestName(column, names) : "rename the others", at);
  }
  if (others.size() == 1) return others[0];
  if (likely.size() == 1 && IsOneOf(cells[likely[0]], kTextNames)) return likely[0];
  if (others.empty())
    return Error(codes::kCsvColumn, "no column holds the text",
                 "name one `text`, or set strings.column", at);
  return Error(
      codes::kCsvColumn, "the text could be in any of the columns " + Join(names, ", "),
      fmt::format("choose one in a rule or a sidecar: strings.column = \"{}\"", names.back()), at);
}

}  // namespace

Result<CsvHeader> FindCsvHeader(std::string_view text, std::string_view column) {
  const std::optional<char> declared = DeclaredDelimiter(text);
  DB_ASSIGN(Candidate found,
            FindHeaderRow(text, declared ? std::string(1, *declared) : "\t;,|", declared ? 1 : 0));
  DB_ASSIGN(found.key, ChooseKeyColumn(found, column));
  // Without a name of its own the key is the first column, unless that is named as something else.
  const std::string_view key = found.row.Cell(found.key);
  if (IsOneOf(key, kTextNames) || IsAside(key)) {
    return Error(codes::kCsvHeader, "no column is named as the key", "name one `key`",
                 {found.row.line, 0});
  }
  CsvHeader header{.dialect = found.dialect, .row = found.index, .key = found.key};
  DB_ASSIGN(header.text, ChooseTextColumn(found, column));
  header.context = FindColumn(found.row, kContextNames);
  if (header.context == header.text) header.context.reset();
  return header;
}

}  // namespace databuild
