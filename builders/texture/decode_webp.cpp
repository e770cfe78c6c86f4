#include <webp/decode.h>

#include "builders/texture/decode.h"

namespace databuild::texture {
namespace {

// After the file's header, a chunk is a name, a length, and its data padded to an even length.
std::optional<ByteView> FindWebpChunk(ByteView webp, ByteView wanted) {
  for (size_t at = 12; at + 8 <= webp.size();) {
    const size_t length = LoadRaw<uint32_t>(webp, at + 4);
    if (webp.substr(at, 4) == wanted) return webp.substr(at + 8, length);
    at += 8 + length + length % 2;
  }
  return std::nullopt;
}

}  // namespace

Result<Decoded> DecodeWebp(ByteView bytes, ImageSize size) {
  if (bytes.size() - 8 < LoadRaw<uint32_t>(bytes, 4)) return CutOff("WebP");
  if (IsAnimatedWebp(bytes)) return Corrupt("WebP", "it is an animation");
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  Decoded decoded{Image::Blank(size)};
  Image& image = decoded.image;
  if (WebPDecodeRGBAInto(data, bytes.size(), image.Row(0), image.pixels.size(),
                         static_cast<int>(image.row_bytes())) == nullptr)
    return Corrupt("WebP", "its data is damaged");
  ByteView exif = FindWebpChunk(bytes, "EXIF").value_or("");
  if (exif.starts_with(kExifMark)) exif.remove_prefix(kExifMark.size());
  decoded.orientation = ExifOrientation(exif);
  decoded.profile = FindWebpChunk(bytes, "ICCP");
  return decoded;
}

bool IsLossy(ByteView bytes) {
  const ImageKind kind = SniffImage(bytes);
  return kind == ImageKind::kJpeg || (kind == ImageKind::kWebp && FindWebpChunk(bytes, "VP8 "));
}

bool IsPlainWebp(ByteView bytes) {
  return SniffImage(bytes) == ImageKind::kWebp && !FindWebpChunk(bytes, "ICCP") &&
         !FindWebpChunk(bytes, "EXIF");
}

}  // namespace databuild::texture
