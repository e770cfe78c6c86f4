#include "databuild/serve/http/media_types.h"

#include <map>

#include "core/text.h"

namespace databuild::serve {

std::string MediaTypeOf(std::string_view file) {
  static const std::map<std::string_view, std::string_view> kTypes = {
      {".aac", "audio/aac"},
      {".avif", "image/avif"},
      {".bmp", "image/bmp"},
      {".css", "text/css"},
      {".csv", "text/csv"},
      {".dds", "image/vnd-ms.dds"},
      {".exr", "image/x-exr"},
      {".flac", "audio/flac"},
      {".gif", "image/gif"},
      {".glb", "model/gltf-binary"},
      {".gltf", "model/gltf+json"},
      {".hdr", "image/vnd.radiance"},
      {".htm", "text/html"},
      {".html", "text/html"},
      {".ico", "image/vnd.microsoft.icon"},
      {".jpeg", "image/jpeg"},
      {".jpg", "image/jpeg"},
      {".js", "text/javascript"},
      {".json", "application/json"},
      {".ktx", "image/ktx"},
      {".ktx2", "image/ktx2"},
      {".m4a", "audio/mp4"},
      {".md", "text/markdown"},
      {".mjs", "text/javascript"},
      {".mp3", "audio/mpeg"},
      {".mp4", "video/mp4"},
      {".oga", "audio/ogg"},
      {".ogg", "audio/ogg"},
      {".ogv", "video/ogg"},
      {".opus", "audio/ogg"},
      {".otf", "font/otf"},
      {".pdf", "application/pdf"},
      {".png", "image/png"},
      {".svg", "image/svg+xml"},
      {".tif", "image/tiff"},
      {".tiff", "image/tiff"},
      {".toml", "application/toml"},
      {".ttf", "font/ttf"},
      {".txt", "text/plain"},
      {".vtt", "text/vtt"},
      {".wasm", "application/wasm"},
      {".wav", "audio/wav"},
      {".webm", "video/webm"},
      {".webp", "image/webp"},
      {".wgsl", "text/wgsl"},
      {".woff", "font/woff"},
      {".woff2", "font/woff2"},
      {".xml", "application/xml"},
      {".yaml", "application/yaml"},
      {".yml", "application/yaml"},
      {".zip", "application/zip"}};
  const auto found = kTypes.find(AsciiLower(file.substr(std::min(file.rfind('.'), file.size()))));
  return std::string(found != kTypes.end() ? found->second : "application/octet-stream");
}

}  // namespace databuild::serve
