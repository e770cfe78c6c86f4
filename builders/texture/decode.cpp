#include "builders/texture/decode.h"

#include <fmt/core.h>
#include <stb_image.h>

#include <limits>
#include <memory>

#include "builders/texture/color_profile.h"
#include "builders/texture/containers/container.h"
#include "builders/texture/exr.h"
#include "core/text.h"

namespace databuild::texture {
namespace {

Diagnostic TooLarge(ImageSize size, uint64_t count, const std::string& limit) {
  return Error(
      codes::kTextureTooLarge,
      fmt::format("{} {}x{}; the limit is {}",
                  count == 1 ? "the image is" : fmt::format("there are {} images of", count),
                  size.width, size.height, limit),
      "scale it down or split it, or give it type = \"Raw\" in a rule");
}

Result<Decoded> Untagged(Result<Image> image) {
  DB_TRY(image);
  return Decoded{*std::move(image)};
}

Result<Image> DecodeFirstImage(ByteView bytes, std::vector<Diagnostic>& warnings) {
  DB_ASSIGN(Container container, ReadContainer(bytes));
  DB_ASSIGN(Surfaces surfaces, DecodeContainer(std::move(container), false, warnings));
  return std::move(surfaces.chains[0][0]);
}

Result<Decoded> DecodeAsStored(ByteView bytes, Meaning meaning, std::vector<Diagnostic>& warnings) {
  DB_ASSIGN(const ImageSize size, CheckedSize(bytes));
  switch (SniffImage(bytes)) {
    case ImageKind::kPng:
      return DecodePng(bytes, size);
    case ImageKind::kJpeg:
      return DecodeJpeg(bytes, size);
    case ImageKind::kPsd:
      return DecodePsd(bytes, size, warnings);
    case ImageKind::kTiff:
      return DecodeTiff(bytes, size, warnings);
    case ImageKind::kWebp:
      return DecodeWebp(bytes, size);
    case ImageKind::kExr:
      return DecodeExr(bytes, size, meaning, warnings);
    case ImageKind::kBmp:
      return Untagged(DecodeBmp(bytes, size, warnings));
    case ImageKind::kHdr:
      return Untagged(DecodeHdr(bytes, size, warnings));
    case ImageKind::kDds:
    case ImageKind::kKtx2:
      return Untagged(DecodeFirstImage(bytes, warnings));
    default:
      return Untagged(DecodeTga(bytes, size, warnings));
  }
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

Status CheckLimits(ImageSize size, bool hdr, uint64_t count) {
  if (std::max(size.width, size.height) > kMaxImageSide)
    return TooLarge(size, 1, fmt::format("{} pixels a side", kMaxImageSide));
  if (count > kMaxLayers) return TooLarge(size, count, Counted(kMaxLayers, "image"));
  const uint64_t most = hdr ? kMaxPixels / 2 : kMaxPixels;
  if (size.pixels() * count <= most) return {};
  return TooLarge(size, count, fmt::format("{} pixels{}", most, hdr ? " for HDR" : ""));
}

Result<ImageSize> CheckedSize(ByteView bytes) {
  if (bytes.empty()) {
    return Error(codes::kTextureEmpty, "the file is empty", "export the image again, or delete it");
  }
  const ImageKind kind = SniffImage(bytes);
  if (kind == ImageKind::kUnknown) {
    return Error(
        codes::kTextureUnknownFormat,
        "the file is not a PNG, JPEG, TGA, BMP, PSD, TIFF, WebP, HDR, EXR, DDS or KTX2 image",
        "export it as one of these, or give it type = \"Raw\" in a rule");
  }
  const std::optional<ImageSize> size = PeekImageSize(bytes);
  if (!size) return Corrupt("image", "its header is cut off, damaged or not supported");
  DB_TRY(CheckLimits(*size, kind == ImageKind::kHdr || kind == ImageKind::kExr));
  if (bytes.size() > size_t{std::numeric_limits<int>::max()})
    return TooLarge(*size, 1, "a file of 2 GiB");
  return *size;
}

Result<Image> DecodeImage(ByteView bytes, std::vector<Diagnostic>& warnings, Meaning meaning) {
  DB_ASSIGN(Decoded decoded, DecodeAsStored(bytes, meaning, warnings));
  DB_TRY(ConvertColors(decoded, meaning, warnings));
  return Upright(std::move(decoded.image), decoded.orientation);
}

}  // namespace databuild::texture
