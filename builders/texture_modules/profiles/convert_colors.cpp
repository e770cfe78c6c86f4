#include <lcms2.h>

#include <memory>
#include <vector>

#include "builders/texture/decoded.h"
#include "core/platform/host.h"

namespace databuild::texture {
namespace {

using Profile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;
using Transform = std::unique_ptr<void, void (*)(cmsHTRANSFORM)>;

constexpr std::array<float, 8> kSrgbPrimaries = {0.64F, 0.33F, 0.3F,    0.6F,
                                                 0.15F, 0.06F, 0.3127F, 0.329F};

Profile LinearProfile(const std::array<float, 8>& xy) {
  const std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve*)> line(cmsBuildGamma(nullptr, 1),
                                                                    cmsFreeToneCurve);
  const std::array curves = {line.get(), line.get(), line.get()};
  const cmsCIExyYTRIPLE primaries = {{xy[0], xy[1], 1}, {xy[2], xy[3], 1}, {xy[4], xy[5], 1}};
  const cmsCIExyY white = {xy[6], xy[7], 1};
  return {cmsCreateRGBProfile(&white, &primaries, curves.data()), cmsCloseProfile};
}

// As image editors convert by default.
Transform ToSrgb(const Profile& from, uint32_t in, uint32_t out, uint32_t flags = 0) {
  const Profile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  return {cmsCreateTransform(from.get(), in, srgb.get(), out, INTENT_RELATIVE_COLORIMETRIC,
                             cmsFLAGS_BLACKPOINTCOMPENSATION | flags),
          cmsDeleteTransform};
}

// There are many sRGB profiles, which differ in their rounding alone.
bool IsSrgbAlready(const Profile& profile, bool grey) {
  std::vector<std::array<uint8_t, 3>> probes;
  for (int level = 0; level < 256; level += 15) probes.emplace_back().fill(level);
  for (int i = 0; !grey && i < 27; ++i) {
    const auto level = [](int digit) { return static_cast<uint8_t>(48 + digit % 3 * 88); };
    probes.push_back({level(i), level(i / 3), level(i / 9)});
  }
  const Transform transform =
      ToSrgb(profile, grey ? TYPE_GRAY_8 : TYPE_RGB_8, TYPE_RGB_8, cmsFLAGS_NOOPTIMIZE);
  return transform != nullptr && std::ranges::all_of(probes, [&](const auto& probe) {
           std::array<uint8_t, 3> seen{};
           cmsDoTransform(transform.get(), probe.data(), seen.data(), 1);
           return std::ranges::equal(probe, seen,
                                     [](int a, int b) { return std::abs(a - b) <= 1; });
         });
}

bool IsGrey(const Image& image) {
  const size_t channel = image.pixel_bytes() / 4;
  for (size_t at = 0; at < image.pixels.size(); at += image.pixel_bytes()) {
    if (std::memcmp(&image.pixels[at], &image.pixels[at + channel], 2 * channel) != 0) return false;
  }
  return true;
}

// Alpha is an extra channel, which a transform leaves as it is.
bool ConvertNumbers(const Profile& profile, bool grey, Decoded& decoded) {
  Image& image = decoded.image;
  const bool cmyk = !decoded.inks.empty();
  if (!cmyk && IsSrgbAlready(profile, grey)) return true;
  const uint32_t rgba = image.deep ? TYPE_RGBA_16 : TYPE_RGBA_8;
  const uint32_t first_of_four =
      COLORSPACE_SH(PT_GRAY) | CHANNELS_SH(1) | EXTRA_SH(3) | BYTES_SH(image.deep ? 2 : 1);
  // The library's tables for these are too coarse near black.
  const uint32_t flags = grey || image.deep ? cmsFLAGS_NOOPTIMIZE : 0;
  const Transform transform = ToSrgb(profile,
                                     cmyk   ? TYPE_CMYK_8_REV
                                     : grey ? first_of_four
                                            : rgba,
                                     rgba, flags);
  if (transform == nullptr) return false;
  cmsDoTransform(transform.get(), cmyk ? decoded.inks.data() : image.pixels.data(),
                 image.pixels.data(), image.size.pixels());
  return true;
}

// HDR values are linear whatever the profile's curves say, so only its primaries count.
bool ConvertLight(const Profile& profile, Image& image) {
  constexpr std::array<float, 9> kIdentity = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  const Profile linear = LinearProfile(kSrgbPrimaries);
  const Transform transform(
      cmsCreateTransform(profile.get(), TYPE_RGB_FLT, linear.get(), TYPE_RGB_FLT,
                         INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE),
      cmsDeleteTransform);
  if (transform == nullptr) return false;
  std::array<float, 9> matrix{};
  cmsDoTransform(transform.get(), kIdentity.data(), matrix.data(), 3);
  if (!std::ranges::all_of(matrix, [](float value) { return std::abs(value) < 100; })) return false;
  if (std::ranges::equal(matrix, kIdentity,
                         [](float a, float b) { return std::abs(a - b) < 0.002F; }))
    return true;
  for (size_t at = 0; at < image.pixels.size(); at += image.pixel_bytes()) {
    const auto stored = LoadRaw<std::array<uint16_t, 3>>(image.pixels, at);
    for (size_t c = 0; c < 3; ++c) {
      float light = 0;
      for (size_t from = 0; from < 3; ++from)
        light += FromHalf(stored[from]) * matrix[from * 3 + c];
      StoreRaw(image.pixels, at + c * 2, ToHalf(std::max(light, 0.0F)));
    }
  }
  return true;
}

std::string Convert(Decoded& decoded) {
  const Profile profile =
      decoded.profile
          ? Profile(cmsOpenProfileFromMem(decoded.profile->data(), decoded.profile->size()),
                    cmsCloseProfile)
          : LinearProfile(decoded.primaries.value_or(kSrgbPrimaries));
  if (profile == nullptr) return "it is damaged";
  const cmsColorSpaceSignature space = cmsGetColorSpace(profile.get());
  const bool grey = space == cmsSigGrayData;
  const bool fits = decoded.inks.empty() ? space == cmsSigRgbData || (grey && IsGrey(decoded.image))
                                         : space == cmsSigCmykData;
  if (!fits) return "it is for other channels than the image has";
  const bool converted = decoded.image.hdr ? grey || ConvertLight(profile, decoded.image)
                                           : ConvertNumbers(profile, grey, decoded);
  return converted ? "" : "it gives no way to sRGB";
}

}  // namespace

DATABUILD_EXPORT void DataBuildConvertColors(Decoded& decoded, std::string& problem) {
  problem = Convert(decoded);
}

}  // namespace databuild::texture
