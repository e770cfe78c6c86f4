// What a model uses its images for.
#pragma once
#include <set>
#include <string>
#include <vector>

#include "builders/model/mention.h"
#include "core/json.h"

namespace databuild::model {

/// One place where a material names a texture.
struct TextureUse {
  std::string slot;
  /// One of builders/image_uses.h, or empty for a slot that is not known.
  std::string use;
  /// `"<slot>Texture": {"index": n}`, which is the convention in extensions too.
  const Json* info = nullptr;
  size_t texture = 0;
};

/// In the document's order. They point into it.
std::vector<TextureUse> TextureUses(const Json& root);
/// Where a texture names its image, and those of its extensions.
std::vector<Json*> SourcesOf(Json& texture);

struct ImageUses {
  std::set<std::string> slots;
  /// An image that has no known use has the empty one.
  std::set<std::string> uses;
};

/// By image index.
std::vector<ImageUses> UsesOfImages(const Json& root);

/// Gives each of an MTL's mentions the use of its map.
Status AddMtlUses(ByteView mtl, std::vector<Mention>& mentions);

}  // namespace databuild::model
