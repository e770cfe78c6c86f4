// The block codecs. Each block's result depends on that block alone. Any thread may call them.
#pragma once
#include <vector>

#include "builders/texture/format.h"
#include "builders/texture/instructions.h"

namespace databuild::texture {

enum class Quality : uint8_t { kFast, kMedium, kThorough };

/// Blocks of pixels, stacked into an image that is one block wide.
struct Strip {
  Bytes pixels;
  /// For each block, the part that lies inside its image. The rest repeats the edge.
  std::vector<ImageSize> visible;

  bool operator==(const Strip&) const = default;
};

/// Each writes one compressed block to `out` for every block of the strip.
/// BC1, which ignores alpha, BC3, BC4 or BC5.
void CompressBc(const Strip& strip, Encoding encoding, Quality quality, Instructions instructions,
                char* out);
void CompressBc6h(const Strip& strip, Quality quality, char* out);
void CompressBc7(const Strip& strip, Quality quality, Instructions instructions, char* out);
Status CompressAstc(const Strip& strip, const TextureFormat& format, Quality quality, char* out);

/// `blocks` are all of one image. A signed BC4 or BC5 channel goes from -1 to 1 as 0 to 255.
Image DecompressBc(ByteView blocks, const TextureFormat& format, ImageSize size);
Result<Image> DecompressAstc(ByteView blocks, const TextureFormat& format, ImageSize size);

}  // namespace databuild::texture
