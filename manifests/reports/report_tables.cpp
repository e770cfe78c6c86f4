#include "manifests/reports/report_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

namespace databuild {
namespace {

constexpr auto kName = ReportColumn::Kind::kName;
constexpr auto kWord = ReportColumn::Kind::kWord;
constexpr size_t kShownLoads = 8;

std::string Size(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 1023.95 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{:.1f} {}", value, kUnits[unit]);
}

std::string Growth(std::optional<int64_t> growth) {
  if (!growth) return "";
  if (*growth == 0) return "0";
  return (*growth > 0 ? "+" : "-") + Size(static_cast<uint64_t>(std::abs(*growth)));
}

std::string Milliseconds(uint64_t microseconds) {
  return fmt::format("{:.2f} ms", static_cast<double>(microseconds) / 1000);
}

/// Those that changed most, and then the largest.
template <typename Row>
std::vector<Row> ByWeight(std::vector<Row> rows) {
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) {
    return std::pair(std::abs(row.growth.value_or(0)), row.bytes);
  });
  return rows;
}

double ShareOf(const BudgetUse& use) {
  return static_cast<double>(use.bytes) / static_cast<double>(std::max<uint64_t>(use.limit, 1));
}

ReportTable BudgetTable(std::vector<BudgetUse> budgets) {
  ReportTable table{
      "Budgets", {{"Package", kName}, {"Type", kName}, {"Size"}, {"Limit"}, {"Used"}, {"Over by"}}};
  std::ranges::stable_sort(budgets, std::greater(), [](const BudgetUse& use) {
    return std::pair(use.bytes > use.limit, ShareOf(use));
  });
  for (const BudgetUse& use : budgets) {
    table.rows.push_back({use.package, use.type, Size(use.bytes), Size(use.limit),
                          use.limit == 0 ? "" : fmt::format("{:.0f}%", 100 * ShareOf(use)),
                          use.bytes > use.limit ? Size(use.bytes - use.limit) : ""});
  }
  return table;
}

ReportTable PackageTable(const std::vector<PackageRow>& packages) {
  ReportTable table{
      "Packages",
      {{"Package", kName}, {"Ships", kName}, {"Key", kName}, {"Assets"}, {"Size"}, {"Growth"}}};
  for (const PackageRow& row : packages) {
    table.rows.push_back({row.name, row.ships, row.key,
                          row.removed ? "removed" : std::to_string(row.assets), Size(row.bytes),
                          Growth(row.growth)});
  }
  return table;
}

ReportTable TypeTable(const std::vector<SizeRow>& types) {
  ReportTable table{"Types", {{"Type", kName}, {"Assets"}, {"Size"}, {"Growth"}}};
  for (const SizeRow& row : ByWeight(types)) {
    table.rows.push_back(
        {row.name, std::to_string(row.assets), Size(row.bytes), Growth(row.growth)});
  }
  return table;
}

ReportTable PackageTypeTable(const std::vector<PackageRow>& packages) {
  ReportTable table{"Types by package",
                    {{"Package", kName}, {"Type", kName}, {"Assets"}, {"Size"}, {"Growth"}}};
  if (packages.size() < 2) return table;
  for (const PackageRow& package : packages) {
    for (const SizeRow& row : ByWeight(package.types)) {
      table.rows.push_back({package.name, row.name, std::to_string(row.assets), Size(row.bytes),
                            Growth(row.growth)});
    }
  }
  return table;
}

ReportTable LargestTable(const std::vector<LargeAsset>& assets) {
  ReportTable table{"Largest assets", {{"File", kName}, {"Type", kName}, {"Size"}, {"Copies"}}};
  for (const LargeAsset& asset : assets) {
    table.rows.push_back({asset.path, asset.type, Size(asset.bytes),
                          asset.copies == 0 ? "" : std::to_string(asset.copies)});
  }
  return table;
}

ReportTable FileTable(const Report& report, FileChange::Kind kind, std::string title) {
  ReportTable table{std::move(title),
                    {{"File", kName}, {"Was", kName}, {"Type", kName}, {"Size"}, {"Growth"}}};
  for (const FileChange& change : report.changes) {
    if (change.kind != kind) continue;
    table.rows.push_back({change.path, change.old_path, change.type,
                          kind == FileChange::Kind::kRemoved ? "" : Size(change.bytes),
                          kind == FileChange::Kind::kNew ? "" : Growth(change.growth)});
  }
  return table;
}

