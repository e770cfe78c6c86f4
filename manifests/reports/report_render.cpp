#include "manifests/reports/report_render.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "manifests/reports/report_history.h"
#include "manifests/reports/report_tables.h"

namespace databuild {
namespace {

using Row = std::vector<std::string>;

// Together these keep a report under the 65,536 characters of a comment on GitHub.
constexpr size_t kMarkdownRows = 10;
constexpr size_t kMarkdownNameBytes = 120;

bool StartsCharacter(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) != 0x80; }
size_t Width(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, StartsCharacter));
}

std::string Title(const Report& report, std::string (*quote)(std::string_view)) {
  return fmt::format("Packages of {} on {}{}", quote(report.configuration), quote(report.date),
                     report.since.empty() ? "" : ", since " + quote(report.since));
}

std::string TextTable(const ReportTable& table) {
  std::vector<Row> rows(1);
  for (const ReportColumn& column : table.columns) rows[0].push_back(column.heading);
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  std::vector<size_t> widths(table.columns.size());
  for (Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      widths[i] = std::max(widths[i], Width(row[i]));
    }
  }
  std::string text = "\n" + table.title + "\n";
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - Width(row[i]), ' ');
      text += "  ";
      text += table.columns[i].kind == ReportColumn::Kind::kNumber ? padding + row[i]
                                                                   : row[i] + padding;
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

/// Keeps the end, which says most about a path.
std::string Shorten(const std::string& name) {
  if (name.size() <= kMarkdownNameBytes) return name;
  const auto start = std::find_if(name.end() - kMarkdownNameBytes, name.end(), StartsCharacter);
  return "..." + std::string(start, name.end());
}

/// A code span, since backslashes do not stop a host from linking @names, #numbers and addresses.
std::string CodeSpan(std::string_view name) {
  if (name.empty()) return "";
  const std::string text = Shorten(Printable(name));
  std::string fence = "`";
  while (text.find(fence) != std::string::npos) fence += '`';
  const bool pads = fence.size() > 1 || text.starts_with(' ');
  return fmt::format("{0}{1}{2}{1}{0}", fence, pads ? " " : "", text);
}

/// A pipe ends a cell even in a code span. After a backslash, parsers differ on its escape.
std::string NameCell(std::string_view name) {
  std::string cell;
  for (const char byte : CodeSpan(name)) {
    if (byte == '|') {
      cell += cell.ends_with('\\') ? "\\x7c" : "\\|";
    } else {
      cell += byte;
    }
  }
  return cell;
}

std::string MarkdownTable(const ReportTable& table) {
  std::string text = "\n**" + table.title + "**\n\n|";
  for (const ReportColumn& column : table.columns) text += " " + column.heading + " |";
  text += "\n|";
  for (const ReportColumn& column : table.columns) {
    text += column.kind == ReportColumn::Kind::kNumber ? "--:|" : "---|";
  }
  for (size_t row = 0; row < std::min(table.rows.size(), kMarkdownRows); ++row) {
    text += "\n|";
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const std::string& cell = table.rows[row][i];
      const bool is_name = table.columns[i].kind == ReportColumn::Kind::kName;
      text += fmt::format(" {} |", is_name ? NameCell(cell) : cell);
    }
  }
  if (table.rows.size() > kMarkdownRows) {
    text += fmt::format("\n\nAnd {} more.", table.rows.size() - kMarkdownRows);
  }
  return text + "\n";
}

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}
Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <typename T>
Json ArrayOf(const std::vector<T>& items, Json (*convert)(const T&)) {
  Json array = Json::Array();
  for (const T& item : items) array.Push(convert(item));
  return array;
}

Json SizeJson(const SizeRow& row) {
  Json json = Json::Object();
  if (!row.name.empty()) json.Add("name", row.name);
  return json.Add("assets", row.assets).Add("bytes", row.bytes).Add("growth", OrNull(row.growth));
}

Json PackageJson(const PackageRow& row) {
  return SizeJson(row)
      .Add("ships", OrNull(row.ships))
      .Add("key", OrNull(row.key))
      .Add("removed", row.removed)
      .Add("types", ArrayOf(row.types, SizeJson));
}

Json LargeAssetJson(const LargeAsset& asset) {
  return Json::Object()
      .Add("path", asset.path)
      .Add("type", asset.type)
      .Add("bytes", asset.bytes)
      .Add("copies", asset.copies);
}

Json BudgetJson(const BudgetUse& use) {
  return Json::Object()
      .Add("package", use.package)
      .Add("type", OrNull(use.type))
      .Add("bytes", use.bytes)
      .Add("limit", use.limit)
      .Add("exceeded", use.bytes > use.limit);
}

Json ChangeJson(const FileChange& change) {
  return Json::Object()
      .Add("change", KindName(change.kind))
      .Add("path", change.path)
      .Add("old_path", OrNull(change.old_path))
      .Add("type", change.type)
      .Add("bytes", change.bytes)
      .Add("growth", change.growth);
}

}  // namespace

std::string RenderText(const Report& report) {
  std::string text = Title(report, Printable) + "\n";
  for (const std::string& line : SummaryOf(report)) text += line + "\n";
  for (const ReportTable& table : TablesOf(report)) text += TextTable(table);
  return text;
}

std::string RenderMarkdown(const Report& report) {
  std::string text = "### " + Title(report, CodeSpan) + "\n\n";
  for (const std::string& line : SummaryOf(report)) text += "- " + line + "\n";
  for (const ReportTable& table : TablesOf(report)) text += MarkdownTable(table);
  return text;
}

Json ToJson(const Report& report) {
  constexpr std::array kStates = {"absent", "stale", "locked", "current"};
  return Json::Object()
      .Add("configuration", report.configuration)
      .Add("date", report.date)
      .Add("total", SizeJson(report.total))
      .Add("types", ArrayOf(report.types, SizeJson))
      .Add("packages", ArrayOf(report.packages, PackageJson))
      .Add("largest", ArrayOf(report.largest, LargeAssetJson))
      .Add("budgets", ArrayOf(report.budgets, BudgetJson))
      .Add("since", OrNull(report.since))
      .Add("since_locked", report.since_locked)
      .Add("changes", ArrayOf(report.changes, ChangeJson))
      .Add("patch_bytes", OrNull(report.patch_bytes))
      .Add("bundles", kStates.at(static_cast<size_t>(report.bundles)))
      .Add("loads", ArrayOf<LoadRecord>(report.loads, ToJson));
}

}  // namespace databuild
