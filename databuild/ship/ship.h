// The one exit. Whatever goes to players is resolved, passes the leak gate, and is planned here.
#pragma once
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "databuild/ship/source_guards.h"
#include "manifests/bundles/bundle_writer.h"
#include "manifests/gate/leak_gate.h"

namespace databuild {

/// What becomes of a build. Outside development, all but the first pass the gate.
enum class WayOut : uint8_t {
  kNone,
  /// Nothing is written, as in CI.
  kCheck,
  /// The same, and development passes the gate too.
  kCheckAll,
  /// The same again, and it leaves no manifest and no record of a pass.
  kRehearsal,
  kBundles,
  /// A manifest and its assets, unencrypted: an export, a sync or a playtest.
  kLooseFiles,
};

/// Paths are absolute, or empty for the default.
struct ShipRequest {
  WayOut way = WayOut::kNone;
  /// Empty for today.
  std::string date;
  std::string out;
  std::string keys;
  /// For the leak gate to read as well.
  std::vector<std::string> executables;
  /// False where the game is not built, and the project's executables are absent.
  bool reads_project_executables = true;

  bool Gates(Environment environment) const {
    return way == WayOut::kCheckAll || way == WayOut::kRehearsal ||
           (way != WayOut::kNone && environment != Environment::kDevelopment);
  }
  /// Empty when there is none.
  std::string KeysFolder(const Project& project) const;
  /// With the project's, unless those are not read.
  std::vector<std::string> AllExecutables(const Project& project) const;
};

/// In development the whole build, and otherwise what a player without keys may read.
struct LooseFiles {
  /// A manifest's root, whose shards and assets are in the store.
  Bytes root;
  /// Each package's name and members.
  std::vector<std::pair<std::string, std::vector<Guid>>> packages;
};

struct ShipReport {
  GateCounts gate;
  /// Of the build's diagnostics.
  Chains chains;
  /// The most assets, in any configuration, that are in no package and so do not ship.
  size_t unpackaged = 0;
  /// By folder, and by configuration. Only development's loose files go out after an error.
  std::map<std::string, BundleCounts> bundles;
  std::map<std::string, LooseFiles> loose;
};

std::string BundleFolderOf(const Project& project, const std::string& out,
                           const std::string& configuration);

class GateKeeper;
class Outgoing;

/// In two steps, so that nothing is released until every configuration has passed.
class Shipment {
 public:
  /// `warnings` are the build's so far.
  Shipment(Graph& graph, GuardReader& guards, ShipRequest request,
           const std::vector<Diagnostic>& warnings);
  ~Shipment();

  const std::string& date() const { return request_.date; }
  Chains& chains() { return report_.chains; }
  /// Runs the checks that the way out needs, and prepares what it writes. Configurations with equal
  /// content are looked at once.
  Result<std::vector<Diagnostic>> Add(const Configuration& configuration,
                                      const ManifestReader& manifest, bool sound);
  /// `all_passed` releases all that was added.
  Result<ShipReport> Finish(bool all_passed);

 private:
  /// For one content, and for one configuration.
  struct Prepared;
  struct Added;

  Status LoadKeys();
  Status Prepare(Outgoing& outgoing, const std::vector<std::string>& strays, bool sound,
                 Prepared& prepared);
  Status PlanFor(Outgoing& outgoing, Prepared& prepared);
  Result<BundleCounts> WriteFolder(Added& added, const std::string& folder);

  Graph& graph_;
  GuardReader& guards_;
  ShipRequest request_;
  std::vector<Diagnostic> doubts_;
  std::optional<KeyRing> keys_;
  std::unique_ptr<GateKeeper> gate_;
  std::map<Hash, std::unique_ptr<Prepared>> by_content_;
  std::map<std::string, std::unique_ptr<Added>> configurations_;
  ShipReport report_;
};

}  // namespace databuild
