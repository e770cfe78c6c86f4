#include <algorithm>
#include <cmath>

#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "databuild/graph/parts.h"
#include "databuild/serve/live/live_set.h"
#include "databuild/serve/page/asset_view.h"
#include "databuild/serve/page/page_api.h"

namespace databuild::serve {
namespace {

constexpr uint32_t kThumbnailSide = 512;

float ChannelAt(const texture::Image& image, uint32_t x, uint32_t y, size_t channel) {
  if (!image.hdr) return image.Row(y)[x * 4 + channel];
  const float value = texture::FromHalf(
      LoadRaw<uint16_t>(image.pixels, y * image.row_bytes() + x * 8 + channel * 2));
  const float light = std::max(value, 0.0F);
  return 255 * (channel == 3 ? std::min(light, 1.0F) : std::sqrt(light / (1 + light)));
}

Bytes Shrink(const texture::Image& image) {
  const auto [width, height] = image.size;
  const uint32_t step = (std::max(width, height) + kThumbnailSide - 1) / kThumbnailSide;
  // Sixteen samples a pixel at most, however large the image.
  const uint32_t stride = (step + 3) / 4;
  Bytes out;
  AppendRaw(out, (width + step - 1) / step);
  AppendRaw(out, (height + step - 1) / step);
  for (uint32_t top = 0; top < height; top += step) {
    for (uint32_t left = 0; left < width; left += step) {
      std::array<float, 4> sums{};
      float samples = 0;
      for (uint32_t y = top; y < std::min(top + step, height); y += stride) {
        for (uint32_t x = left; x < std::min(left + step, width); x += stride, ++samples) {
          for (size_t i = 0; i < sums.size(); ++i) sums[i] += ChannelAt(image, x, y, i);
        }
      }
      for (const float sum : sums) out.push_back(static_cast<char>(std::lround(sum / samples)));
    }
  }
  return out;
}

// A texture's source, scaled down: a 32-bit width and height, and then RGBA bytes.
Result<Bytes> Thumbnail(LiveBuild& build, const std::string& path) {
  Bytes source;
  DB_TRY(build.Run([&](Engine& engine, LiveSet& live) -> Status {
    DB_ASSIGN(const Built built, BuildOne(engine, live, *build.project(), path));
    const Asset& asset = *built.asset;
    const auto found = live.diagnostics().find(asset.id());
    // A build decodes in a child process. Only bytes that it has survived are decoded in this one.
    if (asset.traits->type != kTextureType || built.entry == nullptr ||
        (found != live.diagnostics().end() && HasErrors(found->second)))
      return Error(codes::kAssetFailed, "this is not a texture that builds", "see its diagnostics")
          .In(path);
    DB_ASSIGN(source, ReadInput(engine.graph, asset, 0));
    return {};
  }));
  // One at a time, as a decoded image may take a gigabyte.
  static std::mutex decoding;
  const std::lock_guard lock(decoding);
  std::vector<Diagnostic> warnings;
  DB_ASSIGN(texture::Image image, texture::DecodeImage(source, warnings));
  texture::NarrowToBytes(image);
  return Shrink(image);
}

}  // namespace

void AddPreviewRoutes(HttpServer& server, LiveBuild& build, Blobs&) {
  server.Get("/api/thumbnail", [&build](const HttpRequest& request) -> Result<HttpReply> {
    DB_ASSIGN(Bytes pixels, Thumbnail(build, request.Query("path")));
    return HttpReply{.body = std::move(pixels)};
  });
}

}  // namespace databuild::serve
