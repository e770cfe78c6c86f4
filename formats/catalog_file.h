// The bytes of bundles.catalog. See docs/formats.md.
#pragma once
#include <map>
#include <string>

#include "core/digest.h"

namespace databuild {

inline constexpr char kCatalogName[] = "bundles.catalog";
inline constexpr uint32_t kCatalogAndPatchVersion = 1;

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

}  // namespace databuild
