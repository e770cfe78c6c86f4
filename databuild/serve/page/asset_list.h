#pragma once
#include "databuild/serve/live/live_set.h"

namespace databuild::serve {

/// Every asset's name, built or not, for search and for folders. For tasks of the live build.
class AssetList {
 public:
  /// `{"total", "assets"}`: a page of those whose paths hold each word of `query`, or whose GUID it
  /// is. With a `type`, only those that a reference of that type can name.
  Json Search(Engine& engine, const LiveSet& live, std::string_view query, std::string_view type,
              size_t skip);
  /// `{"total", "folders", "assets"}`: a page of the folders in `folder`, and then of its files.
  Json Folder(Engine& engine, const LiveSet& live, const std::string& folder, size_t skip);

 private:
  struct Item {
    std::string folded;
    AssetKey key = 0;
    TypeId type = 0;
    AssetKind kind = AssetKind::kFile;

    auto operator<=>(const Item&) const = default;
  };

  /// Its work follows the change, unless an asset has gone.
  void Update(Engine& engine);

  Bytes database_;
  int64_t generation_ = 0;
  /// In order, so that a folder is a range.
  std::vector<Item> items_;
};

}  // namespace databuild::serve
