#include <fmt/core.h>

#include <random>

#include "builders/texture/bc7/block.h"
#include "builders/texture/bc7/partitions.h"
#include "builders/texture/codecs.h"
#include "core/digest.h"
#include "tests/texture/fixture.h"

namespace databuild::testing {
namespace {

using namespace texture;

constexpr std::array kQualities = {"fast", "medium", "thorough"};

class Bc7 : public TextureTest {
 protected:
  CompileOutput BuildBc7(ByteView source, const char* quality = "medium") const {
    return Build(source, "bc", {{"format", "bc7"}, {"quality", quality}});
  }

  /// Pillow's decoding of seeded random blocks, in each mode by turns: an image one block wide.
  Bytes BlocksOfEveryMode(int count) const {
    std::mt19937 random(7);
    Bytes blocks;
    for (int i = 0; i < count * 4; ++i) {
      const auto bits = static_cast<uint32_t>(random());
      AppendRaw(blocks, i % 4 == 0 ? (bits << 1 | 1) << i / 4 % 8 : bits);
    }
    box_.Write("random", blocks);
    Python(fmt::format("decode_bc(Path('random').read_bytes(), (4, {}), 7).tofile('pixels')",
                       count * 4));
    return box_.Read("pixels");
  }

  static Bytes Compress(ByteView pixels, Quality quality, Instructions instructions) {
    const Strip strip{Bytes(pixels), std::vector<ImageSize>(pixels.size() / 64, {4, 4})};
    Bytes out(pixels.size() / 4, '\0');
    CompressBc7(strip, quality, instructions, out.data());
    return out;
  }
};

TEST_F(Bc7, BeatsBc1AndBc3AndImprovesWithQuality) {
  for (const int rival : {1, 3}) {
    const Bytes source = Tga(60, 44, Pattern(60, 44, rival == 3));
    box_.Write("in.tga", source);
    box_.Write("rival", Build(source, "bc", {{"quality", "thorough"}}).bytes);
    for (const char* quality : kQualities) box_.Write(quality, BuildBc7(source, quality).bytes);
    Python(fmt::format(R"(
rival = psnr(decode_bc(*level('rival'), {}), load('in.tga'))
fast, medium, thorough = (psnr(decode_bc(*level(name), 7)[..., :{}], load('in.tga'))
                          for name in ('fast', 'medium', 'thorough'))
assert rival + 2 < fast < medium < thorough, (rival, fast, medium, thorough))",
                       rival, rival == 3 ? 4 : 3));
  }
}

TEST_F(Bc7, BeatsBc1AndBc3OnRealImages) {
  SKIP_WITHOUT_SHARED();
  int images = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(SharedFolder() / "data")) {
    const bool is_game = file.path().string().find("pngsuite") == std::string::npos;
    if (!is_game || file.path().extension() != ".png") continue;
    const Bytes source = Slurp(file.path());
    const std::string name = std::to_string(images++);
    box_.Write(name + ".png", source);
    box_.Write(name + ".auto", Build(source, "bc", {{"mips", false}}).bytes);
    box_.Write(name + ".bc7", BuildBc7(source).bytes);
  }
  ASSERT_GT(images, 0);
  Python(R"(
gains = []
for path in Path().glob('*.png'):
    source = load(path)
    rival = psnr(decode_bc(*level(path.stem + '.auto'), 3 if source[..., 3].min() < 255 else 1), source)
    ours = psnr(decode_bc(*level(path.stem + '.bc7'), 7), source)
    assert ours > 35, (path, ours)
    gains.append(ours - rival)
assert np.median(gains) > 4, gains)");
}

TEST_F(Bc7, EveryLevelDecodesAtOddSizes) {
  for (const auto& [width, height] : {std::pair{4, 4}, {4, 12}, {20, 4}, {36, 20}}) {
    const Bytes source = Tga(width, height, Pattern(width, height, true));
    box_.Write(fmt::format("{}x{}.bc7", width, height), BuildBc7(source).bytes);
    box_.Write(fmt::format("{}x{}.rgba", width, height), Build(source, "rgba").bytes);
  }
  EXPECT_EQ(Python(R"(
scores = [psnr(decode_bc(*level(path, i), 7), rgba(path.with_suffix('.rgba'), i))
          for path in Path().glob('*.bc7') for i in range(max(level(path)[1]).bit_length())]
assert min(scores) > 28, scores
print(len(scores)))"),
            "18\n");
}

TEST_F(Bc7, FlatBlocksAreExact) {
  std::vector<uint8_t> pixels;
  for (int i = 0; i < 256 * 16; ++i) {
    const int value = i / 16;
    pixels.insert(pixels.end(),
                  {uint8_t(value), uint8_t(~value), uint8_t(value * 7), uint8_t(value * 3)});
  }
  box_.Write("in.tga", Tga(4, 1024, pixels));
  box_.Write("out", BuildBc7(box_.Read("in.tga"), "fast").bytes);
  Python("assert (decode_bc(*level('out'), 7) == load('in.tga')).all()");
}

