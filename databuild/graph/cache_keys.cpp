#include "databuild/graph/cache_keys.h"

#include "core/wire.h"
#include "databuild/graph/source_hash.h"

namespace databuild {

Hash ScanKey(const Hash& version, const Asset& asset, size_t file) {
  const ScanInput input{.suffix = asset.SuffixAt(file), .role = asset.RoleAt(file)};
  return Hash128(Encode('S', version, asset.FileAt(file).digest, input));
}

Hash SplitKey(const Hash& version, const Asset& asset) {
  return Hash128(Encode('p', version, IncludeHash(asset)));
}

Hash ResultKey(const Hash& compiler, const Hash& source) {
  return Hash128(Encode(compiler, source));
}

}  // namespace databuild
