// The resolver: which packages there are, and what each holds. Bundles, the leak gate, budgets,
// reports, the server and its page all ask here. See docs/shipping.md.
#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/manifest.h"
#include "manifests/packages/path_pattern.h"
#include "store/blob_store.h"

namespace databuild {

/// The date of what its stage keeps out of the configuration.
inline constexpr std::string_view kNeverShips = "never";

/// A compiled package file, or what a schema says about one asset. Patterns are as written.
struct PackageDefinition {
  std::string name;
  /// The asset that declares it. Empty for `main`.
  std::string file;
  /// YYYY-MM-DD, kNeverShips, or empty for one that is out already. These sort as they should.
  std::string ships;
  /// A key's name, or empty.
  std::string key;
  /// Of `file`.
  uint32_t id = 0;
  std::vector<std::string> root_patterns;
  std::vector<std::string> private_patterns;
  std::vector<std::string> secrets;
  std::vector<std::string> allow;
  /// The configuration leaves it out. It ships nothing, and guards all the same.
  bool left_out = false;

  /// One with a key goes out ahead of its date, for players to preload.
  bool ShipsOn(std::string_view date) const { return !left_out && (ships <= date || !key.empty()); }
  bool IsGuardedOn(std::string_view date) const { return !key.empty() || ships > date; }

  DATABUILD_FIELDS(name, file, ships, key, id, root_patterns, private_patterns, secrets, allow,
                   left_out)
};

struct Package : PackageDefinition {
  /// Sorted numbers of assets.
  std::vector<uint32_t> roots;
  std::vector<uint32_t> members;
  std::vector<uint32_t> private_entries;
};

/// One asset's use of another that is no strong reference of its compiled form.
struct Use {
  enum class Kind : uint8_t {
    /// A base, an include or another input.
    kInput,
    kWeak,
    /// By a file or a field that the configuration leaves out.
    kLeftOut,
  };

  /// Ids.
  uint32_t from = 0;
  uint32_t to = 0;
  Kind kind = Kind::kInput;
};

/// What the sources say about packages, and a configuration's manifest does not.
struct SourceGuards {
  /// Of any stage, region or locale.
  bool has_package_files = false;
  /// Packages that are left out, and a stand-in for each other such asset that has secrets.
  std::vector<PackageDefinition> left_out;
  /// By id, from an asset's files for other audiences: their secrets and private patterns, and the
  /// date and key of the untagged one.
  std::map<uint32_t, PackageDefinition> other_files;
  /// Package files and their patterns that match a source file beside them.
  std::set<std::pair<std::string, std::string>> matched_nearby;
  /// Empty when they cannot change what `main` holds.
  std::vector<Use> uses;
  /// An error for each guard that cannot be read.
  std::vector<Diagnostic> doubts;
};

/// A configuration's assets, less its package files, numbered from 0 in any order.
class AssetGraph {
 public:
  virtual ~AssetGraph() = default;

  virtual uint32_t size() const = 0;
  /// By number.
  virtual std::vector<uint32_t> Ids() const = 0;
  /// Appends the assets that one refers to strongly.
  virtual void AddReferences(uint32_t asset, std::vector<uint32_t>& out) const = 0;
  /// Appends those whose path or chosen file matches.
  virtual void AddMatches(const PathPattern& pattern, std::vector<uint32_t>& out) const = 0;
};

/// A package's name is its file's.
PackageDefinition NamedFor(const std::string& path, uint32_t id);
Result<PackageDefinition> DefinePackage(const std::string& path, uint32_t id, ByteView compiled);
/// Of an asset that a schema makes a package. Terms that cannot be read add to `doubts`, and keep
/// it from shipping.
PackageDefinition DefinePackage(const ManifestEntry& entry, std::vector<Diagnostic>& doubts);

/// Adds the packages that are left out, and `main` if the project has no package file. Where two
/// names would be the same, each becomes its file's whole path. In name order.
std::vector<Package> ListPackages(std::vector<Package> declared, const SourceGuards& guards);

/// The sorted assets that a package file's patterns name. `add_matches` is as AssetGraph's.
std::vector<uint32_t> MatchPatterns(
    const std::string& file, const std::vector<std::string>& patterns, const SourceGuards& guards,
    const std::function<void(const PathPattern&, std::vector<uint32_t>&)>& add_matches);

/// An entry of the manifest that is a package file, or that a schema makes a package of.
struct PackageSource {
  const ManifestEntry* entry = nullptr;
  /// In the graph, unless it is a package file.
  uint32_t number = 0;
};

struct ResolvedPackages {
  /// In name order.
  std::vector<Package> packages;
  /// While there is any, nothing may go to players.
  std::vector<Diagnostic> doubts;
};

Result<ResolvedPackages> ResolvePackages(const AssetGraph& graph,
                                         const std::vector<PackageSource>& sources,
                                         BlobStore& store, const SourceGuards& guards,
                                         std::string_view date);

}  // namespace databuild
