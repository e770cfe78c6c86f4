#pragma once
#include <optional>
#include <string>

#include "databuild/ship/source_guards.h"
#include "manifests/bundles/keys.h"

namespace databuild {

/// What the gate and the bundles of every configuration depend on: this very program, the date,
/// the schemas and the keys.
Hash TermsOfShipping(const Graph& graph, const std::string& date, const KeyRing& keys);

/// One configuration on its way out.
class Outgoing {
 public:
  Outgoing(Graph& graph, GuardReader& guards, Configuration configuration, ManifestReader manifest,
           std::string date)
      : graph_(graph),
        guards_(guards),
        configuration_(std::move(configuration)),
        manifest_(std::move(manifest)),
        date_(std::move(date)) {}

  const Configuration& configuration() const { return configuration_; }
  const ManifestReader& manifest() const { return manifest_; }

  /// Reads the whole manifest, unless the packages are at hand.
  Result<const PackageSet*> Packages();
  bool has_packages() const { return packages_.has_value(); }
  void DropPackages() { packages_.reset(); }

  /// With the terms of shipping and the manifest, this decides the packages and the gate's verdict,
  /// but for the source files' bytes. Nullopt while a guard cannot be read.
  const std::optional<Hash>& Outline();

 private:
  Graph& graph_;
  GuardReader& guards_;
  Configuration configuration_;
  ManifestReader manifest_;
  std::string date_;
  std::optional<PackageSet> packages_;
  std::optional<Hash> outline_;
};

}  // namespace databuild
