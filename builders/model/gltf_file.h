// A .gltf or .glb file, as far as it can be understood without its buffers.
#pragma once
#include <optional>
#include <vector>

#include "builders/model/glb.h"
#include "builders/model/mention.h"
#include "core/json.h"

namespace databuild::model {

struct GltfFile {
  /// Its values have positions only in a text file.
  Json root;
  /// For a GLB: views into the bytes that were parsed.
  std::optional<GlbChunks> chunks;
};

/// Tells GLB from text by content. Refuses all but glTF 2.
Result<GltfFile> ParseGltf(ByteView bytes);

/// External buffers, then external images. A span covers a JSON string with its quotes.
std::vector<Mention> GltfMentions(const Json& root);

}  // namespace databuild::model
