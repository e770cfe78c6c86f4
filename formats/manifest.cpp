#include "formats/manifest.h"

#include "core/newer_format.h"
#include "core/wire.h"

namespace databuild {
namespace {

constexpr ByteView kRootMagic = "DBMF";
constexpr ByteView kShardMagic = "DBMS";
constexpr uint32_t kVersion = 1;
constexpr size_t kHeaderSize = 8;

template <typename T>
Bytes Wrap(ByteView magic, const T& body) {
  Bytes bytes(magic);
  AppendRaw(bytes, kVersion);
  return bytes + Encode(body);
}

template <typename T>
Result<T> Unwrap(ByteView magic, ByteView bytes) {
  if (bytes.size() >= kHeaderSize && bytes.starts_with(magic)) {
    const auto version = LoadRaw<uint32_t>(bytes, magic.size());
    if (version > kVersion) return NewerFormat("the manifest", version, kVersion);
    std::optional<T> body = Decode<T>(bytes.substr(kHeaderSize));
    if (body && version == kVersion) return *std::move(body);
  }
  return Error(codes::kBadManifest, "this is not a manifest, or it is damaged",
               "run `databuild --compile all` to write it again");
}

}  // namespace

Bytes EncodeManifestRoot(const ManifestRoot& root) { return Wrap(kRootMagic, root); }

Result<ManifestRoot> DecodeManifestRoot(ByteView bytes) {
  return Unwrap<ManifestRoot>(kRootMagic, bytes);
}

Bytes EncodeManifestShard(const std::vector<ManifestEntry>& entries) {
  return Wrap(kShardMagic, entries);
}

Result<std::vector<ManifestEntry>> DecodeManifestShard(ByteView bytes) {
  return Unwrap<std::vector<ManifestEntry>>(kShardMagic, bytes);
}

}  // namespace databuild
