#include "builders/texture/texels.h"

#include <cmath>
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
  float ToUnit(uint8_t code) const { return unit_[code]; }
  /// `light` is from 0 to 1, and `step` is that many of kSteps.
  uint32_t ToCode(float light, int32_t step) const {
    const uint32_t guess = guesses_[step];
    return guess + (light >= rounds_up_at_[guess] ? 1 : 0);
  }

  // Finer than the closest two codes, so a guess is at most one too low.
  static constexpr size_t kSteps = 4096;

 private:
  SrgbCurve() {
    for (size_t code = 0; code < 256; ++code) {
      light_[code] = Decode(static_cast<double>(code) / 255);
      unit_[code] = static_cast<float>(code) / 255;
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
  std::array<float, 256> unit_{};
  std::array<float, 256> rounds_up_at_{};
  std::array<uint8_t, kSteps + 1> guesses_{};
};

using WholeTexel = int32_t __attribute__((vector_size(16)));

Texel WithinUnit(Texel texel) {
  texel = texel > 0 ? texel : Texel{};
  return texel < 1 ? texel : Texel{} + 1;
}

WholeTexel ToWhole(Texel texel, float full) {
  return __builtin_convertvector(WithinUnit(texel) * full + 0.5F, WholeTexel);
}

Texel LoadDeep(const uint8_t* bytes) {
  std::array<uint16_t, 4> pixel{};
  std::memcpy(pixel.data(), bytes, sizeof pixel);
  return __builtin_convertvector(WholeTexel{pixel[0], pixel[1], pixel[2], pixel[3]}, Texel) / 65535;
}

Texel LoadHalves(const uint8_t* bytes) {
  std::array<uint16_t, 4> halves{};
  std::memcpy(halves.data(), bytes, sizeof halves);
  return Texel{FromHalf(halves[0]), FromHalf(halves[1]), FromHalf(halves[2]), FromHalf(halves[3])};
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

// Each kind of pixel gets a loop of its own, with no choice left inside it.
template <typename Load>
void LoadEach(const uint8_t* pixel, size_t pixel_bytes, Content content, std::span<Texel> row,
              const Load& load) {
  for (Texel& texel : row) {
    texel = load(pixel);
    pixel += pixel_bytes;
  }
  if (!content.alpha_is_coverage) return;
  for (Texel& texel : row) {
    const Texel weight = __builtin_shufflevector(texel, texel, 3, 3, 3, 3);
    texel = __builtin_shufflevector(texel, Texel{} + 1, 0, 1, 2, 7) *
            ((weight > 0 ? weight : Texel{}) + kLeastWeight);
  }
}

template <typename Pack>
void StoreEach(std::span<const Texel> row, Content content, uint8_t* pixel, const Pack& pack) {
  for (Texel texel : row) {
    if (content.alpha_is_coverage) texel /= __builtin_shufflevector(texel, Texel{} + 1, 3, 3, 3, 7);
    if (content.color == Content::Color::kNormals) Renormalize(texel);
    const auto packed = pack(texel);
    std::memcpy(pixel, &packed, sizeof packed);
    pixel += sizeof packed;
  }
}

}  // namespace

// Only bytes are ever sRGB.
void LoadRow(const Image& image, uint32_t y, Content content, std::span<Texel> row, uint32_t x) {
  const SrgbCurve& curve = SrgbCurve::Get();
  const auto with = [&](const auto& load) {
    LoadEach(image.Row(y) + x * image.pixel_bytes(), image.pixel_bytes(), content, row, load);
  };
  if (image.hdr) return with(LoadHalves);
  if (image.deep) return with(LoadDeep);
  if (content.color == Content::Color::kSrgb) {
    return with([&](const uint8_t* pixel) {
      return Texel{curve.ToLight(pixel[0]), curve.ToLight(pixel[1]), curve.ToLight(pixel[2]),
                   curve.ToUnit(pixel[3])};
    });
  }
  with([&](const uint8_t* pixel) {
    return Texel{curve.ToUnit(pixel[0]), curve.ToUnit(pixel[1]), curve.ToUnit(pixel[2]),
                 curve.ToUnit(pixel[3])};
  });
}

void StoreRow(std::span<const Texel> row, Content content, Image& image, uint32_t y) {
  const SrgbCurve& curve = SrgbCurve::Get();
  const auto with = [&](const auto& pack) { StoreEach(row, content, image.Row(y), pack); };
  if (image.hdr) {
    return with([](Texel texel) {
      return std::array{ToHalf(texel[0]), ToHalf(texel[1]), ToHalf(texel[2]), ToHalf(texel[3])};
    });
  }
  if (image.deep) {
    using Deep = uint16_t __attribute__((vector_size(8)));
    return with([](Texel texel) { return __builtin_convertvector(ToWhole(texel, 65535), Deep); });
  }
  if (content.color == Content::Color::kSrgb) {
    return with([&](Texel texel) {
      const Texel light = WithinUnit(texel);
      const auto steps = __builtin_convertvector(light * float{SrgbCurve::kSteps}, WholeTexel);
      return curve.ToCode(light[0], steps[0]) | curve.ToCode(light[1], steps[1]) << 8 |
             curve.ToCode(light[2], steps[2]) << 16 |
             static_cast<uint32_t>(ToWhole(texel, 255)[3]) << 24;
    });
  }
  with([](Texel texel) {
    const WholeTexel whole = ToWhole(texel, 255);
    return whole[0] | whole[1] << 8 | whole[2] << 16 | static_cast<uint32_t>(whole[3]) << 24;
  });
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
