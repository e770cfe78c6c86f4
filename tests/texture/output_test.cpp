#include <fmt/core.h>
#include <gmock/gmock.h>
#include <squish.h>

#include "core/digest.h"
#include "tests/support/pinned.h"
#include "tests/texture/fixture.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using TextureOutput = TextureTest;

// Checks the rules of layout, and prints what each file says it is, by ktx-parse's own names.
constexpr const char* kDescribeKtx = R"(
import assert from 'node:assert';
import fs from 'node:fs';
const [module, ...files] = process.argv.slice(1);
const ktx = await import(module);
const name = (prefix, value) =>
  Object.keys(ktx).find((key) => key.startsWith(prefix) && ktx[key] === value).slice(prefix.length);
for (const file of files) {
  const bytes = fs.readFileSync(file);
  const image = ktx.read(new Uint8Array(bytes));
  const dfd = image.dataFormatDescriptor[0];
  const [across, down] = dfd.texelBlockDimension.map((less) => less + 1);
  let end = bytes.length;
  image.levels.forEach((level, i) => {
    const blocks = (side, block) => Math.ceil(Math.max(side >> i, 1) / block);
    const length = blocks(image.pixelWidth, across) * blocks(image.pixelHeight, down) * dfd.bytesPlane[0];
    assert.equal(level.levelData.length, length);
    assert.equal(level.uncompressedByteLength, length);
    assert.equal(Number(bytes.readBigUInt64LE(80 + 24 * i)), end -= length);
    assert.equal(end % dfd.bytesPlane[0], 0);
  });
  assert.equal(bytes.readUInt32LE(52), bytes.readUInt32LE(bytes.readUInt32LE(48)));
  assert.equal(image.keyValue.KTXwriter, 'DataBuild');
  const samples = dfd.samples.map((s) => `${s.channelType.toString(16)}@${s.bitOffset}+${s.bitLength + 1}`);
  console.log(name('VK_FORMAT_', image.vkFormat).replace('_EXT', ''), image.typeSize,
    `${image.pixelWidth}x${image.pixelHeight}/${image.levels.length}`, `${across}x${down}`,
    dfd.colorModel, name('KHR_DF_TRANSFER_', dfd.transferFunction), ...samples);
})";

TEST_F(TextureOutput, KtxParseReadsEveryFormat) {
  const Bytes opaque = Tga(36, 20, Pattern(36, 20, false));
  const Bytes clear = Tga(36, 20, Pattern(36, 20, true));
  const Bytes hdr = "#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x90\x90\x90\x85";
  const Values linear = {{"color_space", "linear"}};
  const std::vector<std::pair<CompileOutput, std::string>> cases = {
      {Build(opaque, "bc"), "BC1_RGB_SRGB_BLOCK 1 36x20/6 4x4 128 SRGB 0@0+64"},
      {Build(opaque, "bc", linear), "BC1_RGB_UNORM_BLOCK 1 36x20/6 4x4 128 LINEAR 0@0+64"},
      {Build(Tga(1, 1, {1, 2, 3, 255}), "bc"),
       "R8G8B8A8_SRGB 1 1x1/1 1x1 1 SRGB 0@0+8 1@8+8 2@16+8 1f@24+8"},
      {Build(clear, "bc"), "BC3_SRGB_BLOCK 1 36x20/6 4x4 130 SRGB 1f@0+64 0@64+64"},
      {Build(clear, "bc", linear), "BC3_UNORM_BLOCK 1 36x20/6 4x4 130 LINEAR f@0+64 0@64+64"},
      {Build(opaque, "bc", {{"format", "bc4"}}), "BC4_UNORM_BLOCK 1 36x20/6 4x4 131 LINEAR 0@0+64"},
      {Build(opaque, "bc", {{"normal_map", true}}),
       "BC5_UNORM_BLOCK 1 36x20/6 4x4 132 LINEAR 0@0+64 1@64+64"},
      {Build(clear, "bc", {{"format", "bc7"}}), "BC7_SRGB_BLOCK 1 36x20/6 4x4 134 SRGB 0@0+128"},
      {Build(opaque, "bc", {{"format", "bc7"}, {"color_space", "linear"}}),
       "BC7_UNORM_BLOCK 1 36x20/6 4x4 134 LINEAR 0@0+128"},
      {Build(clear, "astc", {{"mips", false}}),
       "ASTC_4x4_SRGB_BLOCK 1 36x20/1 4x4 162 SRGB 0@0+128"},
      {Build(clear, "astc", {{"astc_block", "12x10"}, {"normal_map", true}}),
       "ASTC_12x10_UNORM_BLOCK 1 36x20/6 12x10 162 LINEAR 0@0+128"},
      {Build(hdr, "astc", {{"astc_block", "6x6"}}),
       "ASTC_6x6_SFLOAT_BLOCK 1 1x1/1 6x6 162 LINEAR c0@0+128"},
      {Build(clear, "bc", {{"compress", false}}),
       "R8G8B8A8_SRGB 1 36x20/6 1x1 1 SRGB 0@0+8 1@8+8 2@16+8 1f@24+8"},
      {Build(clear, "rgba", {{"color_space", "linear"}, {"max_size", int64_t{8}}}),
       "R8G8B8A8_UNORM 1 8x4/4 1x1 1 LINEAR 0@0+8 1@8+8 2@16+8 f@24+8"},
      {Build(hdr, "bc", {{"format", "bc6h"}}), "BC6H_UFLOAT_BLOCK 1 4x4/3 4x4 133 LINEAR 80@0+128"},
      {Build(hdr, "bc"),
       "R16G16B16A16_SFLOAT 2 1x1/1 1x1 1 LINEAR c0@0+16 c1@16+16 c2@32+16 cf@48+16"},
  };
  std::vector<std::string> command = {
      "node", "--input-type=module", "-e", kDescribeKtx,
      SourceFolder() / "tests/validators/node_modules/ktx-parse/dist/index.mjs"};
  std::string expected;
  for (const auto& [output, description] : cases) {
    command.push_back(fmt::format("{}.ktx2", command.size()));
    box_.Write(command.back(), output.bytes);
    expected += description + "\n";
  }
  const Outcome outcome = box_.Run(command);
  EXPECT_EQ(outcome.out, expected) << outcome.err;
}

