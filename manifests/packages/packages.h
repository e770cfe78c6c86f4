// One manifest's packages, with its entries at hand.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "manifests/manifest_reader.h"
#include "manifests/packages/package_rules.h"

namespace databuild {

/// Assets' numbers are indices in `entries`.
struct PackageSet : ResolvedPackages {
  /// `entries` are in GUID order, and their package files in `store`.
  static Result<PackageSet> Resolve(std::vector<ManifestEntry> entries, BlobStore& store,
                                    const SourceGuards& guards, std::string_view date);
  static Result<PackageSet> Resolve(const ManifestReader& manifest, const SourceGuards& guards,
                                    std::string_view date);

  /// In GUID order, without the package files.
  std::vector<ManifestEntry> entries;
  /// Theirs alone, which is quicker to search.
  std::vector<Guid> guids;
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

}  // namespace databuild
