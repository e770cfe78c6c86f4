#include "databuild/serve/page/previews/shown_level.h"

#include "builders/texture/depth.h"
#include "builders/texture/mips.h"
#include "builders/texture/normals.h"

namespace databuild::serve {
namespace {

texture::Content::Color ColorOfLook(const TextureLook& look) {
  return look.srgb ? texture::Content::Color::kSrgb : texture::Content::Color::kLinear;
}

texture::Image Exposed(const texture::Image& image, const TextureLook& look, bool premultiplied) {
  texture::Image exposed = texture::Image::Blank(image.size);
  std::vector<texture::Texel> row(image.size.width);
  for (uint32_t y = 0; y < image.size.height; ++y) {
    texture::LoadRow(image, y, {ColorOfLook(look), false}, row);
    for (texture::Texel& texel : row) texel *= texture::Texel{look.gain, look.gain, look.gain, 1};
    // Storing divides by an alpha that is coverage.
    texture::StoreRow(row, {ColorOfLook(look), premultiplied}, exposed, y);
  }
  return exposed;
}

}  // namespace

Result<texture::Image> ShownLevel::Read(size_t image, texture::Area area) const {
  DB_ASSIGN(texture::Image pixels, texture::DecodeArea(container, level, image, area));
  texture::NarrowToBytes(pixels);
  if (look.normal_map && texture::LacksZ(container.format)) texture::RestoreZ(pixels);
  if (!pixels.hdr && look.gain == 1 && !container.premultiplied) return pixels;
  return Exposed(pixels, look, container.premultiplied);
}

// In bands, as the whole of it may take a gigabyte.
Result<texture::Image> ShownLevel::ReadWithin(size_t image, uint32_t side) const {
  constexpr uint32_t kRowsOfBand = 256;
  const ImageSize from = size();
  const ImageSize to = texture::FitWithin(from, side);
  const uint32_t step = std::max(kRowsOfBand * to.height / from.height, 1U);
  texture::Image scaled{to};
  for (uint32_t y = 0; y < to.height; y += step) {
    const uint32_t rows = std::min(step, to.height - y);
    const uint32_t top = y * from.height / to.height;
    const uint32_t bottom = (y + rows) * from.height / to.height;
    DB_ASSIGN(texture::Image band, Read(image, {0, top, {from.width, bottom - top}}));
    scaled.pixels += texture::MakeLevels(std::move(band), {to.width, rows},
                                         {ColorOfLook(look), false}, false, 1)[0]
                         .pixels;
  }
  return scaled;
}

}  // namespace databuild::serve
