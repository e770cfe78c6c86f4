// Packages: the closures of their roots over run-time references, within one manifest.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "manifests/manifest_reader.h"

namespace databuild {

/// The date of a package that its stage keeps out of the configuration.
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
  /// For a withheld file: why its secrets could not be read, or empty.
  std::string unreadable;

  /// One with a key goes out ahead of its date, for players to preload.
  bool ShipsOn(std::string_view date) const {
    return ships != kNeverShips && (ships <= date || !key.empty());
  }
};

struct Package : PackageDefinition {
  /// Sorted indices in PackageSet::entries.
  std::vector<uint32_t> roots;
  std::vector<uint32_t> members;
  std::vector<uint32_t> private_entries;
};

struct PackageSet {
  /// In GUID order, without the package files.
  std::vector<ManifestEntry> entries;
  /// Theirs alone, which is quicker to search.
  std::vector<Guid> guids;
  /// In name order.
  std::vector<Package> packages;
  /// For each entry, the packages that it is in.
  std::vector<std::vector<uint32_t>> packages_of;

  std::optional<uint32_t> IndexOf(Guid guid) const;
  /// A shortest chain of entries from one of the package's roots to `member`.
  std::vector<uint32_t> ChainTo(const Package& package, uint32_t member) const;
  /// "a.item.json -> b.png".
  std::string Describe(const std::vector<uint32_t>& chain) const;
  /// The earliest date of an entry's packages, and the keys of those that ship on `date`: none if
  /// any of those is plain.
  std::string ShipsOf(uint32_t entry) const;
  std::vector<std::string> KeysOf(uint32_t entry, std::string_view date) const;
};

/// A package's name is its file's. Where two would be the same, SettleNames makes each its whole
/// path. It also sorts them.
std::string PackageNameOf(std::string_view path);
void SettleNames(std::vector<Package>& packages);

Result<PackageDefinition> DefinePackage(const std::string& path, Guid guid, ByteView compiled);

/// `withheld` are packages that the manifest lacks because of their stage.
Result<PackageSet> ResolvePackages(const ManifestReader& manifest,
                                   const std::vector<PackageDefinition>& withheld = {});

}  // namespace databuild
