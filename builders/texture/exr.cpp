#include "builders/texture/exr.h"

#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "core/platform/module.h"

namespace databuild::texture {
namespace {

// Colour under no alpha is light that is added, and is kept as it is.
float WeightOf(float alpha, Meaning meaning) {
  return meaning == Meaning::kColor && alpha > 0 && alpha < 1 ? alpha : 1;
}

}  // namespace

Result<Decoded> DecodeExr(ByteView bytes, ImageSize size, Meaning meaning,
                          std::vector<Diagnostic>& warnings) {
  DB_ASSIGN(void* const read, LoadModuleFunction("exr", "DataBuildReadExr"));
  Decoded decoded;
  std::string problem;
  reinterpret_cast<ExrReader>(read)(bytes, size, decoded, problem);
  if (problem == kExrCutOff) return CutOff("EXR");
  if (!problem.empty()) return Corrupt("EXR", problem);
  Bytes& pixels = decoded.image.pixels;
  HalfRange range;
  for (size_t at = 0; at < pixels.size(); at += 8) {
    auto pixel = LoadRaw<std::array<uint16_t, 4>>(pixels, at);
    const float weight = WeightOf(FromStoredHalf(pixel[3]), meaning);
    for (size_t c = 0; c < 4; ++c)
      pixel[c] = range.Fit(FromStoredHalf(pixel[c]) / (c < 3 ? weight : 1));
    StoreRaw(pixels, at, pixel);
  }
  range.WarnIfClamped(warnings);
  return decoded;
}

Result<Bytes> EncodeExr(Image image, Meaning meaning) {
  DB_ASSIGN(void* const write, LoadModuleFunction("exr", "DataBuildWriteExr"));
  for (size_t at = 0; at < image.pixels.size(); at += 8) {
    auto pixel = LoadRaw<std::array<uint16_t, 4>>(image.pixels, at);
    const float weight = WeightOf(FromHalf(pixel[3]), meaning);
    for (size_t c = 0; c < 3; ++c) pixel[c] = ToHalf(FromHalf(pixel[c]) * weight);
    StoreRaw(image.pixels, at, pixel);
  }
  Bytes out;
  std::string problem;
  reinterpret_cast<ExrWriter>(write)(image, HasAlpha(image), out, problem);
  if (problem.empty()) return out;
  return Error(codes::kTextureCodec, "OpenEXR failed: " + problem,
               "save the image at the size that is wanted");
}

}  // namespace databuild::texture
