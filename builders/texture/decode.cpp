#include "builders/texture/decode.h"

#include <fmt/core.h>
#include <stb_image.h>

#include <limits>
#include <memory>

#include "builders/texture/orientation.h"

namespace databuild::texture {
namespace {

Status CheckLimits(ByteView bytes, ImageKind kind, ImageSize size) {
  const auto refuse = [&](const std::string& limit) {
    return Error(codes::kTextureTooLarge,
                 fmt::format("the image is {}x{}; the limit is {}", size.width, size.height, limit),
                 "scale it down or split it, or give it type = \"Raw\" in a rule");
  };
  if (std::max(size.width, size.height) > kMaxImageSide) {
    return refuse(fmt::format("{} pixels a side", kMaxImageSide));
  }
  if (kind == ImageKind::kHdr && size.pixels() > kMaxHdrPixels) {
    return refuse(fmt::format("{} pixels for HDR", kMaxHdrPixels));
  }
  if (bytes.size() > size_t{std::numeric_limits<int>::max()}) return refuse("a file of 2 GiB");
  return {};
}

}  // namespace

Diagnostic CutOff(std::string_view kind) {
  return Error(codes::kTextureCutOff, fmt::format("the {} file ends before its image does", kind),
               "copy or export the file again");
}

Diagnostic Corrupt(std::string_view kind, std::string_view detail) {
  return Error(codes::kTextureCorrupt,
               fmt::format("the {} file cannot be decoded: {}", kind, detail),
               "export the image again from an editor");
}

Result<Image> DecodeWithStb(ByteView bytes, ImageSize size, std::string_view kind) {
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                            static_cast<int>(bytes.size()), &width, &height, nullptr, 4),
      stbi_image_free);
  if (pixels == nullptr || size != ImageSize{uint32_t(width), uint32_t(height)}) {
    return Corrupt(kind, "its pixel format is invalid or not supported");
  }
  return Image{size, false, Bytes(reinterpret_cast<const char*>(pixels.get()), size.pixels() * 4)};
}

bool AlphaVaries(const Image& image) {
  for (size_t at = 3; at < image.pixels.size(); at += 4) {
    if (image.pixels[at] != image.pixels[3]) return true;
  }
  return false;
}

void MakeOpaque(Image& image, std::string_view kind, std::vector<Diagnostic>& warnings) {
  if (AlphaVaries(image)) {
    warnings.push_back(Warning(
        codes::kTextureAlphaDropped,
        fmt::format("the {} file says that it has no alpha, so its fourth channel is ignored",
                    kind),
        "export it as a PNG if that channel is alpha, or else with 24 bits"));
  }
  for (size_t at = 3; at < image.pixels.size(); at += 4) image.pixels[at] = '\xFF';
}

Result<Image> DecodeImage(ByteView bytes, std::vector<Diagnostic>& warnings) {
  if (bytes.empty()) {
    return Error(codes::kTextureEmpty, "the file is empty", "export the image again, or delete it");
  }
  const ImageKind kind = SniffImage(bytes);
  if (kind == ImageKind::kUnknown) {
    return Error(codes::kTextureUnknownFormat, "the file is not a PNG, JPEG, TGA, BMP or HDR image",
                 "export it as one of these, or give it type = \"Raw\" in a rule");
  }
  const std::optional<ImageSize> size = PeekImageSize(bytes);
  if (!size) return Corrupt("image", "its header is cut off, damaged or not supported");
  DB_TRY(CheckLimits(bytes, kind, *size));
  switch (kind) {
    case ImageKind::kPng: {
      DB_ASSIGN(Image image, DecodePng(bytes, *size));
      return Upright(std::move(image), PngOrientation(bytes));
    }
    case ImageKind::kJpeg:
      return DecodeJpeg(bytes, *size);
    case ImageKind::kBmp:
      return DecodeBmp(bytes, *size, warnings);
    case ImageKind::kHdr:
      return DecodeHdr(bytes, *size, warnings);
    default:
      return DecodeTga(bytes, *size, warnings);
  }
}

}  // namespace databuild::texture
