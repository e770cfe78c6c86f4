#include "builders/texture/web.h"

#include <fmt/core.h>
#include <stb_image_write.h>
#include <webp/decode.h>
#include <webp/encode.h>

#include <memory>

namespace databuild::texture {
namespace {

constexpr int kFirstLossyQuality = 90;
constexpr int kLastLossyQuality = 50;
constexpr int kLossyQualityStep = 10;
// A mean squared error of 38 dB, over the colour channels.
constexpr double kMostUnseenError = 10.3;

Result<Bytes> RunWebp(const Image& image, WebPConfig config) {
  WebPPicture picture;
  WebPPictureInit(&picture);
  const std::unique_ptr<WebPPicture, void (*)(WebPPicture*)> owner(&picture, WebPPictureFree);
  Bytes out;
  picture.use_argb = 1;
  picture.width = static_cast<int>(image.size.width);
  picture.height = static_cast<int>(image.size.height);
  picture.custom_ptr = &out;
  picture.writer = [](const uint8_t* data, size_t size, const WebPPicture* from) {
    static_cast<Bytes*>(from->custom_ptr)->append(reinterpret_cast<const char*>(data), size);
    return 1;
  };
  config.exact = 1;
  if (WebPPictureImportRGBA(&picture, image.Row(0), static_cast<int>(image.row_bytes())) != 0 &&
      WebPEncode(&config, &picture) != 0)
    return out;
  return Error(codes::kTextureCodec,
               fmt::format("libwebp failed with error {}", static_cast<int>(picture.error_code)),
               "scale the image down with texture.max_size");
}

Result<Bytes> Lossy(const Image& image, int level, Quality quality) {
  WebPConfig config;
  WebPConfigInit(&config);
  config.quality = static_cast<float>(level);
  config.method = quality == Quality::kFast ? 2 : quality == Quality::kMedium ? 4 : 6;
  config.use_sharp_yuv = quality == Quality::kFast ? 0 : 1;
  return RunWebp(image, config);
}

Result<Bytes> LosslessAt(const Image& image, int effort) {
  WebPConfig config;
  WebPConfigInit(&config);
  WebPConfigLosslessPreset(&config, effort);
  return RunWebp(image, config);
}

// The greatest effort takes many times as long, so it is for what would otherwise not shrink.
Result<Bytes> Lossless(const Image& image, Quality quality, uint64_t source_bytes) {
  constexpr int kGreatestEffort = 9;
  constexpr uint64_t kMostPixelsAtGreatest = 1024 * 1024;
  DB_ASSIGN(Bytes first, LosslessAt(image, quality == Quality::kFast     ? 1
                                           : quality == Quality::kMedium ? 4
                                                                         : 7));
  if (first.size() < source_bytes || quality == Quality::kFast ||
      image.size.pixels() > kMostPixelsAtGreatest)
    return first;
  DB_ASSIGN(Bytes second, LosslessAt(image, kGreatestEffort));
  return std::move(second.size() < first.size() ? second : first);
}

bool LooksTheSame(const Image& image, ByteView webp) {
  Image decoded = Image::Blank(image.size);
  if (WebPDecodeRGBAInto(reinterpret_cast<const uint8_t*>(webp.data()), webp.size(), decoded.Row(0),
                         decoded.pixels.size(), static_cast<int>(decoded.row_bytes())) == nullptr)
    return false;
  uint64_t squares = 0;
  for (size_t at = 0; at < image.pixels.size(); ++at) {
    const int difference = image.Row(0)[at] - decoded.Row(0)[at];
    squares += static_cast<uint64_t>(difference * difference);
  }
  return static_cast<double>(squares) <=
         kMostUnseenError * 3 * static_cast<double>(image.size.pixels());
}

}  // namespace

Result<Bytes> EncodeWebp(const Image& image, Loss loss, Quality quality, uint64_t source_bytes) {
  if (loss == Loss::kNone) return Lossless(image, quality, source_bytes);
  for (int level = kFirstLossyQuality;; level -= kLossyQualityStep) {
    DB_ASSIGN(Bytes lossy, Lossy(image, level, quality));
    if (loss == Loss::kUnseen) {
      if (lossy.size() * 2 <= source_bytes && LooksTheSame(image, lossy)) return lossy;
      return Lossless(image, quality, source_bytes);
    }
    if (lossy.size() < source_bytes || level == kLastLossyQuality) return lossy;
  }
}

Bytes EncodeRadiance(const Image& image) {
  std::vector<float> light(image.size.pixels() * 4);
  for (size_t i = 0; i < light.size(); ++i)
    light[i] = FromHalf(LoadRaw<uint16_t>(image.pixels, i * sizeof(uint16_t)));
  Bytes out;
  const auto append = [](void* to, void* data, int size) {
    static_cast<Bytes*>(to)->append(static_cast<const char*>(data), static_cast<size_t>(size));
  };
  stbi_write_hdr_to_func(append, &out, static_cast<int>(image.size.width),
                         static_cast<int>(image.size.height), 4, light.data());
  return out;
}

std::string WebpLibraryVersion() { return fmt::format("{:x}", WebPGetEncoderVersion()); }

}  // namespace databuild::texture