TEST_F(TextureOutput, FactsDescribeTheOutput) {
  const Bytes source = Tga(33, 17, Pattern(33, 17, true));
  EXPECT_EQ(Build(source, "astc", {{"max_size", int64_t{16}}}).facts.values,
            (Values{{"width", int64_t{16}},
                    {"height", int64_t{8}},
                    {"faces", int64_t{1}},
                    {"layers", int64_t{1}},
                    {"mips", int64_t{5}},
                    {"format", "astc_4x4"},
                    {"normal_map", false},
                    {"has_alpha", true},
                    {"color_space", "srgb"}}));
  EXPECT_EQ(Build(source, "rgba", {{"max_size", int64_t{64}}}).bytes, Build(source, "rgba").bytes);
  EXPECT_EQ(Level(Build(source, "astc", {{"compress", false}}), 0), Pattern(33, 17, true));
}

TEST_F(TextureOutput, AlphaIsNeverLostSilently) {
  const Bytes source = Tga(4, 4, Pattern(4, 4, true));
  for (const std::string format : {"bc1", "bc4", "bc5"}) {
    const Result<CompileOutput> output = Compile(source, "bc", {{"format", format}});
    ASSERT_FALSE(output.ok());
    EXPECT_EQ(output.error().cause,
              "texture.format = \"" + format + "\" would lose the image's alpha");
    EXPECT_TRUE(Compile(source, "astc", {{"format", format}}).ok());
  }
  const CompileOutput normals = Build(source, "bc", {{"normal_map", true}});
  EXPECT_EQ(normals.diagnostics.at(0).diagnostic.code, "texture-alpha-dropped");
  EXPECT_FALSE(normals.facts.Bool("has_alpha"));
}

TEST_F(TextureOutput, MipsAverageLightByAlphaAndArea) {
  const auto mip = [&](const std::vector<uint8_t>& row, Values values = {}) {
    return Level(Build(Tga(row.size() / 4, 1, row), "rgba", std::move(values)), 1);
  };
  const Values linear = {{"color_space", "linear"}};
  EXPECT_THAT(mip({0, 0, 0, 255, 255, 255, 255, 255}), ElementsAre(188, 188, 188, 255));
  EXPECT_THAT(mip({0, 0, 0, 255, 200, 100, 50, 255}, linear), ElementsAre(100, 50, 25, 255));
  EXPECT_THAT(mip({255, 0, 0, 254, 0, 255, 0, 0}), ElementsAre(255, 0, 0, 127));
  EXPECT_THAT(mip({90, 80, 70, 0, 90, 80, 70, 0}), ElementsAre(90, 80, 70, 0));
  // Of five pixels, each of two outputs covers two and a half.
  EXPECT_THAT(
      mip({0, 0, 0, 255, 0, 0, 0, 255, 250, 0, 0, 255, 0, 0, 0, 255, 0, 250, 0, 255}, linear),
      ElementsAre(50, 0, 0, 255, 50, 100, 0, 255));
  for (int code = 0; code < 256; ++code) {
    const auto c = static_cast<uint8_t>(code);
    ASSERT_THAT(mip({c, c, c, c, c, c, c, c, c, c, c, c}), ElementsAre(c, c, c, c));
  }
}

