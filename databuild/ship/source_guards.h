// What a configuration leaves out still guards. This reads it for the resolver.
#pragma once
#include <map>

#include "databuild/compile/plan.h"
#include "manifests/packages/packages.h"

namespace databuild {

/// Whether an asset of the type can be a package, or have secrets.
bool CanGuard(const Graph& graph, TypeId type);

/// For one state of the graph. It compiles each left-out asset once at most.
class GuardReader {
 public:
  explicit GuardReader(Graph& graph, Results& results) : graph_(graph), results_(results) {}

  /// All but `uses`. It costs in proportion to the packages and to what is left out.
  SourceGuards ReadTerms(const Configuration& configuration);
  /// The configuration's rows must be up to date, and this may read every asset.
  SourceGuards Read(const Configuration& configuration);
  Result<PackageSet> Resolve(const Configuration& configuration, const ManifestReader& manifest,
                             std::string_view date);

 private:
  /// Of one file.
  struct Terms {
    PackageDefinition package;
    std::vector<Diagnostic> errors;
  };

  void CompileMissing(const std::vector<const Asset*>& assets, const Target& target);
  void AddLeftOut(const Asset& asset, const Configuration& configuration, SourceGuards& guards);

  Graph& graph_;
  Results& results_;
  std::map<AssetKey, Terms> terms_;
};

}  // namespace databuild
