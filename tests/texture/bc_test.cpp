#include <fmt/core.h>
#include <squish.h>

#include <random>

#include "builders/texture/codecs.h"
#include "builders/texture/tune.h"
#include "tests/texture/fixture.h"

namespace databuild::testing {
namespace {

using namespace texture;

class Bc : public TextureTest {
 protected:
  static constexpr std::array kEncodings = {Encoding::kBc1, Encoding::kBc3, Encoding::kBc4,
                                            Encoding::kBc5};
  static constexpr std::array kEfforts = {Quality::kFast, Quality::kMedium, Quality::kThorough};

  /// Seeded blocks of several kinds of art, each kind as an image one block wide.
  static std::map<std::string, Bytes> Kinds() {
    std::mt19937 random(5);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    std::map<std::string, Bytes> kinds;
    for (int block = 0; block < 509; ++block) {
      std::array<std::array<int, 4>, 3> colors{};
      for (auto& color : colors) color = {below(256), below(256), below(256), below(256)};
      for (int i = 0; i < 16; ++i) {
        const int pick = below(6);
        const int grain = below(24);
        for (int c = 0; c < 4; ++c) {
          const int base = colors[0][c];
          const int slope = (colors[1][c] - 128) * (i % 4) + (colors[2][c] - 128) * (i / 4);
          const std::map<std::string, int> values = {
              {"flat", base},
              {"greys", block / 2},
              {"gentle", base + slope / 100},
              {"steep", base + slope / 8},
              {"two colours", colors[pick % 2][c]},
              {"three colours", colors[pick % 3][c]},
              {"grey edges", colors[pick % 2][0] + grain / 6},
              {"grain", base + grain + below(6)},
              {"cut-outs", pick == 0   ? 0
                           : pick == 1 ? 255
                                       : base + grain}};
          for (const auto& [name, value] : values)
            kinds[name] += static_cast<char>(std::clamp(value, 0, 255));
        }
      }
    }
    return kinds;
  }

  static Bytes Compress(ByteView pixels, Encoding encoding, Quality quality,
                        Instructions instructions = BestInstructions()) {
    const Strip strip{Bytes(pixels), std::vector<ImageSize>(pixels.size() / 64, kBcBlock)};
    Bytes out(strip.visible.size() * FormatOf(encoding).block_bytes(), '\0');
    CompressBc(strip, encoding, quality, instructions, out.data());
    return out;
  }

  static Bytes Opaque(Bytes pixels) {
    for (size_t at = 3; at < pixels.size(); at += 4) pixels[at] = '\xFF';
    return pixels;
  }

  static Bytes Squish(ByteView pixels, int flags) {
    const auto height = static_cast<int>(pixels.size() / 16);
    Bytes out(squish::GetStorageRequirements(4, height, flags), '\0');
    squish::CompressImage(reinterpret_cast<const uint8_t*>(pixels.data()), 4, height, out.data(),
                          flags);
    return out;
  }

  static std::vector<uint8_t> Unsquish(ByteView blocks, int flags) {
    const size_t count = blocks.size() / (flags == squish::kDxt1 ? 8 : 16);
    std::vector<uint8_t> pixels(count * 64);
    squish::DecompressImage(pixels.data(), 4, static_cast<int>(count * 4), blocks.data(), flags);
    return pixels;
  }

