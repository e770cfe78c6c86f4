// The parts of a report that read bundles.
#pragma once
#include "manifests/bundles/keys.h"
#include "manifests/reports/report.h"

namespace databuild {

/// A build, and where its bundles are if it has any.
struct ReportedBuild {
  const ManifestReader& manifest;
  const PackageSet& set;
  std::string date;
  std::string bundle_folder;
  const KeyRing& keys;
};

/// Compares the bundles with the manifest, asset by asset. Their files' times play no part.
Result<BundleState> CheckBundles(const ReportedBuild& build);
/// The bundles must be BundleState::kCurrent.
Result<LoadRecord> TimeLoads(const ReportedBuild& build);
/// Compares what ships on the build's date with earlier bundles. Also measures the patch, if
/// `report.bundles` says that the build's own are up to date.
Status CompareWithBundles(const std::string& old_folder, const ReportedBuild& build,
                          Report& report);

}  // namespace databuild
