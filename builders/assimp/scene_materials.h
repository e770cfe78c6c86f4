#pragma once
#include <tuple>

#include "builders/assimp/conversion.h"

namespace databuild::model {

/// A scene's materials. Each enters the model, with its textures, on first use.
class SceneMaterials {
 public:
  struct Used {
    size_t index = 0;
    /// How many UV sets its maps need.
    unsigned uv_sets = 0;
  };

  explicit SceneMaterials(Conversion& conversion) : conversion_(conversion) {}

  /// By Assimp's index, which is in range.
  Used Use(unsigned material);

 private:
  Json Factors(const aiMaterial& source) const;
  void AddMaps(const aiMaterial& source, Json& material, Used& used);
  /// Null when the material has no such map.
  Json TextureInfo(const aiMaterial& source, aiTextureType type);
  size_t ImageOf(const aiString& path);

  Conversion& conversion_;
  std::map<unsigned, Used> used_;
  std::map<std::pair<const aiTexture*, std::string>, size_t> images_;
  /// By image, and how it wraps in U and V.
  std::map<std::tuple<size_t, int, int>, size_t> textures_;
};

}  // namespace databuild::model
