#include "manifests/reports/report_bundles.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <unordered_set>

#include "core/platform/folder.h"
#include "core/platform/program.h"
#include "core/platform/system.h"
#include "formats/package_file.h"
#include "manifests/bundles/bundle_folder.h"
#include "manifests/bundles/bundle_planner.h"
#include "manifests/bundles/bundle_writer.h"
#include "manifests/patches/patch.h"

namespace databuild {
namespace {

using Clock = std::chrono::steady_clock;

/// What this build would ship, beside what a folder holds.
class Comparison {
 public:
  static Result<Comparison> Open(const std::string& path, const ReportedBuild& build) {
    DB_ASSIGN(BundleFolder folder, BundleFolder::Open(path, build.keys));
    Comparison comparison(std::move(folder), build.manifest.store());
    DB_ASSIGN(comparison.held_, comparison.folder_.List());
    DB_ASSIGN(const std::vector<BundlePlan> plans,
              PlanBundles(build.set, build.date, build.manifest.store()));
    for (const BundlePlan& plan : plans) DB_TRY(comparison.Add(plan, build.keys));
    return comparison;
  }

  bool locked() const { return !folder_.locked().empty(); }

  Result<BundleState> State() const {
    if (held_.size() != wanted_count_ || folder_.locked().size() != unopened_count_) {
      return BundleState::kStale;
    }
    for (const BundledAsset& asset : held_) {
      const auto copies = wanted_.find(asset.guid);
      if (copies == wanted_.end() || copies->second.front().item.path != asset.path ||
          std::ranges::count(copies->second, asset.bundle, &Copy::bundle) == 0) {
        return BundleState::kStale;
      }
      DB_ASSIGN(const bool same, HasWantedBytes(asset));
      if (!same) return BundleState::kStale;
    }
    return locked() ? BundleState::kLocked : BundleState::kCurrent;
  }

  /// Leaves out packages' lists of their assets, which are not a user's files.
  Status Compare(const ManifestRoot& root, Report& report) const {
    std::vector<ReportFile> before;
    std::unordered_set<Guid> seen;
    for (const BundledAsset& asset : held_) {
      if (asset.guid.type() == kPackageTypeNumber || !seen.insert(asset.guid).second) continue;
      DB_ASSIGN(const bool same, HasWantedBytes(asset));
      before.push_back({asset.guid, asset.path, TypeNameIn(root, asset.guid), asset.size,
                        same ? wanted_.at(asset.guid).front().item.digest : Digest()});
    }
    std::vector<ReportFile> after;
    for (const auto& [guid, copies] : wanted_) {
      const Copy& copy = copies.front();
      const bool may_be_locked = locked() && copy.encrypted && !seen.contains(guid);
      if (guid.type() == kPackageTypeNumber || may_be_locked) continue;
      after.push_back(
          {guid, copy.item.path, TypeNameIn(root, guid), copy.item.size, copy.item.digest});
    }
    CompareFiles(before, after, report);
    return {};
  }

 private:
  struct Copy {
    BundleItem item;
    /// The file's name, or empty without its key.
    std::string bundle;
    bool encrypted = false;
  };

  Comparison(BundleFolder folder, BlobStore& store) : folder_(std::move(folder)), store_(&store) {}

  Status Add(const BundlePlan& plan, const KeyRing& keys) {
    std::string name;
    if (plan.key.empty() || keys.Find(plan.key) != nullptr) {
      DB_ASSIGN(name, BundleFileName(plan, keys));
      wanted_count_ += plan.items.size();
      for (const WeakFixup& fixup : plan.fixups) restored_.emplace(fixup.holder, fixup.offset);
    } else {
      ++unopened_count_;
    }
    for (const BundleItem& item : plan.items) {
      wanted_[item.guid].push_back({item, name, !plan.key.empty()});
    }
    return {};
  }

