// The input is a PSD or TIFF file.
#include "builders/texture/decode.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

using namespace std::string_view_literals;

// Of 2x2 pixels in one strip. The further tags are each a number and its value.
Bytes Tiff(ByteView strip, std::vector<std::array<uint16_t, 2>> tags) {
  const auto length = static_cast<uint16_t>(strip.size());
  tags.insert(tags.end(), {{256, 2}, {257, 2}, {273, 8}, {279, length}, {284, 1}, {274, 1}});
  Bytes file = Bytes("II*\0"sv) + Raw(8 + length) + Bytes(strip);
  file += Raw(static_cast<uint16_t>(tags.size()));
  for (const auto& [tag, value] : tags) file += Raw(tag, uint16_t{3}, 1, uint32_t{value});
  return file;
}

// Of 2x1 grey pixels with transparency, and one resource.
Bytes Psd(ByteView picture) {
  return Bytes("8BPS\0\1\0\0\0\0\0\0\0\2\0\0\0\1\0\0\0\2\0\x08\0\1\0\0\0\0"sv)
      .append(
          "\0\0\0\x0E"
          "8BIM\4\x17\0\0\0\0\0\2\0\1"sv)
      .append("\0\0\0\6\0\0\0\2\xFF\xFF"sv)
      .append(picture);
}

}  // namespace

bool Fuzz(ByteView file) {
  if (SniffImage(file) != ImageKind::kPsd && SniffImage(file) != ImageKind::kTiff) return false;
  const ImageSize size = PeekImageSize(file).value_or(ImageSize{});
  std::vector<Diagnostic> warnings;
  const Result<texture::Image> image =
      texture::DecodeImage(file, warnings, texture::Meaning::kData);
  if (!image.ok()) return false;
  Require(image->pixels.size() == size.pixels() * image->pixel_bytes(), "every pixel is there");
  return true;
}

std::vector<Bytes> Seeds() {
  return {Psd("\0\0abcd"sv), Psd("\0\1\0\2\0\3\xFFz\1ab"sv), Tiff("ab", {{258, 4}, {262, 0}}),
          Tiff("abcdefghijklmnop", {{258, 8}, {262, 2}, {277, 4}, {338, 1}}),
          Tiff("\xE1z", {{258, 16}, {259, 32773}, {262, 5}, {277, 4}}),
          Tiff("abcdefgh", {{258, 16}, {339, 3}}),
          // Clear, a byte, and two phrases.
          Tiff("\x80\x18\x60\x50\x30", {{258, 8}, {259, 5}, {317, 2}})};
}

}  // namespace databuild::fuzz
