// stb_image misreads OS/2 palettes and 56-byte headers, refuses run-length encoding and a gap
// before the pixels, and gives undefined colours past a short palette. So it is handed each file in
// one plain form: a version 4 header, a full palette, and unpacked rows.
#include <array>

#include "builders/texture/decode.h"

namespace databuild::texture {
namespace {

constexpr uint32_t kFileHeaderBytes = 14;
constexpr uint32_t kOs2HeaderBytes = 12;
constexpr uint32_t kInfoHeaderBytes = 40;
constexpr uint32_t kVersion3HeaderBytes = 56;
constexpr uint32_t kSecondOs2HeaderBytes = 64;
constexpr uint32_t kVersion4HeaderBytes = 108;
constexpr size_t kMasksOffset = kFileHeaderBytes + kInfoHeaderBytes;
constexpr size_t kAlphaMaskOffset = kMasksOffset + 12;
constexpr uint32_t kFourthByte = 0xFF000000;

enum Compression : uint32_t { kNone, kRle8, kRle4, kMasks, kMasksWithAlpha = 6 };

struct Layout {
  uint32_t header_bytes = 0;
  uint32_t pixels_offset = 0;
  uint16_t bits = 0;
  uint32_t compression = kNone;
  bool top_first = false;
  uint32_t alpha_mask = 0;
};

size_t RowBytes(uint32_t width, uint32_t bits) { return (size_t{width} * bits + 31) / 32 * 4; }

bool IsSupported(const Layout& layout) {
  const int bits = layout.bits;
  if (layout.compression == kRle8) return bits == 8;
  if (layout.compression == kRle4) return bits == 4;
  if (layout.compression == kMasks) return bits == 16 || bits == 32;
  return layout.compression == kNone &&
         (bits == 1 || bits == 4 || bits == 8 || bits == 16 || bits == 24 || bits == 32);
}

Result<Layout> ReadLayout(ByteView bytes) {
  Layout layout{LoadRaw<uint32_t>(bytes, 14), LoadRaw<uint32_t>(bytes, 10)};
  const bool os2 = layout.header_bytes == kOs2HeaderBytes;
  if ((!os2 && layout.header_bytes < kInfoHeaderBytes) ||
      layout.pixels_offset < uint64_t{kFileHeaderBytes} + layout.header_bytes) {
    return Corrupt("BMP", "its header is invalid");
  }
  if (layout.pixels_offset > bytes.size()) return CutOff("BMP");
  layout.bits = LoadRaw<uint16_t>(bytes, os2 ? 24 : 28);
  if (!os2) {
    layout.compression = LoadRaw<uint32_t>(bytes, 30);
    layout.top_first = LoadRaw<int32_t>(bytes, 22) < 0;
  }
  const bool has_alpha_mask =
      layout.compression == kMasksWithAlpha ||
      (layout.header_bytes >= kVersion3HeaderBytes && layout.header_bytes != kSecondOs2HeaderBytes);
  if (layout.compression == kMasksWithAlpha) layout.compression = kMasks;
  const size_t masks_end = kAlphaMaskOffset + (has_alpha_mask ? 4 : 0);
  if (layout.compression == kMasks && layout.pixels_offset < masks_end) {
    return Corrupt("BMP", "its header lacks its bit masks");
  }
  if (has_alpha_mask) layout.alpha_mask = LoadRaw<uint32_t>(bytes, kAlphaMaskOffset);
  if (!IsSupported(layout)) return Corrupt("BMP", "its pixel format is not supported");
  return layout;
}

// To rows of one palette index a byte. Pixels that the file skips take index 0.
Result<Bytes> UnpackRuns(ByteView data, ImageSize size, uint32_t bits) {
  const size_t row_bytes = RowBytes(size.width, 8);
  Bytes rows(row_bytes * size.height, '\0');
  uint64_t x = 0;
  uint64_t y = 0;
  const auto put = [&](uint8_t byte, size_t nth) {
    const int index = bits == 8 ? byte : nth % 2 == 0 ? byte >> 4 : byte & 15;
    if (x < size.width && y < size.height) rows[y * row_bytes + x] = static_cast<char>(index);
    ++x;
  };
  while (data.size() >= 2) {
    const auto [count, code] = LoadRaw<std::array<uint8_t, 2>>(data, 0);
    data.remove_prefix(2);
    if (count > 0) {
      for (size_t i = 0; i < count; ++i) put(code, i);
    } else if (code == 0) {
      x = 0;
      ++y;
    } else if (code == 1) {
      return rows;
    } else {
      const size_t length = code == 2 ? 2 : (code * bits + 15) / 16 * 2;
      if (data.size() < length) break;
      if (code == 2) {
        x += LoadRaw<uint8_t>(data, 0);
        y += LoadRaw<uint8_t>(data, 1);
      } else {
        for (size_t i = 0; i < code; ++i) put(data[i * bits / 8], i);
      }
      data.remove_prefix(length);
    }
  }
  return CutOff("BMP");
}

Bytes FullPalette(ByteView head, const Layout& layout) {
  const size_t entry_bytes = layout.header_bytes == kOs2HeaderBytes ? 3 : 4;
  const ByteView stored = head.substr(kFileHeaderBytes + layout.header_bytes);
  Bytes palette(256 * 4, '\0');
  for (size_t i = 0; i < std::min<size_t>(256, stored.size() / entry_bytes); ++i) {
    stored.copy(&palette[i * 4], 3, i * entry_bytes);
  }
  return palette;
}

// `head` is all that precedes the file's pixels.
Bytes PlainHead(ByteView head, const Layout& layout, ImageSize size) {
  Bytes out = "BM";
  out.resize(kFileHeaderBytes + kVersion4HeaderBytes);
  if (layout.bits <= 8) out += FullPalette(head, layout);
  const auto height = static_cast<int32_t>(size.height);
  StoreRaw(out, 10, static_cast<uint32_t>(out.size()));
  StoreRaw(out, 14, kVersion4HeaderBytes);
  StoreRaw(out, 18, size.width);
  StoreRaw(out, 22, layout.top_first ? -height : height);
  StoreRaw(out, 26, uint16_t{1});
  StoreRaw(out, 28, layout.bits);
  if (layout.compression == kMasks) {
    StoreRaw(out, 30, kMasks);
    head.copy(&out[kMasksOffset], kAlphaMaskOffset - kMasksOffset, kMasksOffset);
    StoreRaw(out, kAlphaMaskOffset, layout.alpha_mask);
  }
  return out;
}

}  // namespace

Result<Image> DecodeBmp(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings) {
  DB_ASSIGN(Layout layout, ReadLayout(bytes));
  ByteView rows = bytes.substr(layout.pixels_offset);
  Bytes unpacked;
  if (layout.compression == kRle8 || layout.compression == kRle4) {
    DB_ASSIGN(unpacked, UnpackRuns(rows, size, layout.bits));
    rows = unpacked;
    layout.bits = 8;
  }
  const size_t length = RowBytes(size.width, layout.bits) * size.height;
  if (rows.size() < length) return CutOff("BMP");
  Bytes plain = PlainHead(bytes.substr(0, layout.pixels_offset), layout, size);
  plain += rows.substr(0, length);
  DB_ASSIGN(Image image, DecodeWithStb(plain, size, "BMP"));
  // Without masks stb_image takes a fourth byte for alpha, which the format leaves unused.
  if (layout.compression != kMasks && layout.alpha_mask != kFourthByte) {
    MakeOpaque(image, "BMP", warnings);
  }
  return image;
}

}  // namespace databuild::texture
