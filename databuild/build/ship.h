#pragma once
#include <map>
#include <string>
#include <vector>

#include "databuild/build/workspace.h"
#include "manifests/bundle_writer.h"
#include "manifests/leak_gate.h"
#include "manifests/manifest_reader.h"

namespace databuild {

/// Paths are absolute, or empty for the default.
struct ShipRequest {
  std::string date;
  std::string out;
  std::string keys;
  /// For the leak gate to read as well.
  std::vector<std::string> executables;
};

std::string BundleFolderOf(const Project& project, const std::string& out,
                           const std::string& configuration);

/// Bundles in two steps, so that nothing is published until every configuration has passed.
class Shipment {
 public:
  Shipment(Workspace& workspace, const ShipRequest& request)
      : workspace_(workspace), request_(request) {}

  /// The leak gate. Configurations with equal content are searched once, and added to `counts`
  /// once.
  Result<std::vector<Diagnostic>> Audit(const Configuration& configuration,
                                        const ManifestReader& manifest, GateCounts& counts);
  /// Plans the bundles, and checks that their keys are there.
  Result<std::vector<Diagnostic>> Prepare(const Configuration& configuration,
                                          const ManifestReader& manifest);
  /// Every configuration that was prepared, by folder.
  Result<std::map<std::string, PublishCounts>> Publish();

 private:
  using Content = std::pair<Digest, Environment>;

  Status MarkOutFolder() const;

  Workspace& workspace_;
  const ShipRequest& request_;
  std::optional<KeyRing> keys_;
  std::map<Content, std::vector<Diagnostic>> audits_;
  /// Encoded to save memory, and shared by configurations with equal content.
  std::map<Content, Bytes> plans_;
  std::map<std::string, Content> configurations_;
};

}  // namespace databuild
