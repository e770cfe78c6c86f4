#include "builders/texture/normals.h"
#include "databuild/serve/page/page_api.h"
#include "databuild/serve/page/previews/compiled_asset.h"
#include "databuild/serve/page/previews/texture_error.h"
#include "databuild/serve/page/previews/texture_reader.h"

namespace databuild::serve {
namespace {

constexpr uint32_t kLongestShownSide = 2048;
constexpr uint32_t kThumbnailSide = 192;
constexpr double kMostStops = 16;

Result<Json> CompiledFacts(LiveBuild& build, const HttpRequest& request) {
  Json json;
  DB_TRY(build.Run([&](Engine& engine, LiveSet&) -> Status {
    const Configuration own = build.project()->configuration;
    DB_ASSIGN(const CompiledForTarget compiled,
              CompileForTarget(engine, own, request.Query("path"), request.Query("target")));
    json = DescribeCompiled(engine, compiled).Add("served", own.target.name);
    return {};
  }));
  return json;
}

Result<OpenedTexture> OpenAsked(TextureReader& reader, const HttpRequest& request,
                                TextureReader::Wanted wanted) {
  return reader.Open(request.Query("path"), request.Query("target"), wanted);
}

TextureLook LookAsked(const OpenedTexture& opened, const HttpRequest& request) {
  const texture::TextureFormat& format = opened.compiled->format;
  const Result<Json> asked = ParseJson(request.Query("stops"));
  const double stops = asked.ok() ? asked->AsDouble().value_or(0) : 0;
  return {format.srgb || format.is_hdr(), opened.facts.Bool("normal_map"),
          static_cast<float>(std::exp2(std::clamp(stops, -kMostStops, kMostStops)))};
}

// Those that mean something.
std::string_view ChannelsOf(const OpenedTexture& opened) {
  using enum texture::Encoding;
  const texture::TextureFormat& format = opened.compiled->format;
  if (format.encoding == kBc4 || format.encoding == kBc4Signed) return "r";
  if (texture::LacksZ(format) && !opened.facts.Bool("normal_map")) return "rg";
  return opened.facts.Bool("has_alpha") ? "rgba" : "rgb";
}

uint32_t LongestSideOf(const texture::Container& container, size_t level) {
  const ImageSize size = texture::LevelSize(container.size, level);
  return std::max(size.width, size.height);
}

// The first level stands for all of the source's detail, and any other for as much as it holds.
size_t SourceLevelFor(const OpenedTexture& opened, size_t level) {
  if (level == 0) return 0;
  const double halvings =
      std::log2(1.0 * LongestSideOf(*opened.source, 0) / LongestSideOf(*opened.compiled, level));
  return std::min<size_t>(std::max(std::lround(halvings), 0L), opened.source->levels.size() - 1);
}

Json DescribeLevel(const texture::Container& container, size_t level) {
  const ImageSize size = texture::LevelSize(container.size, level);
  return Json::Object().Add("level", level).Add("width", size.width).Add("height", size.height);
}

Json DescribeError(const TextureError& error, std::string_view channels) {
  Json by_channel = Json::Object();
  for (size_t c = 0; c < channels.size(); ++c) {
    by_channel.Add(std::string(1, channels[c]), Json::Object()
                                                    .Add("mean_square", error.mean_square[c])
                                                    .Add("largest", std::lround(error.largest[c])));
  }
  return Json::Object().Add("sampled", error.sampled).Add("channels", std::move(by_channel));
}

// Its levels, and how the one that is asked for differs from its source.
Result<Json> TextureFacts(TextureReader& reader, const HttpRequest& request) {
  DB_ASSIGN(const OpenedTexture opened,
            OpenAsked(reader, request, TextureReader::Wanted::kWithSource));
  const texture::Container& compiled = *opened.compiled;
  Json levels = Json::Array();
  for (size_t level = 0; level < compiled.levels.size(); ++level)
    levels.Push(DescribeLevel(compiled, level));
  Json json = Json::Object().Add("levels", std::move(levels)).Add("channels", ChannelsOf(opened));
  json.Add("hdr", (opened.source ? *opened.source : compiled).format.is_hdr());
  if (compiled.levels.empty() || opened.source == nullptr) return json;

  const TextureLook look = LookAsked(opened, request);
  const size_t level = std::min<size_t>(NumberIn(request, "level"), compiled.levels.size() - 1);
  const ShownLevel source{*opened.source, SourceLevelFor(opened, level), look};
  DB_ASSIGN(const TextureError error, MeasureTextureError(source, {compiled, level, look}));
  return json.Add("source", DescribeLevel(source.container, 0)
                                .Add("bytes", opened.source_bytes)
                                .Add("compared", DescribeLevel(source.container, source.level))
                                .Add("error", DescribeError(error, ChannelsOf(opened))));
}

// An area of the level that is asked for. Or else a whole image, from the largest level from that
// one on which is within `side`.
Result<texture::Image> PixelsAsked(const SharedContainer& container, const TextureLook& look,
                                   const HttpRequest& request, uint32_t side) {
  if (container == nullptr || container->levels.empty()) {
    return Error(codes::kTextureFormat, "this texture cannot be decoded here",
                 "see the limits of previews in docs/asset-page.md");
  }
  const size_t last = container->levels.size() - 1;
  ShownLevel shown{*container, std::min<size_t>(NumberIn(request, "level"), last), look};
  const bool is_whole = request.Query("width").empty();
  while (is_whole && shown.level < last && LongestSideOf(*container, shown.level) > side)
    ++shown.level;
  const size_t image = std::min<size_t>(NumberIn(request, "image"), shown.images() - 1);
  if (is_whole) return shown.ReadWithin(image, side);
  const ImageSize size = shown.size();
  const uint32_t left = std::min(NumberIn(request, "x"), size.width - 1);
  const uint32_t top = std::min(NumberIn(request, "y"), size.height - 1);
  const auto length = [&](const std::string& name, uint32_t room) {
    return std::clamp(NumberIn(request, name), 1U, std::min(room, side));
  };
  return shown.Read(
      image,
      {left, top, {length("width", size.width - left), length("height", size.height - top)}});
}

// A 32-bit width and height, and then RGBA bytes.
HttpReply PixelsReply(const texture::Image& image) {
  HttpReply reply;
  AppendRaw(reply.body, image.size);
  reply.body += image.pixels;
  reply.etag = Hash128(reply.body).Hex();
  return reply;
}

Result<HttpReply> TexturePixels(TextureReader& reader, const HttpRequest& request) {
  using enum TextureReader::Wanted;
  const bool of_source = request.Query("of") == "source";
  DB_ASSIGN(const OpenedTexture opened,
            OpenAsked(reader, request, of_source ? kWithSource : kCompiled));
  const uint32_t side = NumberIn(request, "side");
  DB_ASSIGN(
      const texture::Image image,
      PixelsAsked(of_source ? opened.source : opened.compiled, LookAsked(opened, request), request,
                  side == 0 ? kLongestShownSide : std::min(side, kLongestShownSide)));
  return PixelsReply(image);
}

Result<HttpReply> Thumbnail(TextureReader& reader, const HttpRequest& request) {
  DB_ASSIGN(const OpenedTexture opened, OpenAsked(reader, request, TextureReader::Wanted::kCover));
  DB_ASSIGN(texture::Image image,
            PixelsAsked(opened.compiled, LookAsked(opened, request), request, kThumbnailSide));
  if (ChannelsOf(opened) == "r") {
    Bytes& pixels = image.pixels;
    for (size_t at = 0; at < pixels.size(); at += 4) pixels[at + 1] = pixels[at + 2] = pixels[at];
  }
  return PixelsReply(image);
}

}  // namespace

void AddPreviewRoutes(HttpServer& server, LiveBuild& build, Blobs& blobs) {
  const auto reader = std::make_shared<TextureReader>(build, blobs);
  server.Get("/api/preview", InJson([&build](const HttpRequest& request) {
               return CompiledFacts(build, request);
             }));
  server.Get("/api/texture", InJson([reader](const HttpRequest& request) {
               return TextureFacts(*reader, request);
             }));
  server.Get("/api/pixels",
             [reader](const HttpRequest& request) { return TexturePixels(*reader, request); });
  // Having no picture is no fault, and a browser would log an error's status.
  server.Get("/api/thumbnail", [reader](const HttpRequest& request) -> Result<HttpReply> {
    Result<HttpReply> reply = Thumbnail(*reader, request);
    return reply.ok() ? *std::move(reply) : HttpReply{.status = 204};
  });
}

}  // namespace databuild::serve
