// What Texture and the builders that refer to images agree on.
#pragma once
#include <string>
#include <string_view>

namespace databuild {

/// Colour whose alpha is coverage; colour whose alpha is not; numbers; a normal map.
inline constexpr std::string_view kBlendUse = "blend";
inline constexpr std::string_view kColorUse = "color";
inline constexpr std::string_view kDataUse = "data";
inline constexpr std::string_view kNormalUse = "normal";
/// Followed by the least alpha that is drawn, from 1 to 255.
inline constexpr std::string_view kCutoutUse = "cutout-";

/// Of the images of a target.
inline std::string ImageSuffix(std::string_view texture) {
  return texture == "web" ? "webp" : "ktx2";
}

}  // namespace databuild
