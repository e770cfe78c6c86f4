#include <stb_image.h>

#include <memory>

#include "builders/texture/decode.h"
#include "builders/texture/depth.h"

namespace databuild::texture {
namespace {

bool StartsPackedRow(ByteView data) {
  return data.size() >= 4 && data.starts_with("\2\2") && (data[2] & 0x80) == 0;
}

// A packed row is a marker, then each of the four channels as runs and literal spans.
Status SkipPackedRow(ByteView& data, uint32_t width) {
  if (data.size() < 4) return CutOff("HDR");
  if (!StartsPackedRow(data)) return Corrupt("HDR", "a row lacks its marker");
  size_t at = 4;
  for (int channel = 0; channel < 4; ++channel) {
    for (uint32_t left = width; left > 0;) {
      if (at >= data.size()) return CutOff("HDR");
      const uint32_t code = LoadRaw<uint8_t>(data, at);
      const uint32_t count = code > 128 ? code - 128 : code;
      if (count > left) return Corrupt("HDR", "a run is longer than its row");
      at += 1 + (code > 128 ? 1 : count);
      left -= count;
    }
  }
  if (at > data.size()) return CutOff("HDR");
  data.remove_prefix(at);
  return {};
}

// stb_image never returns from a packed row that is cut off.
Status CheckRows(ByteView bytes, ImageSize size) {
  const size_t size_line = bytes.find("\n\n") + 2;
  ByteView data = bytes.substr(bytes.find('\n', size_line) + 1);
  if (size.width < 8 || !StartsPackedRow(data)) {
    if (data.size() < size.pixels() * 4) return CutOff("HDR");
    return {};
  }
  for (uint32_t y = 0; y < size.height; ++y) DB_TRY(SkipPackedRow(data, size.width));
  return {};
}

}  // namespace

Result<Image> DecodeHdr(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings) {
  DB_TRY(CheckRows(bytes, size));
  int width = 0;
  int height = 0;
  const std::unique_ptr<float, void (*)(void*)> rgb(
      stbi_loadf_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                             static_cast<int>(bytes.size()), &width, &height, nullptr, 3),
      stbi_image_free);
  if (rgb == nullptr || size != ImageSize{uint32_t(width), uint32_t(height)}) {
    return Corrupt("HDR", "it is not valid 32-bit_rle_rgbe");
  }
  Image image = Image::Blank(size, true);
  HalfRange range;
  for (uint64_t pixel = 0; pixel < size.pixels(); ++pixel) {
    for (size_t c = 0; c < 4; ++c) {
      const float light = c < 3 ? rgb.get()[pixel * 3 + c] : 1;
      StoreRaw(image.pixels, (pixel * 4 + c) * 2, range.Fit(light));
    }
  }
  range.WarnIfClamped(warnings);
  return image;
}

}  // namespace databuild::texture