  /// The sums of squares for colour and for alpha.
  static std::array<double, 2> Errors(ByteView blocks, int flags, ByteView pixels) {
    const std::vector<uint8_t> decoded = Unsquish(blocks, flags);
    std::array<double, 2> errors{};
    for (size_t at = 0; at < decoded.size(); ++at)
      errors[at % 4 / 3] += std::pow(decoded[at] - LoadRaw<uint8_t>(pixels, at), 2);
    return errors;
  }
};

// libsquish decodes BC1's black as transparent, so using it would be an error in alpha.
TEST_F(Bc, NoKindOfArtIsWorseThanWithClusterFit) {
  constexpr double kTwentiethOfADecibel = 1.0116;
  for (const auto& [name, clear] : Kinds()) {
    for (const int flags : {squish::kDxt1, squish::kDxt5}) {
      const Encoding encoding = flags == squish::kDxt1 ? Encoding::kBc1 : Encoding::kBc3;
      const Bytes pixels = flags == squish::kDxt1 ? Opaque(clear) : clear;
      const auto theirs = Errors(Squish(pixels, flags), flags, pixels);
      const auto ours = [&](Quality quality) {
        return Errors(Compress(pixels, encoding, quality), flags, pixels);
      };
      for (size_t part = 0; part < 2; ++part) {
        SCOPED_TRACE(fmt::format("{}, flags {}, part {}", name, flags, part));
        EXPECT_LE(ours(Quality::kMedium)[part], theirs[part] * kTwentiethOfADecibel);
        EXPECT_LE(ours(Quality::kThorough)[part], ours(Quality::kMedium)[part]);
        EXPECT_LE(ours(Quality::kFast)[part], theirs[part] * 2);
      }
    }
  }
}

TEST_F(Bc, ClearAndOpaquePixelsStaySo) {
  const Bytes pixels = Kinds().at("cut-outs") + Kinds().at("steep");
  const Image image{{4, static_cast<uint32_t>(pixels.size() / 16)}, false, pixels};
  for (const Quality quality : kEfforts) {
    for (const double decibels : {0, 6}) {
      Bytes blocks = Compress(pixels, Encoding::kBc3, quality);
      TuneForZstd(image, Encoding::kBc3, decibels, 1, BestInstructions(), blocks.data());
      const std::vector<uint8_t> decoded = Unsquish(blocks, squish::kDxt5);
      for (size_t at = 3; at < pixels.size(); at += 4) {
        const auto alpha = LoadRaw<uint8_t>(pixels, at);
        ASSERT_TRUE(decoded[at] == alpha || (alpha != 0 && alpha != 255)) << at;
      }
    }
  }
}

TEST_F(Bc, NeitherInstructionsNorNeighboursChangeABlock) {
  Bytes pixels;
  for (const auto& [name, kind] : Kinds()) pixels += kind;
  for (const Encoding encoding : kEncodings) {
    for (const Quality quality : kEfforts) {
      Bytes alone;
      for (size_t at = 0; at < pixels.size(); at += 64)
        alone += Compress(ByteView(pixels).substr(at, 64), encoding, quality);
      EXPECT_TRUE(Compress(pixels, encoding, quality) == alone);
      EXPECT_TRUE(Compress(pixels, encoding, quality, Instructions::kPlain) == alone);
    }
  }
}

TEST_F(Bc, NeitherInstructionsNorThreadsChangeTuning) {
  const std::vector<uint8_t> pattern = Pattern(4, 4 * 16500, true);
  const Image image{{4, 4 * 16500}, false, Bytes(pattern.begin(), pattern.end())};
  const Bytes untuned = Compress(image.pixels, Encoding::kBc3, Quality::kFast);
  Bytes plain = untuned;
  Bytes best = untuned;
  TuneForZstd(image, Encoding::kBc3, 1, 1, Instructions::kPlain, plain.data());
  TuneForZstd(image, Encoding::kBc3, 1, 3, BestInstructions(), best.data());
  EXPECT_TRUE(plain == best);
  EXPECT_FALSE(plain == untuned);
}

TEST_F(Bc, TuningShrinksWithinItsLossAtEveryLevel) {
  for (const int number : {1, 3, 4, 5}) {
    const Bytes source = Tga(200, 120, Pattern(200, 120, number == 3));
    Values values = {{"format", fmt::format("bc{}", number)}, {"color_space", "linear"}};
    box_.Write("exact", Build(source, "rgba", values).bytes);
    box_.Write("plain", Build(source, "bc", values).bytes);
    values.emplace("rdo", 1.0);
    box_.Write("tuned", Build(source, "bc", values).bytes);
    Python(fmt::format(R"(
for index in range(8):
    plain, tuned = (psnr(decode_bc(*level(name, index), {0}), rgba('exact', index))
                    for name in ('plain', 'tuned'))
    assert tuned >= plain - 1, ({0}, index, plain, tuned)
plain, tuned = (len(subprocess.check_output(['zstd', '-6c', name])) for name in ('plain', 'tuned'))
assert tuned < plain * (0.8 if {0} < 4 else 0.97), ({0}, plain, tuned))",
                       number));
  }
}

TEST_F(Bc, TuningKeepsANearlyExactImageSo) {
  for (int faults = 0; faults < 8; ++faults) {
    Image image{{4, 400}, false, Bytes(size_t{4} * 400 * 4, '\x40')};
    Bytes blocks = Compress(image.pixels, Encoding::kBc3, Quality::kMedium);
    for (int i = 0; i < faults; ++i) ++image.pixels[i * 640 + 3];
    TuneForZstd(image, Encoding::kBc3, 1, 1, BestInstructions(), blocks.data());
    EXPECT_LE(Errors(blocks, squish::kDxt5, image.pixels)[1], faults * 1.26) << faults;
  }
}

TEST_F(Bc, TuningLeavesOtherFormats) {
  const Bytes source = Tga(36, 20, Pattern(36, 20, true));
  for (const char* family : {"bc", "astc", "rgba"}) {
    EXPECT_EQ(Build(source, family, {{"format", "bc7"}, {"rdo", 3.0}}).bytes,
              Build(source, family, {{"format", "bc7"}}).bytes);
  }
}

}  // namespace
}  // namespace databuild::testing
