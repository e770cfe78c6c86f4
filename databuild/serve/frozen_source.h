// One build as a tree of files that a game can run from. See docs/serve.md, "The protocol".
#pragma once
#include <map>

#include "core/json.h"
#include "databuild/ship/ship.h"

namespace databuild::serve {

inline constexpr std::string_view kManifestFile = "manifest";
inline constexpr std::string_view kPackagesFile = "packages.json";

struct FrozenAsset {
  Guid guid;
  std::string path;
  /// As an export names it.
  std::string file;
  std::string media_type;
  /// None when it has failed.
  std::optional<Digest> digest;
  /// It is a model or a model refers to it, so a loader will ask for it by its file's name.
  bool loaded_by_name = false;
};

struct FrozenSource {
  /// Puts the packages' lists in the store.
  static Result<FrozenSource> Of(const LooseFiles& files, BlobStore& store);

  Bytes manifest;
  Bytes packages;
  /// Every blob that the two lead to, with its size.
  std::map<Digest, uint64_t> blobs;
  std::vector<FrozenAsset> assets;
};

/// `name` with its folder as an export spells that. A model that was asked for by its path has its
/// URIs read from that path's folder.
std::string InLooseFolder(std::string_view name);

/// The digest that ends a path.
Result<Digest> DigestInPath(std::string_view path);
Json MemberList(const std::vector<Guid>& members, bool complete);

}  // namespace databuild::serve