TEST_F(TextureOutput, TheLastMipIsTheMeanAtOddSizes) {
  box_.Write("in.tga", Tga(33, 17, Pattern(33, 17, true)));
  box_.Write("out", Build(box_.Read("in.tga"), "rgba").bytes);
  Python(R"(
colour, alpha = np.split(load('in.tga').reshape(-1, 4) / 255, [3], axis=1)
light = np.where(colour <= 0.04045, colour / 12.92, ((colour + 0.055) / 1.055) ** 2.4)
mean = 1.055 * ((light * alpha).sum(axis=0) / alpha.sum()) ** (1 / 2.4) - 0.055
assert np.abs(rgba('out', 5)[0, 0] - 255 * np.append(mean, alpha.mean())).max() < 0.51)");
}

TEST_F(TextureOutput, NormalMipsHaveUnitLength) {
  const auto mip = [&](const std::vector<uint8_t>& row) {
    return Level(Build(Tga(2, 1, row), "rgba", {{"normal_map", true}}), 1);
  };
  EXPECT_THAT(mip({255, 128, 128, 254, 128, 128, 255, 0}), ElementsAre(218, 128, 218, 127));
  EXPECT_THAT(mip({255, 128, 128, 255, 0, 128, 128, 255}), ElementsAre(128, 128, 255, 255));
}

TEST_F(TextureOutput, BcIsAsGoodAsLibsquishAlone) {
  const std::map<int, int> formats = {
      {1, squish::kDxt1}, {3, squish::kDxt5}, {4, squish::kBc4}, {5, squish::kBc5}};
  for (const auto& [number, flags] : formats) {
    const std::vector<uint8_t> pixels = Pattern(60, 44, number == 3);
    const std::string format = fmt::format("bc{}", number);
    Bytes direct(squish::GetStorageRequirements(60, 44, flags), '\0');
    squish::CompressImage(pixels.data(), 60, 44, direct.data(), flags);
    box_.Write(format + ".direct", direct);
    box_.Write(format + ".tga", Tga(60, 44, pixels));
    box_.Write(format, Build(Tga(60, 44, pixels), "bc", {{"format", format}}).bytes);
  }
  Python(R"(
for n in (1, 3, 4, 5):
    ours = psnr(decode_bc(*level(f'bc{n}'), n), load(f'bc{n}.tga'))
    theirs = psnr(decode_bc(Path(f'bc{n}.direct').read_bytes(), (60, 44), n), load(f'bc{n}.tga'))
    assert ours > 25 and ours > theirs - 0.05, (n, ours, theirs))");
}

TEST_F(TextureOutput, AstcIsAsGoodAsItsOwnTool) {
  const Bytes source = Tga(61, 45, Pattern(61, 45, true));
  box_.Write("in.tga", source);
  box_.Write("medium", Build(source, "astc").bytes);
  box_.Write("fast", Build(source, "astc", {{"quality", "fast"}, {"astc_block", "8x5"}}).bytes);
  box_.Write("thorough",
             Build(source, "astc", {{"quality", "thorough"}, {"color_space", "linear"}}).bytes);
  Python(R"(
for quality, block, space in (('medium', '4x4', 's'), ('fast', '8x5', 's'), ('thorough', '4x4', 'l')):
    decode_astc(quality, block, '-d' + space, 'ours.png')
    astcenc('-t' + space, 'in.tga', 'theirs.png', block, '-' + quality)
    ours, theirs = (psnr(load(name), load('in.tga')) for name in ('ours.png', 'theirs.png'))
    assert ours > 25 and ours > theirs - 0.5, (quality, ours, theirs))");
}

TEST_F(TextureOutput, RepeatedBlocksLandInEveryPlace) {
  std::vector<uint8_t> tiles;
  const std::vector<uint8_t> tile = Pattern(12, 8, true);
  for (int i = 0; i < 52 * 28; ++i) {
    const auto pixel = tile.begin() + (i / 52 % 8 * 12 + i % 52 % 12) * 4;
    tiles.insert(tiles.end(), pixel, pixel + 4);
  }
  const std::vector<uint8_t> blocks = Level(Build(Tga(52, 28, tiles), "bc"), 0);
  const std::vector<uint8_t> of_tile = Level(Build(Tga(12, 8, tile), "bc"), 0);
  ASSERT_EQ(blocks.size(), 13 * 7 * 16);
  for (size_t at = 0; at < blocks.size(); ++at) {
    const size_t block = at / 16;
    ASSERT_EQ(blocks[at], of_tile[(block / 13 % 2 * 3 + block % 13 % 3) * 16 + at % 16]) << block;
  }
}

