#pragma once
#include <gtest/gtest.h>

#include "builders/texture/texture_builder.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {

using Values = decltype(Settings::values);

class TextureTest : public ::testing::Test {
 protected:
  Result<CompileOutput> Compile(ByteView bytes, const std::string& family, Values values = {},
                                uint32_t threads = 1) const {
    return builder_->Compile(
        {.files = {{.bytes = Bytes(bytes), .suffix = "png"}},
         .settings = WithDefaults(builder_->info(), {std::move(values)}),
         .options = builder_->Options({.texture = family}, Environment::kDevelopment),
         .threads = threads});
  }

  CompileOutput Build(ByteView bytes, const std::string& family, Values values = {},
                      uint32_t threads = 1) const {
    Result<CompileOutput> output = Compile(bytes, family, std::move(values), threads);
    if (!output.ok()) throw std::runtime_error(Format(output.error()));
    return *std::move(output);
  }

  std::string ErrorCode(ByteView bytes) const {
    const Result<CompileOutput> output = Compile(bytes, "rgba");
    return output.ok() ? "" : output.error().code;
  }

  /// Runs a script in the sandbox, with all of images.py, and returns what it prints.
  std::string Python(const std::string& script) const {
    const Outcome outcome =
        box_.Run({"env", "PYTHONPATH=" + (SourceFolder() / "tests/texture").string(),
                  "/usr/bin/python3", "-B", "-c", "from images import *\n" + script});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  /// A top-first, 32-bit TGA of RGBA values.
  static Bytes Tga(uint16_t width, uint16_t height, const std::vector<uint8_t>& rgba) {
    Bytes out(18, '\0');
    out[2] = 2;
    StoreRaw(out, 12, width);
    StoreRaw(out, 14, height);
    out[16] = 32;
    out[17] = 0x28;
    for (size_t at = 0; at < rgba.size(); at += 4) {
      for (const int channel : {2, 1, 0, 3}) AppendRaw(out, rgba[at + channel]);
    }
    return out;
  }

  /// Gradients, edges and seeded noise.
  static std::vector<uint8_t> Pattern(int width, int height, bool alpha) {
    std::vector<uint8_t> rgba;
    uint32_t noise = 1;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        noise = noise * 1664525 + 1013904223;
        rgba.insert(rgba.end(), {uint8_t(x * 5 + (noise >> 29)), uint8_t(y * 3 + x),
                                 uint8_t((x / 7 + y / 5) % 2 * 150 + (noise >> 20 & 15)),
                                 uint8_t(alpha ? x * 4 + y * 2 : 255)});
      }
    }
    return rgba;
  }

  static std::vector<uint8_t> Level(const CompileOutput& output, size_t level) {
    const Bytes bytes = output.bytes.substr(LoadRaw<uint64_t>(output.bytes, 80 + level * 24),
                                            LoadRaw<uint64_t>(output.bytes, 88 + level * 24));
    return {bytes.begin(), bytes.end()};
  }

  const std::unique_ptr<Builder> builder_ = MakeTextureBuilder();
  const Sandbox box_;
};

}  // namespace databuild::testing