  /// Copies under different keys may differ in their nulls, and a reader gets any one of them.
  Result<bool> HasWantedBytes(const BundledAsset& asset) const {
    if (Interrupted()) return InterruptedError();
    const auto copies = wanted_.find(asset.guid);
    if (copies == wanted_.end() || copies->second.front().item.size != asset.size) return false;
    Sha256Stream hasher;
    const ByteSink hash = [&](ByteView piece) {
      hasher.Update(piece);
      return Status();
    };
    DB_TRY(folder_.Stream(asset.guid, hash));
    const Digest held = hasher.Finish();
    for (const Copy& copy : copies->second) {
      BundleItem item = copy.item;
      std::erase_if(item.null_at, [&](uint64_t at) { return restored_.contains({item.guid, at}); });
      if (!item.null_at.empty()) DB_TRY(StreamItem(*store_, item, hash));
      if (held == (item.null_at.empty() ? item.digest : hasher.Finish())) return true;
    }
    return false;
  }

  BundleFolder folder_;
  BlobStore* store_;
  std::vector<BundledAsset> held_;
  std::map<Guid, std::vector<Copy>> wanted_;
  /// The weak references that the keys at hand put back.
  std::set<std::pair<Guid, uint64_t>> restored_;
  /// The copies that the keys at hand can read, and the bundles that they cannot.
  size_t wanted_count_ = 0;
  size_t unopened_count_ = 0;
};

uint64_t MicrosecondsSince(Clock::time_point start) {
  const auto elapsed = std::chrono::ceil<std::chrono::microseconds>(Clock::now() - start);
  return static_cast<uint64_t>(elapsed.count());
}

Status Identify(const std::string& path, std::vector<std::string> names, LoadRecord& record) {
  std::ranges::sort(names);
  Sha256Stream hasher;
  for (const std::string& name : names) {
    DB_ASSIGN(const File file, File::OpenToRead(fmt::format("{}/{}", path, name)));
    DB_TRY(file.Stream([&](ByteView piece) {
      hasher.Update(piece);
      record.bundle_bytes += piece.size();
      return Status();
    }));
  }
  record.bundles = hasher.Finish().Hex().substr(0, 12);
  return {};
}

}  // namespace

Result<BundleState> CheckBundles(const ReportedBuild& build) {
  if (!IsFolder(build.bundle_folder)) return BundleState::kAbsent;
  const Result<Comparison> comparison = Comparison::Open(build.bundle_folder, build);
  if (!comparison.ok() && comparison.error().code == codes::kNoBundles) return BundleState::kAbsent;
  DB_TRY(comparison);
  return comparison->State();
}

Result<LoadRecord> TimeLoads(const ReportedBuild& build) {
  LoadRecord record;
  record.day = fmt::format("{:%Y-%m-%d}", fmt::gmtime(WallSeconds()));
  const Clock::time_point opening = Clock::now();
  DB_ASSIGN(const BundleFolder folder, BundleFolder::Open(build.bundle_folder, build.keys));
  record.open_microseconds = MicrosecondsSince(opening);
  const ByteSink discard = [](ByteView) { return Interrupted() ? InterruptedError() : Status(); };
  for (const Package& package : build.set.packages) {
    if (!package.ShipsOn(build.date)) continue;
    const Clock::time_point reading = Clock::now();
    for (const uint32_t member : package.members) {
      DB_TRY(folder.Stream(build.set.entries[member].guid, discard));
    }
    record.read_microseconds.emplace_back(package.name, MicrosecondsSince(reading));
  }
  DB_TRY(Identify(build.bundle_folder, folder.opened(), record));
  return record;
}

Status CompareWithBundles(const std::string& old_folder, const ReportedBuild& build,
                          Report& report) {
  DB_ASSIGN(const Comparison old, Comparison::Open(old_folder, build));
  DB_TRY(old.Compare(build.manifest.root(), report));
  report.since_locked = old.locked();
  if (report.bundles == BundleState::kAbsent || report.bundles == BundleState::kStale) return {};
  DB_ASSIGN(const TemporaryFolder scratch, TemporaryFolder::Create());
  DB_ASSIGN(report.patch_bytes,
            WritePatch(old_folder, build.bundle_folder, scratch.path() + "/patch"));
  return {};
}

}  // namespace databuild