ReportTable LoadTable(const Report& report) {
  ReportTable table{
      "Load times",
      {{"Build", kWord}, {"Bundles", kName}, {"Timed", kName}, {"On disk"}, {"Open"}, {"Read"}}};
  for (size_t age = 0; age < std::min(kShownLoads, report.loads.size()); ++age) {
    const LoadRecord& record = report.loads[report.loads.size() - 1 - age];
    uint64_t read = 0;
    for (const auto& [package, time] : record.read_microseconds) read += time;
    const bool is_this = age == 0 && report.bundles == BundleState::kCurrent;
    table.rows.push_back({is_this ? "this" : "earlier", record.bundles, record.day,
                          Size(record.bundle_bytes), Milliseconds(record.open_microseconds),
                          Milliseconds(read)});
  }
  return table;
}

ReportTable PackageLoadTable(const Report& report) {
  ReportTable table{"Load times by package", {{"Package", kName}, {"Read"}, {"Before"}}};
  if (report.bundles != BundleState::kCurrent || report.loads.empty()) return table;
  auto times = report.loads.back().read_microseconds;
  if (times.size() < 2) return table;
  std::map<std::string, std::string> before;
  if (report.loads.size() > 1) {
    for (const auto& [package, time] : report.loads[report.loads.size() - 2].read_microseconds) {
      before[package] = Milliseconds(time);
    }
  }
  std::ranges::stable_sort(times, std::greater(), [](const auto& time) { return time.second; });
  for (const auto& [package, time] : times) {
    table.rows.push_back({package, Milliseconds(time), before[package]});
  }
  return table;
}

void DropEmptyColumns(ReportTable& table) {
  for (size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return !row[column].empty(); })) {
      continue;
    }
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (auto& row : table.rows) row.erase(row.begin() + offset);
  }
}

std::string ChangeSummary(const Report& report) {
  const auto count = [&](FileChange::Kind kind) {
    return std::ranges::count(report.changes, kind, &FileChange::kind);
  };
  using Kind = FileChange::Kind;
  return fmt::format("Growth: {}. Files: {} new, {} removed, {} changed, {} moved.",
                     Growth(report.total.growth), count(Kind::kNew), count(Kind::kRemoved),
                     count(Kind::kChanged), count(Kind::kMoved));
}

const char* BundleNote(BundleState state) {
  switch (state) {
    case BundleState::kAbsent:
      return "This build has no bundles to time or to patch. Build with --bundle.";
    case BundleState::kStale:
      return "The bundles are older than the manifest, or for another date, so they were not "
             "timed or patched. Build with --bundle.";
    case BundleState::kLocked:
      return "Without their keys, encrypted bundles cannot be checked against this build, and "
             "nothing was timed. Give --keys.";
    case BundleState::kCurrent:
      break;
  }
  return nullptr;
}

}  // namespace

std::vector<ReportTable> TablesOf(const Report& report) {
  const std::vector<PackageRow> packages = ByWeight(report.packages);
  std::vector<ReportTable> tables = {
      BudgetTable(report.budgets),
      PackageTable(packages),
      TypeTable(report.types),
      PackageTypeTable(packages),
      LargestTable(report.largest),
      FileTable(report, FileChange::Kind::kNew, "New files"),
      FileTable(report, FileChange::Kind::kRemoved, "Removed files"),
      FileTable(report, FileChange::Kind::kChanged, "Changed files"),
      FileTable(report, FileChange::Kind::kMoved, "Moved files"),
      LoadTable(report),
      PackageLoadTable(report),
  };
  std::erase_if(tables, [](const ReportTable& table) { return table.rows.empty(); });
  for (ReportTable& table : tables) DropEmptyColumns(table);
  return tables;
}

std::vector<std::string> SummaryOf(const Report& report) {
  std::vector<std::string> lines = {fmt::format("Size: {} in {} asset{}.", Size(report.total.bytes),
                                                report.total.assets,
                                                report.total.assets == 1 ? "" : "s")};
  if (report.total.growth) lines.push_back(ChangeSummary(report));
  if (report.patch_bytes) lines.push_back(fmt::format("Patch: {}.", Size(*report.patch_bytes)));
  const auto over = std::ranges::count_if(
      report.budgets, [](const BudgetUse& use) { return use.bytes > use.limit; });
  if (over > 0) lines.push_back(fmt::format("OVER BUDGET: {} of {}.", over, report.budgets.size()));
  if (report.since_locked) {
    lines.emplace_back(
        "The earlier build's encrypted files were not compared, and any that are now plain count "
        "as new. Give --keys.");
  }
  if (const char* note = BundleNote(report.bundles)) lines.emplace_back(note);
  return lines;
}

const char* KindName(FileChange::Kind kind) {
  constexpr std::array kNames = {"new", "removed", "changed", "moved"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace databuild
