#include "builders/texture/image_size.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "builders/texture/tiff_directory.h"

namespace databuild {
namespace {

using namespace std::string_view_literals;

bool LooksLikeTga(ByteView head) {
  if (head.size() < 18) return false;
  const int type = head[2] & ~8;  // 8 marks run-length encoding.
  const int bits = LoadRaw<uint8_t>(head, 16);
  return (head[1] == 0 || head[1] == 1) && type >= 1 && type <= 3 &&
         (bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32);
}

ImageSize PngSize(ByteView head) {
  if (head.size() < 24 || head.substr(12, 4) != "IHDR") return {};
  return {BigEndian(head, 16, 4), BigEndian(head, 20, 4)};
}

ImageSize JpegSize(ByteView head) {
  // Searching for each marker steps over the stray bytes that some writers leave between them.
  for (size_t at = 2; (at = head.find('\xFF', at)) != ByteView::npos && at + 9 <= head.size();) {
    const int marker = LoadRaw<uint8_t>(head, at + 1);
    const bool is_table = marker == 0xC4 || marker == 0xC8 || marker == 0xCC;
    if (marker >= 0xC0 && marker <= 0xCF && !is_table) {
      return {BigEndian(head, at + 7, 2), BigEndian(head, at + 5, 2)};
    }
    const bool has_length = marker > 1 && marker != 0xFF && (marker < 0xD0 || marker > 0xD9);
    at += has_length ? 2 + BigEndian(head, at + 2, 2) : 1;
  }
  return {};
}

ImageSize BmpSize(ByteView head) {
  if (head.size() < 26) return {};
  if (LoadRaw<uint32_t>(head, 14) == 12) {
    return {LoadRaw<uint16_t>(head, 18), LoadRaw<uint16_t>(head, 20)};
  }
  // A negative height means that the top row comes first.
  const int64_t height = LoadRaw<int32_t>(head, 22);
  return {LoadRaw<uint32_t>(head, 18), static_cast<uint32_t>(std::abs(height))};
}

uint32_t TakeNumber(ByteView& text, ByteView label) {
  if (!text.starts_with(label)) return 0;
  uint32_t value = 0;
  const char* end = std::from_chars(text.data() + label.size(), text.end(), value).ptr;
  text.remove_prefix(end - text.data());
  return value;
}

ImageSize HdrSize(ByteView head) {
  const size_t blank_line = head.find("\n\n");
  if (blank_line == ByteView::npos) return {};
  ByteView line = head.substr(blank_line + 2);
  const uint32_t height = TakeNumber(line, "-Y ");
  const uint32_t width = TakeNumber(line, " +X ");
  return line.starts_with('\n') ? ImageSize{width, height} : ImageSize{};
}

ImageSize PsdSize(ByteView head) {
  if (head.size() < 26) return {};
  return {BigEndian(head, 18, 4), BigEndian(head, 14, 4)};
}

ImageSize TiffSize(ByteView head) {
  const texture::TiffDirectory tags(head);
  const auto side = [&](texture::TiffTag tag) {
    return static_cast<uint32_t>(std::min<uint64_t>(tags.Number(tag, 0), UINT32_MAX));
  };
  return {side(texture::TiffTag::kWidth), side(texture::TiffTag::kHeight)};
}

ImageSize WebpSize(ByteView head) {
  if (head.size() < 25) return {};
  const ByteView chunk = head.substr(12, 4);
  if (chunk == "VP8L") {
    const auto bits = LoadRaw<uint32_t>(head, 21);
    return {(bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1};
  }
  if (head.size() < 30) return {};
  if (chunk == "VP8X")
    return {(LoadRaw<uint32_t>(head, 23) >> 8) + 1, (LoadRaw<uint32_t>(head, 26) >> 8) + 1};
  return {LoadRaw<uint16_t>(head, 26) & 0x3FFFU, LoadRaw<uint16_t>(head, 28) & 0x3FFFU};
}

// An attribute is a name, a type, a length and a value. An empty name ends the header.
ImageSize ExrSize(ByteView head) {
  for (size_t at = 8; at < head.size() && head[at] != '\0';) {
    const size_t name_end = std::min(head.find('\0', at), head.size());
    const size_t value = std::min(head.find('\0', name_end + 1), head.size()) + 5;
    if (value + 16 > head.size()) break;
    if (head.substr(at, name_end - at) == "displayWindow") {
      const auto [left, top, right, bottom] = LoadRaw<std::array<uint32_t, 4>>(head, value);
      return {right - left + 1, bottom - top + 1};
    }
    at = value + LoadRaw<uint32_t>(head, value - 4);
  }
  return {};
}

ImageSize DdsSize(ByteView head) {
  if (head.size() < 20) return {};
  return {LoadRaw<uint32_t>(head, 16), LoadRaw<uint32_t>(head, 12)};
}

ImageSize Ktx2Size(ByteView head) {
  if (head.size() < 28) return {};
  // A texture of one dimension has no height.
  return {LoadRaw<uint32_t>(head, 20), std::max(LoadRaw<uint32_t>(head, 24), 1U)};
}

ImageSize DeclaredSize(ByteView head) {
  switch (SniffImage(head)) {
    case ImageKind::kPng:
      return PngSize(head);
    case ImageKind::kJpeg:
      return JpegSize(head);
    case ImageKind::kBmp:
      return BmpSize(head);
    case ImageKind::kHdr:
      return HdrSize(head);
    case ImageKind::kTga:
      return {LoadRaw<uint16_t>(head, 12), LoadRaw<uint16_t>(head, 14)};
    case ImageKind::kPsd:
      return PsdSize(head);
    case ImageKind::kTiff:
      return TiffSize(head);
    case ImageKind::kWebp:
      return WebpSize(head);
    case ImageKind::kExr:
      return ExrSize(head);
    case ImageKind::kDds:
      return DdsSize(head);
    case ImageKind::kKtx2:
      return Ktx2Size(head);
    case ImageKind::kUnknown:
      break;
  }
  return {};
}

}  // namespace

uint32_t BigEndian(ByteView bytes, size_t offset, size_t length) {
  uint32_t value = 0;
  for (const char byte : bytes.substr(offset, length)) value = value << 8 | uint8_t(byte);
  return value;
}

ImageKind SniffImage(ByteView head) {
  if (head.starts_with("\x89PNG")) return ImageKind::kPng;
  if (head.starts_with("\xFF\xD8")) return ImageKind::kJpeg;
  if (head.starts_with("BM")) return ImageKind::kBmp;
  if (head.starts_with("#?RADIANCE\n") || head.starts_with("#?RGBE\n")) return ImageKind::kHdr;
  if (head.starts_with("8BPS")) return ImageKind::kPsd;
  for (const ByteView mark : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (head.starts_with(mark)) return ImageKind::kTiff;
  }
  if (head.size() >= 12 && head.starts_with("RIFF") && head.substr(8, 4) == "WEBP")
    return ImageKind::kWebp;
  if (head.starts_with("v/1\1")) return ImageKind::kExr;
  if (head.starts_with("DDS ")) return ImageKind::kDds;
  if (head.starts_with(kKtx2Identifier)) return ImageKind::kKtx2;
  return LooksLikeTga(head) ? ImageKind::kTga : ImageKind::kUnknown;
}

bool IsAnimatedWebp(ByteView head) {
  return SniffImage(head) == ImageKind::kWebp && head.size() > 20 && head.substr(12, 4) == "VP8X" &&
         (head[20] & 2) != 0;
}

std::optional<ImageSize> PeekImageSize(ByteView head) {
  const ImageSize size = DeclaredSize(head);
  if (size.pixels() == 0) return std::nullopt;
  return size;
}

}  // namespace databuild
