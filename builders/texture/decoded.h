// What a decoder gives, and what the modules that hold OpenEXR and Little CMS export.
#pragma once
#include <array>
#include <optional>
#include <string>

#include "builders/texture/image.h"
#include "builders/texture/orientation.h"

namespace databuild::texture {

/// Pixels as a file stores them, and what it says of them.
struct Decoded {
  Image image;
  Orientation orientation = Orientation::kTopLeft;
  /// An ICC profile. Empty when the file has one that is damaged.
  std::optional<Bytes> profile;
  /// In place of a profile: x and y of red, green, blue and white.
  std::optional<std::array<float, 8>> primaries;
  /// For CMYK, four bytes a pixel, of the light that each ink leaves. `image` then has only alpha.
  Bytes inks;
};

// Each sets `problem` if it fails, and may throw std::bad_alloc.

/// Converts to sRGB, or for HDR to its primaries. Pixels that are sRGB already are not touched.
using ColorConverter = void (*)(Decoded& decoded, std::string& problem);

inline constexpr std::string_view kExrCutOff = "cut off";
/// Halves as they are stored. `size` is what the caller has checked against its limits.
using ExrReader = void (*)(ByteView bytes, ImageSize size, Decoded& decoded, std::string& problem);
using ExrWriter = void (*)(const Image& image, bool has_alpha, Bytes& out, std::string& problem);

}  // namespace databuild::texture
