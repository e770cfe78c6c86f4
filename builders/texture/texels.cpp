#include "builders/texture/texels.h"

#include <cmath>
#include <limits>
#include <vector>

namespace databuild::texture {
namespace {

// Added to alpha, so that an area with none keeps its colour instead of turning black and
// darkening the edges that are sampled beside it.
constexpr float kLeastWeight = 1e-9F;

class SrgbCurve {
 public:
  static const SrgbCurve& Get() {
    static const SrgbCurve curve;
    return curve;
  }
  float ToLight(uint8_t code) const { return light_[code]; }
  uint8_t ToCode(float light) const {
    const uint8_t guess = guesses_[static_cast<size_t>(std::clamp(light, 0.0F, 1.0F) * kSteps)];
    return guess + (light >= rounds_up_at_[guess] ? 1 : 0);
  }

 private:
  // Finer than the closest two codes, so a guess is at most one too low.
  static constexpr size_t kSteps = 4096;

  SrgbCurve() {
    for (size_t code = 0; code < 256; ++code) {
      light_[code] = Decode(static_cast<double>(code) / 255);
      rounds_up_at_[code] = code < 255 ? Decode((static_cast<double>(code) + 0.5) / 255) : INFINITY;
    }
    uint8_t code = 0;
    for (size_t step = 0; step <= kSteps; ++step) {
      if (static_cast<float>(step) / kSteps >= rounds_up_at_[code]) ++code;
      guesses_[step] = code;
    }
  }
  static float Decode(double value) {
    return static_cast<float>(value <= 0.04045 ? value / 12.92
                                               : std::pow((value + 0.055) / 1.055, 2.4));
  }

  std::array<float, 256> light_{};
  std::array<float, 256> rounds_up_at_{};
  std::array<uint8_t, kSteps + 1> guesses_{};
};

template <typename Channel>
constexpr float kFull = std::numeric_limits<Channel>::max();

template <typename Channel>
Channel ToChannel(float unit) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround is a slow call.
  return static_cast<Channel>(std::clamp(unit, 0.0F, 1.0F) * kFull<Channel> + 0.5F);
}

// Only bytes are ever sRGB.
template <typename Channel>
Texel Load(const uint8_t* bytes, Content content, const SrgbCurve& curve) {
  std::array<Channel, 4> pixel{};
  std::memcpy(pixel.data(), bytes, sizeof pixel);
  Texel texel{};
  for (int c = 0; c < 4; ++c) texel[c] = static_cast<float>(pixel[c]) / kFull<Channel>;
  if (content.color == Content::Color::kSrgb) {
    for (int c = 0; c < 3; ++c) texel[c] = curve.ToLight(pixel[c]);
  }
  return texel;
}

Texel LoadHalves(const uint8_t* bytes) {
  std::array<uint16_t, 4> halves{};
  std::memcpy(halves.data(), bytes, sizeof halves);
  return {FromHalf(halves[0]), FromHalf(halves[1]), FromHalf(halves[2]), FromHalf(halves[3])};
}

void Renormalize(Texel& texel) {
  std::array<float, 3> normal = {texel[0] * 2 - 1, texel[1] * 2 - 1, texel[2] * 2 - 1};
  float length = std::sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
  // Opposite normals cancel, leaving only rounding error to point the way.
  if (length < 2.0F / 255) {
    normal = {0, 0, 1};
    length = 1;
  }
  for (int c = 0; c < 3; ++c) texel[c] = normal[c] / length * 0.5F + 0.5F;
}

template <typename Channel>
void Store(Texel texel, Content content, const SrgbCurve& curve, uint8_t* bytes) {
  if (content.color == Content::Color::kNormals) Renormalize(texel);
  std::array<Channel, 4> pixel{};
  for (int c = 0; c < 4; ++c) {
    pixel[c] = c < 3 && content.color == Content::Color::kSrgb ? curve.ToCode(texel[c])
                                                               : ToChannel<Channel>(texel[c]);
  }
  std::memcpy(bytes, pixel.data(), sizeof pixel);
}

}  // namespace

void LoadRow(const Image& image, uint32_t y, Content content, std::span<Texel> row, uint32_t x) {
  const SrgbCurve& curve = SrgbCurve::Get();
  const uint8_t* pixel = image.Row(y) + x * image.pixel_bytes();
  for (Texel& texel : row) {
    texel = image.hdr    ? LoadHalves(pixel)
            : image.deep ? Load<uint16_t>(pixel, content, curve)
                         : Load<uint8_t>(pixel, content, curve);
    if (content.alpha_is_coverage) {
      texel[3] = std::max(texel[3], 0.0F) + kLeastWeight;
      for (int c = 0; c < 3; ++c) texel[c] *= texel[3];
    }
    pixel += image.pixel_bytes();
  }
}

void StoreRow(std::span<const Texel> row, Content content, Image& image, uint32_t y) {
  const SrgbCurve& curve = SrgbCurve::Get();
  uint8_t* pixel = image.Row(y);
  for (Texel texel : row) {
    if (content.alpha_is_coverage) {
      for (int c = 0; c < 3; ++c) texel[c] /= texel[3];
    }
    if (image.hdr) {
      const std::array halves = {ToHalf(texel[0]), ToHalf(texel[1]), ToHalf(texel[2]),
                                 ToHalf(texel[3])};
      std::memcpy(pixel, halves.data(), sizeof halves);
    } else if (image.deep) {
      Store<uint16_t>(texel, content, curve, pixel);
    } else {
      Store<uint8_t>(texel, content, curve, pixel);
    }
    pixel += image.pixel_bytes();
  }
}

Image ClipToBytes(const Image& image, bool srgb) {
  const Content content{srgb ? Content::Color::kSrgb : Content::Color::kLinear, false};
  Image clipped = Image::Blank(image.size);
  std::vector<Texel> row(image.size.width);
  for (uint32_t y = 0; y < image.size.height; ++y) {
    LoadRow(image, y, content, row);
    StoreRow(row, content, clipped, y);
  }
  return clipped;
}

}  // namespace databuild::texture
