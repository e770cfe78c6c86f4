// The list of a folder's bundles, by which a missing or foreign one is noticed.
#pragma once
#include <map>
#include <string>
#include <vector>

#include "core/digest.h"
#include "core/platform/mapped_file.h"

namespace databuild {

inline constexpr char kCatalogName[] = "bundles.catalog";

struct CatalogEntry {
  uint64_t size = 0;
  /// The one that ends the file.
  Digest digest;

  bool operator==(const CatalogEntry&) const = default;
};

/// By file name.
using Catalog = std::map<std::string, CatalogEntry>;

/// Ends in .bundle, and is the name of a file directly in a folder.
bool IsBundleName(std::string_view name);
/// Of a whole file, taking its digest on trust.
CatalogEntry EntryOf(ByteView bundle);

Bytes EncodeCatalog(const Catalog& catalog);
/// Nullopt for any bytes that EncodeCatalog would not give, and for a name that is not a bundle's.
std::optional<Catalog> DecodeCatalog(ByteView bytes);
Result<Catalog> ReadCatalog(const std::string& folder);

/// Checks only the file's size and its last bytes.
Result<MappedFile> MapListed(const std::string& folder, const std::string& name,
                             const CatalogEntry& entry);
/// Checks every byte of every listed bundle against its digest.
Status CheckListed(const std::string& folder, const Catalog& catalog);
/// The sorted names of the files that are named, and start, as bundles do.
Result<std::vector<std::string>> FindBundles(const std::string& folder);

Diagnostic DamagedBundle(const std::string& path, std::string cause = "this bundle is damaged");

}  // namespace databuild
