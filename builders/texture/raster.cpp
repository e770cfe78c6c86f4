#include "builders/texture/raster.h"

#include "builders/texture/depth.h"
#include "builders/texture/texels.h"

namespace databuild::texture {
namespace {

float PlaneValue(const Raster& raster, size_t plane, size_t pixel) {
  const ByteView samples = raster.planes[plane];
  if (raster.sample_bytes == 4) return LoadRaw<float>(samples, pixel * 4);
  if (raster.sample_bytes == 2)
    return static_cast<float>(LoadRaw<uint16_t>(samples, pixel * 2)) / 65535;
  return static_cast<float>(LoadRaw<uint8_t>(samples, pixel)) / 255;
}

float WithoutMatte(float value, float alpha, Raster::Matte matte) {
  if (matte == Raster::Matte::kNone || !(alpha > 0 && alpha < 1)) return value;
  return (matte == Raster::Matte::kWhite ? value - (1 - alpha) : value) / alpha;
}

}  // namespace

void ApplyPalette(Raster& raster, ByteView palette) {
  const Bytes indices = raster.planes[0];
  raster.planes.insert(raster.planes.begin(), 2, indices);
  raster.colors = 3;
  for (size_t c = 0; c < 3; ++c) {
    for (char& sample : raster.planes[c]) sample = palette[c * 256 + static_cast<uint8_t>(sample)];
  }
}

Decoded Interleave(const Raster& raster, std::vector<Diagnostic>& warnings) {
  constexpr Content kNumbers{Content::Color::kLinear, false};
  const bool cmyk = raster.colors == 4;
  const bool hdr = raster.sample_bytes == 4;
  const bool has_alpha = raster.planes.size() > raster.colors;
  Decoded decoded{Image::Blank(raster.size, hdr, raster.sample_bytes == 2 && !cmyk)};
  Image inks = cmyk ? Image::Blank(raster.size) : Image();
  HalfRange range;
  std::vector<Texel> row(raster.size.width);
  std::vector<Texel> colors(raster.size.width);
  for (uint32_t y = 0; y < raster.size.height; ++y) {
    for (size_t x = 0; x < row.size(); ++x) {
      const size_t pixel = y * row.size() + x;
      const float alpha = has_alpha ? PlaneValue(raster, raster.colors, pixel) : 1;
      Texel& color = colors[x];
      for (size_t c = 0; c < raster.colors; ++c)
        color[c] = WithoutMatte(PlaneValue(raster, c, pixel), alpha, raster.matte);
      if (raster.colors == 1) color[1] = color[2] = color[0];
      row[x] = Texel{color[0], color[1], color[2], alpha};
      if (!hdr) continue;
      for (int c = 0; c < 4; ++c) row[x][c] = FromHalf(range.Fit(row[x][c]));
    }
    StoreRow(row, kNumbers, decoded.image, y);
    if (cmyk) StoreRow(colors, kNumbers, inks, y);
  }
  range.WarnIfClamped(warnings);
  decoded.inks = std::move(inks.pixels);
  return decoded;
}

}  // namespace databuild::texture
