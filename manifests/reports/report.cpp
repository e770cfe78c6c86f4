#include "manifests/reports/report.h"

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

namespace databuild {
namespace {

constexpr size_t kLargestAssets = 20;

/// Adds the row if it is absent, keeping name order.
template <typename Row>
Row& RowNamed(std::vector<Row>& rows, const std::string& name) {
  auto row = std::ranges::lower_bound(rows, name, {}, &Row::name);
  if (row == rows.end() || row->name != name) {
    row = rows.emplace(row);
    row->name = name;
  }
  return *row;
}

void Count(SizeRow& row, uint64_t bytes) {
  ++row.assets;
  row.bytes += bytes;
}

void Grow(SizeRow& row, int64_t bytes) { row.growth = row.growth.value_or(0) + bytes; }
int64_t Signed(uint64_t bytes) { return static_cast<int64_t>(bytes); }

std::vector<ReportFile> PackagedFiles(const ManifestRoot& root, const PackageSet& set) {
  std::vector<ReportFile> files;
  for (size_t i = 0; i < set.entries.size(); ++i) {
    if (!set.packages_of[i].empty()) files.push_back(FileOf(root, set.entries[i]));
  }
  return files;
}

std::vector<LargeAsset> FindLargest(const std::vector<ReportFile>& files) {
  struct Equals {
    const ReportFile* first = nullptr;
    uint64_t count = 0;
  };
  std::unordered_map<Digest, Equals> by_digest;
  for (const ReportFile& file : files) {
    // It failed to build, or is empty.
    if (file.size == 0) continue;
    Equals& equals = by_digest[file.digest];
    if (equals.count++ == 0 || file.path < equals.first->path) equals.first = &file;
  }
  std::vector<Equals> sorted;
  sorted.reserve(by_digest.size());
  for (const auto& [digest, equals] : by_digest) sorted.push_back(equals);
  std::ranges::sort(sorted, {}, [](const Equals& each) {
    return std::tuple(-Signed(each.first->size), std::string_view(each.first->path),
                      each.first->guid);
  });
  sorted.resize(std::min(sorted.size(), kLargestAssets));
  std::vector<LargeAsset> largest;
  largest.reserve(sorted.size());
  for (const auto& [file, count] : sorted) {
    largest.push_back({file->path, file->type, file->size, count - 1});
  }
  return largest;
}

std::vector<FileChange> FindChanges(const std::vector<ReportFile>& before,
                                    const std::vector<ReportFile>& after) {
  using Kind = FileChange::Kind;
  std::unordered_map<Guid, const ReportFile*> unmatched;
  for (const ReportFile& file : before) unmatched[file.guid] = &file;
  std::vector<FileChange> changes;
  for (const ReportFile& file : after) {
    const auto match = unmatched.extract(file.guid);
    if (match.empty()) {
      changes.push_back({Kind::kNew, file.path, "", file.type, file.size, Signed(file.size)});
      continue;
    }
    const ReportFile& old = *match.mapped();
    if (old.digest == file.digest && old.path == file.path) continue;
    changes.push_back({old.digest == file.digest ? Kind::kMoved : Kind::kChanged, file.path,
                       old.path == file.path ? "" : old.path, file.type, file.size,
                       Signed(file.size) - Signed(old.size)});
  }
  for (const ReportFile& file : before) {
    if (unmatched.erase(file.guid) == 0) continue;
    changes.push_back({Kind::kRemoved, file.path, "", file.type, 0, -Signed(file.size)});
  }
  std::ranges::stable_sort(changes, {}, [](const FileChange& change) {
    return std::pair(-std::abs(change.growth), std::string_view(change.path));
  });
  return changes;
}

/// Adds the package's bytes to the growth of `row`, or with a negative sign takes them away.
void GrowPackage(PackageRow& row, const PackageRow& package, int sign) {
  Grow(row, sign * Signed(package.bytes));
  for (const SizeRow& type : package.types) {
    Grow(RowNamed(row.types, type.name), sign * Signed(type.bytes));
  }
}

}  // namespace

bool Report::OverBudget() const {
  return std::ranges::any_of(budgets, [](const BudgetUse& use) { return use.bytes > use.limit; });
}

std::string TypeNameIn(const ManifestRoot& root, Guid guid) {
  const auto type = std::ranges::find(root.types, guid.type(), &ManifestType::id);
  return type != root.types.end() ? type->name : "type " + std::to_string(guid.type());
}

ReportFile FileOf(const ManifestRoot& root, const ManifestEntry& entry) {
  return {entry.guid, entry.path, TypeNameIn(root, entry.guid), entry.size, entry.digest};
}

Report MeasureSizes(const ManifestRoot& root, const PackageSet& set) {
  Report report;
  const std::vector<ReportFile> files = PackagedFiles(root, set);
  report.largest = FindLargest(files);
  for (const ReportFile& file : files) {
    Count(report.total, file.size);
    Count(RowNamed(report.types, file.type), file.size);
  }
  for (const Package& package : set.packages) {
    // Its stage keeps even its name out of this configuration.
    if (package.left_out && package.members.empty()) continue;
    PackageRow& row = RowNamed(report.packages, package.name);
    row.ships = package.ships;
    row.key = package.key;
    for (const uint32_t member : package.members) {
      const ManifestEntry& entry = set.entries[member];
      Count(row, entry.size);
      Count(RowNamed(row.types, TypeNameIn(root, entry.guid)), entry.size);
    }
  }
  return report;
}

void CompareFiles(const std::vector<ReportFile>& before, const std::vector<ReportFile>& after,
                  Report& report) {
  report.changes = FindChanges(before, after);
  report.total.growth = 0;
  for (SizeRow& type : report.types) type.growth = 0;
  for (const FileChange& change : report.changes) {
    Grow(report.total, change.growth);
    Grow(RowNamed(report.types, change.type), change.growth);
  }
}

void CompareManifests(const ManifestRoot& old_root, const PackageSet& old_set,
                      const ManifestRoot& root, const PackageSet& set, Report& report) {
  CompareFiles(PackagedFiles(old_root, old_set), PackagedFiles(root, set), report);
  for (PackageRow& row : report.packages) GrowPackage(row, PackageRow(row), 1);
  const Report earlier = MeasureSizes(old_root, old_set);
  for (const PackageRow& old : earlier.packages) {
    PackageRow& row = RowNamed(report.packages, old.name);
    row.removed = !row.growth;
    GrowPackage(row, old, -1);
  }
}

}  // namespace databuild
