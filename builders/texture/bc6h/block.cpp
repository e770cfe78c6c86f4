#include "builders/texture/bc6h/block.h"

#include <algorithm>
#include <string_view>

#include "builders/texture/block_bits.h"
#include "builders/texture/image.h"
#include "core/text.h"

namespace databuild::texture::bc6h {
namespace {

struct Layout {
  int number;
  /// In the order stored. A field is a channel, an endpoint, a colon, and then its bit, or its
  /// first and last, in hexadecimal.
  std::string_view fields;
};

constexpr Layout kLayouts[] = {{15, "r0:09 g0:09 b0:09 r1:03 r0:fa g1:03 g0:fa b1:03 b0:fa"},
                               {11, "r0:09 g0:09 b0:09 r1:07 r0:ba g1:07 g0:ba b1:07 b0:ba"},
                               {7, "r0:09 g0:09 b0:09 r1:08 r0:a g1:08 g0:a b1:08 b0:a"},
                               {2,
                                "r0:09 g0:09 b0:09 r1:04 r0:a g2:03 g1:03 g0:a b3:0 g3:03 b1:03 "
                                "b0:a b3:1 b2:03 r2:04 b3:2 r3:04 b3:3"},
                               {6,
                                "r0:09 g0:09 b0:09 r1:03 r0:a g3:4 g2:03 g1:04 g0:a g3:03 b1:03 "
                                "b0:a b3:1 b2:03 r2:03 b3:0 b3:2 r3:03 g2:4 b3:3"},
                               {10,
                                "r0:09 g0:09 b0:09 r1:03 r0:a b2:4 g2:03 g1:03 g0:a b3:0 g3:03 "
                                "b1:04 b0:a b2:03 r2:03 b3:12 r3:03 b3:43"},
                               {3, "r0:09 g0:09 b0:09 r1:09 g1:09 b1:09"},
                               {0,
                                "g2:4 b2:4 b3:4 r0:09 g0:09 b0:09 r1:04 g3:4 g2:03 g1:04 b3:0 "
                                "g3:03 b1:04 b3:1 b2:03 r2:04 b3:2 r3:04 b3:3"},
                               {14,
                                "r0:08 b2:4 g0:08 g2:4 b0:08 b3:4 r1:04 g3:4 g2:03 g1:04 b3:0 "
                                "g3:03 b1:04 b3:1 b2:03 r2:04 b3:2 r3:04 b3:3"},
                               {18,
                                "r0:07 g3:4 b2:4 g0:07 b3:2 g2:4 b0:07 b3:34 r1:05 g2:03 g1:04 "
                                "b3:0 g3:03 b1:04 b3:1 b2:03 r2:05 r3:05"},
                               {22,
                                "r0:07 b3:0 b2:4 g0:07 g2:54 b0:07 g3:5 b3:4 r1:04 g3:4 g2:03 "
                                "g1:05 g3:03 b1:04 b3:1 b2:03 r2:04 b3:2 r3:04 b3:3"},
                               {26,
                                "r0:07 b3:1 b2:4 g0:07 b2:5 g2:4 b0:07 b3:54 r1:04 g3:4 g2:03 "
                                "g1:04 b3:0 g3:03 b1:05 b2:03 r2:04 b3:2 r3:04 b3:3"},
                               {1,
                                "g2:5 g3:45 r0:06 b3:01 b2:4 g0:06 b2:5 b3:2 g2:4 b0:06 b3:3 b3:54 "
                                "r1:05 g2:03 g1:05 g3:03 b1:05 b2:03 r2:05 r3:05"},
                               {30,
                                "r0:05 g3:4 b3:01 b2:4 g0:05 g2:5 b2:5 b3:2 g2:4 b0:05 g3:5 b3:3 "
                                "b3:54 r1:05 g2:03 g1:05 g3:03 b1:05 b2:03 r2:05 r3:05"}};

Mode ModeOf(const Layout& layout) {
  const auto digit = [](char c) { return static_cast<uint8_t>(c >= 'a' ? c - 'a' + 10 : c - '0'); };
  Mode mode{.number = layout.number};
  for (const std::string_view field : Split(layout.fields, ' ')) {
    const auto channel = static_cast<uint8_t>(std::string_view("rgb").find(field[0]));
    const uint8_t endpoint = digit(field[1]);
    const uint8_t last = digit(field.back());
    for (uint8_t place = digit(field[3]);; place += place < last ? 1 : -1) {
      mode.layout.push_back({endpoint, channel, place});
      int& bits = endpoint == 0 ? mode.bits : mode.other_bits[channel];
      bits = std::max(bits, place + 1);
      if (place == last) break;
    }
    if (endpoint > 1) mode.regions = 2;
  }
  return mode;
}

int SignExtend(int value, int bits) {
  const int sign = 1 << (bits - 1);
  return ((value & (2 * sign - 1)) ^ sign) - sign;
}

int UnquantizeSigned(int value, int bits) {
  if (bits == 16 || value == 0) return value;
  const int size = std::abs(value);
  const int wide = size >= (1 << (bits - 1)) - 1 ? 0x7FFF : ((size << 15) + 0x4000) >> (bits - 1);
  return value < 0 ? -wide : wide;
}

Endpoints TakeEndpoints(BitReader& reader, const Mode& mode, bool is_signed) {
  Endpoints stored{};
  for (const Mode::Bit& bit : mode.layout)
    stored[bit.endpoint][bit.channel] |= reader.Take(1) << bit.place;
  Endpoints ends{};
  for (int end = 0; end < mode.regions * 2; ++end) {
    for (size_t c = 0; c < 3; ++c) {
      int value = stored[end][c];
      if (end > 0 && mode.has_differences())
        value = (stored[0][c] + SignExtend(value, mode.other_bits[c])) & ((1 << mode.bits) - 1);
      ends[end][c] = is_signed ? UnquantizeSigned(SignExtend(value, mode.bits), mode.bits)
                               : Unquantize(value, mode.bits);
    }
  }
  return ends;
}

}  // namespace

std::span<const Mode> Modes() {
  static const std::vector<Mode> modes = [] {
    std::vector<Mode> all;
    for (const Layout& layout : kLayouts) all.push_back(ModeOf(layout));
    return all;
  }();
  return modes;
}

int Unquantize(int value, int bits) {
  if (bits == 16 || value == 0) return value;
  return value == (1 << bits) - 1 ? 0xFFFF : ((value << 16) + 0x8000) >> bits;
}

bool Holds(const Mode& mode, const Endpoints& endpoints) {
  for (int end = 1; mode.has_differences() && end < mode.regions * 2; ++end) {
    for (size_t c = 0; c < 3; ++c) {
      const int difference = endpoints[end][c] - endpoints[0][c];
      if (SignExtend(difference, mode.other_bits[c]) != difference) return false;
    }
  }
  return true;
}

void Pack(const Block& block, char* out) {
  const Mode& mode = *block.mode;
  BitWriter writer;
  writer.Put(mode.number, mode.number < 2 ? 2 : 5);
  for (const Mode::Bit& bit : mode.layout) {
    int value = block.endpoints[bit.endpoint][bit.channel];
    if (bit.endpoint > 0 && mode.has_differences()) value -= block.endpoints[0][bit.channel];
    writer.Put(value >> bit.place & 1, 1);
  }
  if (mode.regions == 2) writer.Put(block.partition, kPartitionBits);
  const uint16_t anchors = bc7::PartitionsInto(mode.regions)[block.partition].anchors;
  for (size_t i = 0; i < kPixels; ++i)
    writer.Put(block.indices[i], mode.index_bits() - (anchors >> i & 1));
  writer.CopyTo(out);
}

void Decode(const char* bytes, bool is_signed, uint8_t* out) {
  // A reserved mode is black.
  std::array<std::array<uint16_t, 4>, kPixels> pixels{};
  pixels.fill({0, 0, 0, kHalfOne});
  BitReader reader(bytes);
  int number = reader.Take(2);
  if (number >= 2) number |= reader.Take(3) << 2;
  const std::span<const Mode> modes = Modes();
  if (const auto mode = std::ranges::find(modes, number, &Mode::number); mode != modes.end()) {
    const Endpoints ends = TakeEndpoints(reader, *mode, is_signed);
    const bc7::Partition& partition =
        bc7::PartitionsInto(mode->regions)[reader.Take(mode->regions == 2 ? kPartitionBits : 0)];
    for (size_t i = 0; i < kPixels; ++i) {
      const int bits = mode->index_bits();
      const int weight = IndexWeight(reader.Take(bits - (partition.anchors >> i & 1)), bits);
      const int first = 2 * (partition.members[1] >> i & 1);
      for (size_t c = 0; c < 3; ++c) {
        const int value = BlendEnds(ends[first][c], ends[first + 1][c], weight);
        pixels[i][c] =
            ToHalfBits(std::abs(value) * (is_signed ? 2 : 1)) | (value < 0 ? kHalfSign : 0);
      }
    }
  }
  std::memcpy(out, pixels.data(), sizeof pixels);
}

}  // namespace databuild::texture::bc6h
