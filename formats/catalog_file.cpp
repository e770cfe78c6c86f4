#include "formats/catalog_file.h"

#include "formats/bundle.h"

namespace databuild {
namespace {

Bytes CatalogStart() { return Bytes("DBBC").append(bundle::BytesOf(kCatalogAndPatchVersion)); }

}  // namespace

bool IsBundleName(std::string_view name) {
  return name.ends_with(bundle::kSuffix) && name.size() <= 255 &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

CatalogEntry EntryOf(ByteView bundle) {
  if (bundle.size() < sizeof(Digest)) return {bundle.size(), {}};
  return {bundle.size(), LoadRaw<Digest>(bundle, bundle.size() - sizeof(Digest))};
}

Bytes EncodeCatalog(const Catalog& catalog) {
  Bytes bytes = CatalogStart();
  for (const auto& [name, entry] : catalog) {
    bytes += name + '\0';
    AppendRaw(bytes, entry);
  }
  AppendRaw(bytes, Sha256(bytes));
  return bytes;
}

std::optional<Catalog> DecodeCatalog(ByteView bytes) {
  const Bytes start = CatalogStart();
  if (!bytes.starts_with(start)) return std::nullopt;
  Catalog catalog;
  for (ByteView rest = bytes.substr(start.size()); rest.size() > sizeof(Digest);) {
    const std::string_view name = rest.substr(0, rest.find('\0'));
    const size_t size = name.size() + 1 + sizeof(CatalogEntry);
    if (!IsBundleName(name) || size > rest.size()) return std::nullopt;
    catalog.emplace(name, LoadRaw<CatalogEntry>(rest, name.size() + 1));
    rest.remove_prefix(size);
  }
  if (EncodeCatalog(catalog) != bytes) return std::nullopt;
  return catalog;
}

}  // namespace databuild
