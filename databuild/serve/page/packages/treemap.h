#pragma once
#include <mutex>

#include "core/json.h"
#include "databuild/serve/page/packages/manifest_index.h"

namespace databuild::serve {

/// What a treemap shows.
struct TreemapPlace {
  /// How a package is divided: "size" (by folder), "type" or "reference".
  std::string by;
  /// Nullopt for all of them.
  std::optional<std::string> package;
  std::string type;
  /// A folder; or, by reference, an asset. Empty for the top.
  std::string at;
  /// How many of the largest tiles to leave out.
  size_t skip = 0;
};

/// Two levels of tiles at a time, some hundreds at most. Any thread may call any method.
class Treemap {
 public:
  explicit Treemap(std::unique_ptr<const ManifestIndex> index);

  const ManifestIndex& index() const { return *index_; }
  /// `{"tiles", "rest"}`, and the same two in each tile that is large enough to show them; and the
  /// largest `failures` of the package, or of all.
  Result<Json> Show(const TreemapPlace& place) const;

 private:
  struct Tile {
    enum class Kind : uint8_t { kPackage, kType, kFolder, kAsset, kReferrer };

    Kind kind = Kind::kAsset;
    /// That which has most of the bytes; for a referrer, its own.
    uint16_t type = 0;
    uint32_t assets = 0;
    uint64_t bytes = 0;
    /// A name, or a whole path.
    std::string_view key;
    /// Of the assets, and a package's own file.
    uint32_t failed = 0;
    /// For an asset.
    uint32_t entry = 0;
  };
  using Tiles = std::vector<Tile>;

  /// Each member is charged to one that refers to it. All are by place in the package's members.
  struct ReferenceTree {
    std::vector<uint32_t> tops;
    std::vector<uint32_t> parents;
    std::vector<uint32_t> assets;
    std::vector<uint64_t> bytes;
    std::vector<uint32_t> failed;
  };

  Tile TileOf(uint32_t entry) const;
  Tile Sum(Tile::Kind kind, std::string_view key, std::span<const uint32_t> entries,
           std::optional<uint16_t> only_type) const;
  Result<Tiles> TilesAt(const TreemapPlace& place) const;
  Tiles ByType(const Package& package) const;
  Tiles ByFolder(const Package& package, std::optional<uint16_t> type,
                 const std::string& folder) const;
  Tiles ByReference(const Package& package, const std::string& asset) const;
  const ReferenceTree& TreeOf(const Package& package) const;
  Status AddTiles(const TreemapPlace& place, size_t most, bool nests, Json& out) const;
  void AddFailures(const TreemapPlace& place, Json& out) const;

  const std::unique_ptr<const ManifestIndex> index_;
  Tiles packages_;
  mutable std::mutex mutex_;
  mutable std::map<const Package*, ReferenceTree> trees_;  // Guarded by mutex_. None is removed.
};

}  // namespace databuild::serve