// Large enough that mips and the search for equal blocks are divided too.
TEST_F(TextureOutput, ThreadsChangeNothing) {
  const Bytes source = Tga(1031, 1021, Pattern(1031, 1021, true));
  const std::vector<std::pair<std::string, Values>> cases = {
      {"bc", {{"quality", "fast"}, {"stretch", true}, {"alpha_cutoff", 0.5}}},
      {"bc", {{"quality", "fast"}, {"format", "bc7"}}},
      {"astc", {{"quality", "fast"}, {"max_size", int64_t{259}}}},
      {"rgba", {}},
      {"rgba", {{"max_size", int64_t{1000}}, {"normal_map", true}}}};
  for (const auto& [family, values] : cases) {
    const Digest alone = Sha256(Build(source, family, values, 1).bytes);
    EXPECT_EQ(Sha256(Build(source, family, values, 3).bytes), alone) << family;
    EXPECT_EQ(Sha256(Build(source, family, values, 8).bytes), alone) << family;
  }
}

TEST_F(TextureOutput, EstimatesFollowPixelsNotBytes) {
  const auto estimate = [&](uint16_t side, const char* family) {
    return builder_->Estimate(Tga(side, side, {}), 1000, {Values{{"texture", family}}});
  };
  EXPECT_GT(estimate(4096, "astc").microseconds, 1000 * estimate(8, "astc").microseconds);
  EXPECT_GT(estimate(4096, "astc").microseconds, estimate(4096, "rgba").microseconds);
  EXPECT_GT(estimate(4096, "bc").memory_bytes, 4096 * 4096 * 4);
}

TEST_F(TextureOutput, Golden) {
  const auto& versions = builder_->info().versions;
  Bytes all;
  for (const char* family : {"bc", "astc", "rgba", "web"}) {
    all += Build(Tga(36, 20, Pattern(36, 20, true)), family).bytes;
    all += Build(Tga(99, 50, Pattern(99, 50, true)), family,
                 {{"stretch", true}, {"alpha_cutoff", 0.5}})
               .bytes;
    all += Build(Tga(33, 17, Pattern(33, 17, false)), family, {{"max_size", int64_t{20}}}).bytes;
    all += Build(Tga(36, 20, Pattern(36, 20, false)), family, {{"normal_map", true}}).bytes;
  }
  for (const char* quality : {"fast", "thorough"})
    all +=
        Build(Tga(36, 20, Pattern(36, 20, true)), "bc", {{"quality", quality}, {"rdo", 1.0}}).bytes;
  EXPECT_THAT(versions.at("builder") + " " + Sha256(all).Hex(),
              IsPinned("4 86076eca9d135267eaee1afe9810f7582aa8fb10b5807af04987d927be3dc446",
                       "4 56218e096eb4246c25f6f1abf8b3a066c1e2d056fbcdfaa659815f035921a5bd"))
      << "when the output changes, raise the builder's version and pin both";
}

// What is DataBuild's own: BC6H, the projection of a panorama, and the block decoders.
TEST_F(TextureOutput, GoldenSky) {
  const std::vector<uint8_t> pattern = Pattern(256, 128, false);
  Bytes sky = "#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 128 +X 256\n";
  for (size_t i = 0; i < pattern.size(); ++i)
    sky += static_cast<char>(i % 4 == 3 ? 124 + i / 4 % 256 / 24 : pattern[i] | 64);
  Job job{.files = {{.bytes = R"({"cube": "sky.hdr"})",
                     .suffix = "texture.json",
                     .links = {{.kind = LinkKind::kInclude, .name = "sky.hdr", .file = 1}}},
                    {.bytes = sky, .suffix = "hdr"}},
          .settings = WithDefaults(builder_->info(), {}),
          .options = {Values{{"texture", "bc"}}}};
  const Bytes cube = builder_->Compile(job)->bytes;
  job.threads = 3;
  EXPECT_EQ(builder_->Compile(job)->bytes, cube);
  const Bytes bc7 = Build(Tga(256, 128, pattern), "bc", {{"format", "bc7"}}).bytes;
  EXPECT_EQ(builder_->info().versions.at("builder") + " " +
                Sha256(cube + Build(cube, "rgba").bytes + Build(bc7, "rgba").bytes).Hex(),
            "4 8cf0b0e2d8e5b9a5e1efbc7a726c2e9a460a54dea0ef9de58d7b922f6130211e")
      << "when the output changes, raise the builder's version and pin both";
}

}  // namespace
}  // namespace databuild::testing
