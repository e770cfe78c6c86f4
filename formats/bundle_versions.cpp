#include "formats/bundle_versions.h"

#include "core/digest.h"
#include "core/newer_format.h"
#include "formats/bundle.h"
#include "formats/catalog_file.h"

namespace databuild {

Status RefuseNewerShippedFile(ByteView bytes) {
  const size_t version_at = bundle::kMagic.size();
  if (bytes.size() < version_at + sizeof(uint32_t) + sizeof(Digest)) return {};
  const bool is_bundle = bytes.starts_with(bundle::kMagic);
  const bool is_catalog = bytes.starts_with("DBBC");
  if (!is_bundle && !is_catalog && !bytes.starts_with("DBPT")) return {};

  const uint32_t found =
      is_bundle ? LoadRaw<uint16_t>(bytes, version_at) : LoadRaw<uint32_t>(bytes, version_at);
  const size_t digest_at = bytes.size() - sizeof(Digest);
  const uint32_t newest = is_bundle ? bundle::kVersion : kCatalogAndPatchVersion;
  if (found <= newest || Sha256(bytes.substr(0, digest_at)) != LoadRaw<Digest>(bytes, digest_at))
    return {};
  const char* const other = is_catalog ? "this catalog" : "this patch";
  return NewerFormat(is_bundle ? "this bundle" : other, found, newest);
}

}  // namespace databuild
