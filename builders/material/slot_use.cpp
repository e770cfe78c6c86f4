#include "builders/material/slot_use.h"

#include <algorithm>
#include <vector>

#include "builders/image_uses.h"

namespace databuild {
namespace {

constexpr std::string_view kNormalWords[] = {"normal", "normalmap", "normals", "nrm"};
constexpr std::string_view kDataWords[] = {
    "ao",        "arm",       "bump",  "displacement", "gloss",     "glossiness",
    "height",    "heightmap", "mask",  "metal",        "metallic",  "metalness",
    "occlusion", "orm",       "rough", "roughness",    "smoothness"};
constexpr std::string_view kColorWords[] = {"albedo",  "basecolor", "color",   "colour",
                                            "diffuse", "emission",  "emissive"};

// Of `u_detailNormal2`: u, detail, normal.
std::vector<std::string> WordsOfSlot(std::string_view slot) {
  std::vector<std::string> words(1);
  bool after_lower = false;
  for (const char c : slot) {
    const bool lower = c >= 'a' && c <= 'z';
    const bool upper = c >= 'A' && c <= 'Z';
    if (!lower && (!upper || after_lower)) words.emplace_back();
    if (lower || upper) words.back() += static_cast<char>(c | 0x20);
    after_lower = lower;
  }
  return words;
}

}  // namespace

std::string_view UseOfMaterialSlot(std::string_view slot) {
  const std::vector<std::string> words = WordsOfSlot(slot);
  const auto has = [&](const auto& known) {
    return std::ranges::find_first_of(words, known) != words.end();
  };
  // A packed image is colour if any of it is, and data if it is more than normals.
  if (has(kColorWords) && std::ranges::count(words, "mask") == 0)
    return has(kDataWords) ? kColorUse : kBlendUse;
  return has(kDataWords) ? kDataUse : has(kNormalWords) ? kNormalUse : "";
}

}  // namespace databuild
