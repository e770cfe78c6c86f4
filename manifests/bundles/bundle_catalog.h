// The list of a folder's bundles, by which a missing or foreign one is noticed.
#pragma once
#include <string>
#include <vector>

#include "core/platform/mapped_file.h"
#include "formats/catalog_file.h"

namespace databuild {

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
