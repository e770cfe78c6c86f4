// A manifest is a small root over content-addressed shards. See docs/formats.md.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/digest.h"
#include "core/guid.h"
#include "core/result.h"

namespace databuild {

struct ManifestReference {
  Guid target;
  bool weak = false;
  /// Where a weak reference's GUID lies in the compiled bytes.
  uint64_t offset = 0;

  DATABUILD_FIELDS(target, weak, offset)
};

/// Of the package that a schema makes of one asset. Each is empty for none.
struct PackageTerms {
  std::string ships;
  std::string key;

  DATABUILD_FIELDS(ships, key)
};

struct ManifestEntry {
  /// The base GUID and the base path, whichever specialization was chosen.
  Guid guid;
  std::string path;
  /// The chosen file, when it is not `path`.
  std::string source;
  /// A failed asset has no bytes: its size and digest are zero.
  bool failed = false;
  uint64_t size = 0;
  Digest digest;
  std::vector<ManifestReference> references;
  /// The values of its secret fields.
  std::vector<std::string> secrets;
  std::optional<PackageTerms> package;

  const std::string& file() const { return source.empty() ? path : source; }
  DATABUILD_FIELDS(guid, path, source, failed, size, digest, references, secrets, package)
};

/// The entries of one type whose ids lie in one range.
struct ManifestShard {
  uint32_t first_id = 0;
  uint32_t entries = 0;
  uint32_t failed = 0;
  Digest digest;

  DATABUILD_FIELDS(first_id, entries, failed, digest)
};

struct ManifestType {
  TypeId id = 0;
  std::string name;
  std::string output_suffix;
  /// In id order. None is empty.
  std::vector<ManifestShard> shards;

  DATABUILD_FIELDS(id, name, output_suffix, shards)
};

struct ManifestRoot {
  /// In id order.
  std::vector<ManifestType> types;

  DATABUILD_FIELDS(types)
};

Bytes EncodeManifestRoot(const ManifestRoot& root);
Result<ManifestRoot> DecodeManifestRoot(ByteView bytes);
/// `entries` are in GUID order.
Bytes EncodeManifestShard(const std::vector<ManifestEntry>& entries);
Result<std::vector<ManifestEntry>> DecodeManifestShard(ByteView bytes);

}  // namespace databuild
