#include "builders/atlas/sprites.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "builders/texture/texture_builder.h"
#include "core/path.h"
#include "core/text.h"

namespace databuild {
namespace {

using texture::Image;

bool IsImageSuffix(const std::string& suffix) {
  static const std::vector<std::string> kSuffixes = MakeTextureBuilder()->info().suffixes;
  return std::ranges::count(kSuffixes, suffix) > 0 && !suffix.ends_with("json");
}

// A sprite that shows nothing keeps one pixel.
Image Trimmed(const Image& image, Sprite& sprite) {
  uint32_t right = 0;
  uint32_t bottom = 0;
  sprite.left = image.size.width;
  sprite.top = image.size.height;
  for (uint32_t y = 0; y < image.size.height; ++y) {
    for (uint32_t x = 0; x < image.size.width; ++x) {
      if (image.Row(y)[size_t{x} * 4 + 3] == 0) continue;
      sprite.left = std::min(sprite.left, x);
      sprite.top = std::min(sprite.top, y);
      right = std::max(right, x);
      bottom = y;
    }
  }
  sprite.left = std::min(sprite.left, right);
  sprite.top = std::min(sprite.top, bottom);
  Image kept = Image::Blank({right - sprite.left + 1, bottom - sprite.top + 1});
  for (uint32_t y = 0; y < kept.size.height; ++y)
    std::memcpy(kept.Row(y), image.Row(sprite.top + y) + size_t{sprite.left} * 4, kept.row_bytes());
  return kept;
}

Result<Image> ReadSprite(ByteView bytes, bool trims, uint32_t largest, Sprite& sprite,
                         std::vector<Diagnostic>& warnings) {
  DB_ASSIGN(Image image, texture::DecodeImage(bytes, warnings));
  if (image.hdr)
    return Error(codes::kAtlasInvalid, "an atlas cannot hold an HDR image", "narrow its `images`");
  texture::NarrowToBytes(image);
  sprite.source_size = image.size;
  if (trims) image = Trimmed(image, sprite);
  if (std::max(image.size.width, image.size.height) <= largest) return image;
  return Error(codes::kAtlasSize,
               fmt::format("the sprite is {}x{}, and its atlas takes {} a side at most",
                           image.size.width, image.size.height, largest),
               "raise the atlas's max_size, or narrow its `images`");
}

}  // namespace

Sprites ReadSprites(const Job& job, bool trims, const PageOptions& options,
                    std::vector<JobDiagnostic>& diagnostics) {
  std::map<std::string, uint32_t> files;
  std::set<uint32_t> seen;
  for (const InputLink& link : job.source().links) {
    if (link.file && IsImageSuffix(job.files[*link.file].suffix) && seen.insert(*link.file).second)
      files.emplace(Normalize(ResolveName("", link.name).value_or(link.name)), *link.file);
  }
  Sprites read;
  uint64_t pixels = 0;
  for (const auto& [name, file] : files) {
    std::vector<Diagnostic> found;
    Result<Image> picture = ReadSprite(job.files[file].bytes, trims, LargestSide(options),
                                       read.sprites.emplace_back(Sprite{name}), found);
    if (!picture.ok()) found.push_back(picture.error());
    for (Diagnostic& diagnostic : found) diagnostics.push_back({std::move(diagnostic), file});
    read.pictures.push_back(picture.ok() ? *std::move(picture) : Image());
    // Enough to overfill the pages, which says so.
    pixels += read.pictures.back().size.pixels();
    if (pixels > uint64_t{options.max_size} * options.max_size * kMostPages) break;
  }
  return read;
}

}  // namespace databuild
