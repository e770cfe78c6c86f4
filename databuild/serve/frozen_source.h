// One build as a tree of files that a game can run from. See docs/serve.md, "The protocol".
#pragma once
#include <map>

#include "core/json.h"
#include "databuild/ship/ship.h"

namespace databuild::serve {

inline constexpr std::string_view kManifestFile = "manifest";
inline constexpr std::string_view kPackagesFile = "packages.json";

struct FrozenSource {
  /// Puts the packages' lists in the store.
  static Result<FrozenSource> Of(const LooseFiles& files, BlobStore& store);

  Bytes manifest;
  Bytes packages;
  /// Every blob that the two lead to, with its size.
  std::map<Digest, uint64_t> blobs;
};

/// The digest that ends a path.
Result<Digest> DigestInPath(std::string_view path);
Json MemberList(const std::vector<Guid>& members, bool complete);

}  // namespace databuild::serve
