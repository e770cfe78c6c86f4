#pragma once
#include <map>
#include <string>
#include <vector>

#include "databuild/ship/source_guards.h"
#include "manifests/gate/chains.h"

namespace databuild {

/// Finds references to assets that a configuration leaves out, by stage, region or specialization.
/// A manifest is read once however many configurations have it, and then only where it changes.
class ReferenceCheck {
 public:
  ReferenceCheck(Graph& graph, GuardReader& guards, std::string date, Chains& chains)
      : graph_(graph), guards_(guards), date_(std::move(date)), chains_(chains) {}

  Result<std::vector<Diagnostic>> Run(const Configuration& configuration,
                                      const ManifestReader& manifest);

 private:
  struct Dangling {
    std::string holder;
    Guid target;
    /// From a package's root to the holder.
    Chain chain;
  };

  bool LeavesOutAssets(const Configuration& configuration) const;
  /// `closed` is the digest of the last manifest that had none, or empty.
  Result<std::vector<Dangling>> FindDangling(const Configuration& configuration,
                                             const ManifestReader& manifest, ByteView closed);
  std::optional<Diagnostic> Explain(const Configuration& configuration, const Dangling& dangling);

  Graph& graph_;
  GuardReader& guards_;
  const std::string date_;
  Chains& chains_;
  std::map<Digest, std::vector<Dangling>> dangling_;
};

}  // namespace databuild
