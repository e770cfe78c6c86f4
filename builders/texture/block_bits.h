// What the 128-bit blocks of BC6H and BC7 share. Bits go from the lowest.
#pragma once
#include <array>
#include <cstdint>
#include <cstring>

namespace databuild::texture {

/// Of a block in any BC format.
inline constexpr size_t kPixels = 16;

class BitWriter {
 public:
  void Put(uint64_t value, int bits) {
    const int shift = used_ % 64;
    if (bits > 0) words_[used_ / 64] |= value << shift;
    if (shift + bits > 64) words_[1] |= value >> (64 - shift);
    used_ += bits;
  }
  void CopyTo(char* out) const { std::memcpy(out, words_.data(), sizeof words_); }

 private:
  std::array<uint64_t, 2> words_{};
  int used_ = 0;
};

class BitReader {
 public:
  explicit BitReader(const char* block) { std::memcpy(words_.data(), block, sizeof words_); }

  /// At most 16.
  int Take(int bits) {
    if (bits == 0) return 0;
    const auto value = static_cast<int>(words_[0] & ((1U << bits) - 1));
    words_ = {words_[0] >> bits | words_[1] << (64 - bits), words_[1] >> bits};
    return value;
  }

 private:
  std::array<uint64_t, 2> words_{};
};

/// The second endpoint's share, out of 64.
constexpr int IndexWeight(int index, int bits) {
  const int last = (1 << bits) - 1;
  return (index * 64 + last / 2) / last;
}

constexpr int BlendEnds(int first, int second, int weight) {
  return (first * (64 - weight) + second * weight + 32) >> 6;
}

}  // namespace databuild::texture
