// Times the BC encoders on one thread, with their blocks laid out already, and has libsquish
// decode what each gives.
// Usage: encoder_benchmark RUNS MOSAIC.png IMAGE...    (writes the mosaic of 64 of the images)
#include <fmt/core.h>
#include <squish.h>
#include <stb_dxt.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <ctime>
#include <functional>
#include <memory>
#include <span>

#include "builders/texture/block_grid.h"

namespace databuild::texture {
namespace {

constexpr uint32_t kTile = 256;
constexpr uint32_t kTilesAcross = 8;
constexpr size_t kTiles = size_t{kTilesAcross} * kTilesAcross;

/// Corners of images, chosen evenly from those that are large enough.
Image Mosaic(std::span<char*> paths) {
  std::vector<const char*> large;
  int width = 0;
  int height = 0;
  for (const char* path : paths) {
    if (stbi_info(path, &width, &height, nullptr) != 0 && std::min(width, height) >= int{kTile})
      large.push_back(path);
  }
  if (large.empty()) throw std::runtime_error("no image is large enough");
  Image mosaic = Image::Blank({kTile * kTilesAcross, kTile * kTilesAcross});
  for (size_t i = 0; i < kTiles; ++i) {
    const char* path = large[i * large.size() / kTiles];
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load(path, &width, &height, nullptr, 4), stbi_image_free);
    if (pixels == nullptr) throw std::runtime_error(fmt::format("cannot decode {}", path));
    for (size_t y = 0; y < kTile; ++y) {
      std::memcpy(mosaic.Row(i / kTilesAcross * kTile + y) + i % kTilesAcross * kTile * 4,
                  pixels.get() + y * width * 4, size_t{kTile} * 4);
    }
  }
  return mosaic;
}

Image Opaque(Image image) {
  for (size_t at = 3; at < image.pixels.size(); at += 4) image.pixels[at] = '\xFF';
  return image;
}

std::vector<Strip> StripsOf(const Image& image) {
  constexpr uint32_t kBlocksPerStrip = 256;
  const BlockGrid grid({&image, 1}, kBcBlock);
  std::vector<Strip> strips(grid.size() / kBlocksPerStrip);
  for (uint32_t i = 0; i < grid.size(); ++i) grid.AppendTo(strips[i / kBlocksPerStrip], i);
  return strips;
}

struct Format {
  Encoding encoding;
  int squish_flags;
  size_t channels;
};

struct Encoder {
  std::string name;
  std::function<void(const Strip&, char*)> encode;
  /// One that takes seconds runs once.
  bool is_slow = false;
  double seconds = INFINITY;
  double psnr = 0;
};

void EncodeWithStb(const Format& format, const uint8_t* pixels, uint8_t* out) {
  if (format.channels > 2)
    return stb_compress_dxt_block(out, pixels, format.channels == 4, STB_DXT_HIGHQUAL);
  std::array<uint8_t, 32> values{};
  for (size_t i = 0; i < 16; ++i) {
    values[i * format.channels] = pixels[i * 4];
    if (format.channels == 2) values[i * 2 + 1] = pixels[i * 4 + 1];
  }
  (format.channels == 1 ? stb_compress_bc4_block : stb_compress_bc5_block)(out, values.data());
}

/// stb_dxt comes first, and libsquish second.
std::vector<Encoder> EncodersOf(const Format& format) {
  const auto by_block = [bytes = FormatOf(format.encoding).block_bytes()](auto encode) {
    return [=](const Strip& strip, char* out) {
      for (size_t i = 0; i < strip.visible.size(); ++i) {
        encode(reinterpret_cast<const uint8_t*>(&strip.pixels[i * 64]),
               reinterpret_cast<uint8_t*>(out + i * bytes));
      }
    };
  };
  const auto ours = [=](Quality quality) {
    return [=](const Strip& strip, char* out) {
      CompressBc(strip, format.encoding, quality, BestInstructions(), out);
    };
  };
  return {{"stb_dxt, high quality",
           by_block([=](const uint8_t* in, uint8_t* out) { EncodeWithStb(format, in, out); })},
          {"libsquish, cluster fit", by_block([=](const uint8_t* in, uint8_t* out) {
             squish::Compress(in, out, format.squish_flags | squish::kColourClusterFit);
           }),
           true},
          {"ours, fast", ours(Quality::kFast)},
          {"ours, default", ours(Quality::kMedium)},
          {"ours, thorough", ours(Quality::kThorough)}};
}

double Psnr(const Format& format, const std::vector<Strip>& strips, const char* blocks) {
  const size_t block_bytes = FormatOf(format.encoding).block_bytes();
  uint64_t squares = 0;
  uint64_t count = 0;
  for (const Strip& strip : strips) {
    for (size_t at = 0; at < strip.pixels.size(); at += 64, blocks += block_bytes) {
      // A block of one channel is decoded as BC3's alpha, since libsquish has no other way.
      std::array<uint8_t, 64> decoded{};
      if (format.channels > 2) squish::Decompress(decoded.data(), blocks, format.squish_flags);
      for (size_t c = 0; c < format.channels; ++c) {
        if (format.channels <= 2) {
          std::array<char, 16> as_alpha{};
          std::memcpy(as_alpha.data(), blocks + c * 8, 8);
          squish::Decompress(decoded.data(), as_alpha.data(), squish::kDxt5);
        }
        for (size_t i = 0; i < 64; i += 4, ++count) {
          const int miss = decoded[i + (format.channels > 2 ? c : 3)] -
                           LoadRaw<uint8_t>(strip.pixels, at + i + c);
          squares += miss * miss;
        }
      }
    }
  }
  return 10 * std::log10(255.0 * 255 * static_cast<double>(count) / static_cast<double>(squares));
}

void Measure(const Format& format, const Image& image, int runs) {
  const std::vector<Strip> strips = StripsOf(image);
  std::vector<Encoder> encoders = EncodersOf(format);
  Bytes blocks(FormatOf(format.encoding).BytesFor(image.size), '\0');
  for (int run = 0; run < runs; ++run) {
    for (Encoder& encoder : encoders) {
      if (run > 0 && encoder.is_slow) continue;
      const std::clock_t start = std::clock();
      for (size_t i = 0; i < strips.size(); ++i)
        encoder.encode(strips[i], &blocks[i * blocks.size() / strips.size()]);
      const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
      encoder.seconds = std::min(encoder.seconds, seconds);
      if (run == 0) encoder.psnr = Psnr(format, strips, blocks.data());
    }
  }
  for (const Encoder& each : encoders) {
    fmt::print("| {} | {} | {:.4f} | {:.2f} | {:.2f} | {:+.2f} | {:+.2f} |\n",
               FormatOf(format.encoding).Name(), each.name, each.seconds,
               each.seconds / encoders[0].seconds, each.psnr, each.psnr - encoders[0].psnr,
               each.psnr - encoders[1].psnr);
  }
}

void Run(int runs, const char* mosaic_path, std::span<char*> paths) {
  const Image mosaic = Mosaic(paths);
  const Image opaque = Opaque(mosaic);
  const auto side = static_cast<int>(mosaic.size.width);
  if (stbi_write_png(mosaic_path, side, side, 4, opaque.Row(0), 0) == 0)
    throw std::runtime_error("cannot write the mosaic");
  fmt::print(
      "| Format | Encoder | CPU seconds | Of stb_dxt's | PSNR | Over stb_dxt | Over libsquish |\n"
      "|---|---|---|---|---|---|---|\n");
  Measure({Encoding::kBc1, squish::kDxt1, 3}, opaque, runs);
  Measure({Encoding::kBc3, squish::kDxt5, 4}, mosaic, runs);
  Measure({Encoding::kBc4, squish::kBc4, 1}, opaque, runs);
  Measure({Encoding::kBc5, squish::kBc5, 2}, opaque, runs);
}

}  // namespace
}  // namespace databuild::texture

int main(int argc, char** argv) {
  if (argc < 4) {
    fmt::print(stderr, "usage: encoder_benchmark RUNS MOSAIC.png IMAGE...\n");
    return 2;
  }
  databuild::texture::Run(std::stoi(argv[1]), argv[2], std::span(argv, argc).subspan(3));
}
