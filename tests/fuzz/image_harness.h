// What the BMP and TGA fuzzers share.
#pragma once
#include "builders/texture/texture_builder.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {

/// The RGBA rows of an image that must be of this size if it builds, or none.
inline std::vector<Bytes> DecodeRows(ByteView file, int64_t width, int64_t height) {
  static const std::unique_ptr<Builder> builder = MakeTextureBuilder();
  Job job{.files = {{.bytes = Bytes(file), .suffix = "tga"}},
          .settings = WithDefaults(builder->info(), {}),
          .options = builder->Options({.texture = "rgba"}, Environment::kDevelopment)};
  job.settings.Set("mips", false);
  const Result<CompileOutput> output = builder->Compile(job);
  if (!output.ok()) return {};
  Require(output->facts.Int("width") == width && output->facts.Int("height") == height,
          "the image has its header's size");
  constexpr size_t kLevelIndex = 80;
  const ByteView ktx2 = output->bytes;
  Input level(ktx2.substr(LoadRaw<uint64_t>(ktx2, kLevelIndex),
                          LoadRaw<uint64_t>(ktx2, kLevelIndex + sizeof(uint64_t))));
  Require(std::ssize(level.rest()) == width * height * 4, "every pixel is there");
  std::vector<Bytes> rows(height);
  for (Bytes& row : rows) row = level.Take(width * 4);
  return rows;
}

/// `turned` is `file` with a header that says the other way up.
inline bool FuzzImage(ByteView file, ByteView turned, int64_t width, int64_t height) {
  const std::vector<Bytes> rows = DecodeRows(file, width, height);
  if (rows.empty()) return false;
  Require(DecodeRows(turned, width, height) == std::vector(rows.rbegin(), rows.rend()),
          "the other way up, it has the same rows in reverse");
  return true;
}

}  // namespace databuild::fuzz
