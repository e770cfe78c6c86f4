// The partition and anchor tables of the Khronos Data Format Specification.
#include "builders/texture/bc7/partitions.h"

#include <string_view>

namespace databuild::texture::bc7 {
namespace {

// Four rows of pixels. The letter is the subset, and a capital is its anchor.
using Drawings = std::array<std::string_view, 64>;

// clang-format off
constexpr Drawings kTwoSubsets = {
    "Aabb aabb aabb aabB", "Aaab aaab aaab aaaB", "Abbb abbb abbb abbB", "Aaab aabb aabb abbB",
    "Aaaa aaab aaab aabB", "Aabb abbb abbb bbbB", "Aaab aabb abbb bbbB", "Aaaa aaab aabb abbB",
    "Aaaa aaaa aaab aabB", "Aabb abbb bbbb bbbB", "Aaaa aaab abbb bbbB", "Aaaa aaaa aaab abbB",
    "Aaab abbb bbbb bbbB", "Aaaa aaaa bbbb bbbB", "Aaaa bbbb bbbb bbbB", "Aaaa aaaa aaaa bbbB",
    "Aaaa baaa bbba bbbB", "AbBb aaab aaaa aaaa", "Aaaa aaaa Baaa bbba", "AbBb aabb aaab aaaa",
    "AaBb aaab aaaa aaaa", "Aaaa baaa Bbaa bbba", "Aaaa aaaa Baaa bbaa", "Abbb aabb aabb aaaB",
    "AaBb aaab aaab aaaa", "Aaaa baaa Baaa bbaa", "AbBa abba abba abba", "AaBb abba abba bbaa",
    "Aaab abbb Bbba baaa", "Aaaa bbbb Bbbb aaaa", "AbBb aaab baaa bbba", "AaBb baab baab bbaa",
    "Abab abab abab abaB", "Aaaa bbbb aaaa bbbB", "Abab baBa abab baba", "Aabb aabb Bbaa bbaa",
    "AaBb bbaa aabb bbaa", "Abab abab Baba baba", "Abba baab abba baaB", "Abab baba baba abaB",
    "AbBb aabb bbaa bbba", "Aaab aabb Bbaa baaa", "AaBb aaba abaa bbaa", "AaBb babb bbab bbaa",
    "AbBa baab baab abba", "Aabb bbaa bbaa aabB", "Abba abba baab baaB", "Aaaa abBa abba aaaa",
    "Abaa bbBa abaa aaaa", "AaBa abbb aaba aaaa", "Aaaa aaBa abbb aaba", "Aaaa abaa Bbba abaa",
    "Abba bbaa baab aabB", "Aabb abba bbaa baaB", "AbBa aabb baab bbaa", "AaBb baab bbaa abba",
    "Abba bbaa bbaa baaB", "Abba aabb aabb baaB", "Abbb bbba baaa aaaB", "Aaab baaa bbba abbB",
    "Aaaa bbbb aabb aabB", "AaBb aabb bbbb aaaa", "AaBa aaba bbba bbba", "Abaa abaa abbb abbB",
};
constexpr Drawings kThreeSubsets = {
    "AabB aabb accb cccC", "AaaB aabb Ccbb cccb", "Aaaa caab Ccbb ccbB", "AccC aacc aabb abbB",
    "Aaaa aaaa Bbcc bbcC", "AabB aabb aacc aacC", "AacC aacc bbbb bbbB", "Aabb aabb Ccbb ccbB",
    "Aaaa aaaa Bbbb cccC", "Aaaa bbbb Bbbb cccC", "Aaaa bbBb cccc cccC", "Aabc aaBc aabc aabC",
    "Abbc abBc abbc abbC", "Abcc aBcc abcc abcC", "AabB abbc bbcc bccC", "AabB caab Ccaa ccca",
    "AaaB aabb abbc bbcC", "AbbB aabb Caab ccaa", "Aaaa bbcc Bbcc bbcC", "AacC aacc aacc bbbB",
    "AbbB abbb accc accC", "AaaB aaab Cccb cccb", "Aaaa aaBb abcc abcC", "Aaaa bbaa CcBa ccba",
    "AbcC aBcc aabb aaaa", "Aabc aabc Bbcc cccC", "Abba bcCb Bccb abba", "Aaaa abBa bcCb bccb",
    "Aacc bbac Bbac aacC", "Abba aBba caac cccC", "Aabb abcc abCc aabB", "Aaaa caaa Ccbb cccB",
    "Aaaa aaac Bbcc bccC", "AccC aacc aabc aabB", "AabB aabc aacc accC", "Abca aBca abCa abca",
    "Aaaa bbBb ccCc aaaa", "Abca bcab CaBc abca", "Abca cabc BCab abca", "Aabb ccaa bbCc aabB",
    "Aabb bbCc ccaa aabB", "AbaB abab cccc cccC", "Aaaa aaaa Cbcb cbcB", "Aacc bBcc aacc bbcC",
    "AacC aabb aacc aabB", "Acca bcCb acca bccB", "Abab ccCc cccc abaB", "Aaaa cbcb Cbcb cbcB",
    "AbaB abab abab cccC", "AccC abbb accc abbB", "Aaac bBbc aaac bbbC", "Aaaa cBbc cbbc cbbC",
    "Accc aBbb abbb accC", "Aaac bbbc Bbbc aaaC", "Abba aBba abba cccC", "Aaaa aaaa cbBc cbbC",
    "Abba aBba cccc cccC", "Aacc aabb aaBb aacC", "Aacc bbcc Bbcc aacC", "Aaaa aaaa aaaa cBbC",
    "AaaC aaab aaac aaaB", "Accc bccc accc BccC", "AbaB cccc cccc cccC", "AbbB cabb Ccab ccca",
};
// clang-format on

constexpr std::array<Partition, 64> Parse(const Drawings& drawings) {
  std::array<Partition, 64> partitions{};
  for (size_t i = 0; i < drawings.size(); ++i) {
    uint32_t pixel = 1;
    for (const char letter : drawings[i]) {
      if (letter == ' ') continue;
      const bool is_anchor = letter < 'a';
      partitions[i].members[letter - (is_anchor ? 'A' : 'a')] |= pixel;
      if (is_anchor) partitions[i].anchors |= pixel;
      pixel <<= 1;
    }
  }
  return partitions;
}

constexpr std::array<Partition, 1> kWhole = {{{.members = {0xFFFF}, .anchors = 1}}};
constexpr auto kHalves = Parse(kTwoSubsets);
constexpr auto kThirds = Parse(kThreeSubsets);

}  // namespace

std::span<const Partition> PartitionsInto(int subsets) {
  if (subsets == 1) return kWhole;
  return subsets == 2 ? kHalves : kThirds;
}

}  // namespace databuild::texture::bc7