TEST_F(Bc7, OpaqueAndClearBlocksStaySo) {
  std::vector<uint8_t> pixels = Pattern(64, 64, false);
  for (size_t at = pixels.size() / 2 + 3; at < pixels.size(); at += 4) pixels[at] = 0;
  box_.Write("in.tga", Tga(64, 64, pixels));
  for (const char* quality : kQualities) {
    box_.Write("out", BuildBc7(box_.Read("in.tga"), quality).bytes);
    Python("assert (decode_bc(*level('out'), 7) == load('in.tga'))[..., 3].all()");
  }
}

TEST_F(Bc7, FindsEveryModeAgain) {
  box_.Write("out", Compress(BlocksOfEveryMode(1024), Quality::kThorough, BestInstructions()));
  Python(R"(
data = Path('out').read_bytes()
decoded = decode_bc(data, (4, 4096), 7).reshape(-1, 8, 16, 4)
source = np.fromfile('pixels', 'u1').reshape(decoded.shape)
for mode in range(8):
    again = sum(first & -first == 1 << mode for first in data[16 * mode::128])
    score = psnr(decoded[:, mode], source[:, mode])
    assert again > 64 and score > 40, (mode, again, score))");
}

TEST_F(Bc7, EveryPartitionAndAnchorIsTheDecoders) {
  std::mt19937 random(7);
  Bytes blocks;
  Bytes expected;
  for (const uint8_t mode : {2, 3}) {
    const int subsets = bc7::kModes[mode].subsets;
    for (int i = 0; i < 64 * 4; ++i) {
      // Each subset runs from black to a primary of its own.
      bc7::Fields<uint8_t> block{.mode = mode, .partition = uint8_t(i % 64)};
      for (int subset = 0; subset < subsets; ++subset) {
        block.endpoints[subset][1][subset] = mode == 2 ? 31 : 254;
      }
      for (size_t pixel = 0; pixel < 16; ++pixel) {
        const uint8_t index = block.color_indices[pixel] = random() % 4;
        const int light = (std::array{0, 21, 43, 64}[index] * (mode == 2 ? 255 : 254) + 32) / 64;
        for (const uint16_t members : bc7::PartitionsInto(subsets)[i % 64].members) {
          expected += static_cast<char>((members >> pixel & 1) * light);
        }
        expected += '\xFF';
      }
      blocks.resize(blocks.size() + 16);
      bc7::Pack(block, &blocks[blocks.size() - 16]);
    }
  }
  box_.Write("blocks", blocks);
  Python("decode_bc(Path('blocks').read_bytes(), (4, 2048), 7).tofile('decoded')");
  EXPECT_TRUE(box_.Read("decoded") == expected);
}

TEST_F(Bc7, Avx2GivesThePlainBytes) {
  if (BestInstructions() != Instructions::kAvx2) GTEST_SKIP() << "this processor has no AVX2";
  Bytes pixels = BlocksOfEveryMode(1001);
  for (const bool alpha : {false, true}) {
    for (const uint8_t value : Pattern(4, 1000, alpha)) pixels += static_cast<char>(value);
  }
  for (const Quality quality : {Quality::kFast, Quality::kMedium, Quality::kThorough}) {
    EXPECT_EQ(Sha256(Compress(pixels, quality, Instructions::kAvx2)),
              Sha256(Compress(pixels, quality, Instructions::kPlain)));
  }
}

TEST_F(Bc7, ABlockDoesNotDependOnThoseSearchedBesideIt) {
  const Bytes pixels = BlocksOfEveryMode(200);
  Bytes one_by_one;
  for (size_t at = 0; at < pixels.size(); at += 64) {
    one_by_one += Compress(pixels.substr(at, 64), Quality::kMedium, BestInstructions());
  }
  EXPECT_EQ(Sha256(one_by_one), Sha256(Compress(pixels, Quality::kMedium, BestInstructions())));
}

TEST_F(Bc7, KeepsANormalMapsAlphaAndRefusesHdr) {
  const CompileOutput output =
      Build(Tga(4, 4, Pattern(4, 4, true)), "bc", {{"format", "bc7"}, {"normal_map", true}});
  EXPECT_TRUE(output.diagnostics.empty());
  EXPECT_EQ(output.facts.String("format"), "bc7");
  EXPECT_EQ(output.facts.String("color_space"), "linear");
  EXPECT_TRUE(output.facts.Bool("has_alpha"));
  const Result<CompileOutput> hdr = Compile(
      "#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x90\x90\x90\x85", "bc", {{"format", "bc7"}});
  ASSERT_FALSE(hdr.ok());
  EXPECT_EQ(hdr.error().code, "texture-format");
}

TEST_F(Bc7, Golden) {
  const Bytes every_mode = BlocksOfEveryMode(64);
  Bytes all;
  for (const char* quality : kQualities) {
    all += BuildBc7(Tga(36, 20, Pattern(36, 20, true)), quality).bytes;
    all += BuildBc7(Tga(36, 20, Pattern(36, 20, false)), quality).bytes;
    all += BuildBc7(Tga(4, 256, {every_mode.begin(), every_mode.end()}), quality).bytes;
  }
  EXPECT_EQ(builder_->info().versions.at("builder") + " " + Sha256(all).Hex(),
            "4 d629f4055092832e161921cda2d58b2a4c7a765e1ec678792d49ec475bb0ad5d")
      << "when the output changes, raise the builder's version and pin both";
}

}  // namespace
}  // namespace databuild::testing
