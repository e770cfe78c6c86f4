// What `databuild package report` says about one configuration. See docs/reports.md.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "manifests/packages/budgets.h"
#include "manifests/packages/packages.h"

namespace databuild {

/// Sizes are of compiled assets, before a bundle compresses them.
struct SizeRow {
  std::string name;
  uint64_t assets = 0;
  uint64_t bytes = 0;
  /// Absent when there is nothing to compare with.
  std::optional<int64_t> growth;
};

struct PackageRow : SizeRow {
  std::string ships;
  /// The key's name.
  std::string key;
  /// Only the earlier build has it.
  bool removed = false;
  std::vector<SizeRow> types;
};

/// Stands for all packaged assets that have its bytes.
struct LargeAsset {
  /// The first of their paths.
  std::string path;
  std::string type;
  uint64_t bytes = 0;
  /// How many others there are.
  uint64_t copies = 0;
};

struct FileChange {
  enum class Kind : uint8_t { kNew, kRemoved, kChanged, kMoved };

  Kind kind = Kind::kNew;
  std::string path;
  /// Empty unless it differs from `path`.
  std::string old_path;
  std::string type;
  /// Zero for a removed file.
  uint64_t bytes = 0;
  int64_t growth = 0;
};

/// One timing of a set of bundles.
struct LoadRecord {
  /// Tells sets of bundles apart.
  std::string bundles;
  /// The day of the timing, in UTC.
  std::string day;
  uint64_t bundle_bytes = 0;
  uint64_t open_microseconds = 0;
  /// By package. An asset that several share is read for each.
  std::vector<std::pair<std::string, uint64_t>> read_microseconds;
};

enum class BundleState : uint8_t {
  kAbsent,
  /// They do not hold what the manifest does.
  kStale,
  /// Those that could be opened are up to date, and the others' keys were not given.
  kLocked,
  kCurrent,
};

struct Report {
  std::string configuration;
  std::string date;
  /// These two count each asset once, however many packages it is in.
  SizeRow total;
  std::vector<SizeRow> types;
  std::vector<PackageRow> packages;
  /// The largest first.
  std::vector<LargeAsset> largest;
  std::vector<BudgetUse> budgets;

  /// The earlier build as the user named it, or empty.
  std::string since;
  /// It has encrypted bundles that could not be compared.
  bool since_locked = false;
  /// The largest growth or loss first.
  std::vector<FileChange> changes;
  std::optional<uint64_t> patch_bytes;

  BundleState bundles = BundleState::kAbsent;
  /// Oldest first. With kCurrent, the last is of this build.
  std::vector<LoadRecord> loads;

  bool OverBudget() const;
};

/// An asset as one build has it.
struct ReportFile {
  Guid guid;
  std::string path;
  std::string type;
  uint64_t size = 0;
  Digest digest;
};

/// The type's name, or its number if the manifest has no asset of it.
std::string TypeNameIn(const ManifestRoot& root, Guid guid);
ReportFile FileOf(const ManifestRoot& root, const ManifestEntry& entry);

/// A report of sizes alone. Rows are in name order.
Report MeasureSizes(const ManifestRoot& root, const PackageSet& set);
/// Sets the changes, and the growth of the total and of each type.
void CompareFiles(const std::vector<ReportFile>& before, const std::vector<ReportFile>& after,
                  Report& report);
/// Also sets the growth of each package. `report` is MeasureSizes of the later build.
void CompareManifests(const ManifestRoot& old_root, const PackageSet& old_set,
                      const ManifestRoot& root, const PackageSet& set, Report& report);

}  // namespace databuild
