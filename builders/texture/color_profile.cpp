#include "builders/texture/color_profile.h"

#include "core/platform/module.h"

namespace databuild::texture {
namespace {

// As if the inks were ideal, which is all that can be done without a profile.
void MixInks(Decoded& decoded) {
  const auto* light = reinterpret_cast<const uint8_t*>(decoded.inks.data());
  uint8_t* pixels = decoded.image.Row(0);
  for (size_t at = 0; at < decoded.inks.size(); at += 4) {
    for (size_t c = 0; c < 3; ++c) pixels[at + c] = (light[at + c] * light[at + 3] + 127) / 255;
  }
}

bool HasProfileHeader(ByteView profile) {
  return profile.size() > 128 && profile.substr(36, 4) == "acsp";
}

}  // namespace

Status ConvertColors(Decoded& decoded, Meaning meaning, std::vector<Diagnostic>& warnings) {
  MixInks(decoded);
  if (meaning == Meaning::kData || (!decoded.profile && !decoded.primaries)) return {};
  std::string problem;
  if (decoded.profile && !HasProfileHeader(*decoded.profile)) {
    problem = "it is damaged";
  } else {
    DB_ASSIGN(void* const convert, LoadModuleFunction("profiles", "DataBuildConvertColors"));
    reinterpret_cast<ColorConverter>(convert)(decoded, problem);
  }
  if (problem.empty()) return {};
  warnings.push_back(Warning(codes::kTextureProfile,
                             "the colour profile is ignored, because " + problem,
                             "convert the image to sRGB in an editor, and save it again"));
  return {};
}

}  // namespace databuild::texture
