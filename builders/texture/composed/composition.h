// NAME.texture.json, which makes one texture of several images.
#pragma once
#include <array>
#include <string>
#include <vector>

#include "builders/builder.h"

namespace databuild::texture {

inline constexpr std::string_view kCompositionSuffix = "texture.json";

struct Composition {
  enum class Kind : uint8_t { kCube, kLayers, kChannels };

  struct Input {
    std::string path;
    /// What follows the path in its string, such as ":a".
    std::string ending;
    Position at;
    /// The string's bytes, as Json has them.
    uint32_t offset = 0;
    uint32_t length = 0;
    /// For packing: which of its channels goes to which.
    size_t from = 0;
    size_t to = 0;
  };

  Kind kind = Kind::kCube;
  /// Never empty. A cube has one or six.
  std::vector<Input> inputs;
  /// For packing: each channel that no image fills.
  std::array<float, 4> constants = {0, 0, 0, 1};
};

Result<Composition> ReadComposition(ByteView bytes);
Result<ScanOutput> ScanComposition(ByteView bytes);
Result<Bytes> RewriteComposition(ByteView bytes, const std::vector<Rename>& renames);

}  // namespace databuild::texture
