#include "builders/texture/plain_png.h"

#include <libdeflate.h>

#include <memory>
#include <vector>

namespace databuild::texture {
namespace png {
namespace {

struct PlainFile {
  size_t channels = 0;
  /// The parts of the deflated stream.
  std::vector<ByteView> parts;
};

std::optional<PlainFile> ReadChunks(ByteView rest) {
  using namespace std::string_view_literals;
  PlainFile file;
  ByteView before;
  for (rest.remove_prefix(8); rest.size() >= 12;) {
    const size_t length = BigEndian(rest, 0, 4);
    if (length > rest.size() - 12) break;
    const ByteView name = rest.substr(4, 4);
    const ByteView data = rest.substr(8, length);
    if (libdeflate_crc32(0, name.data(), length + 4) != BigEndian(rest, 8 + length, 4)) break;
    if (before.empty()) {
      if (name != "IHDR" || length != 13) break;
      file.channels = data.substr(8) == "\x08\x02\0\0\0"sv ? 3 : 4;
      if (file.channels == 4 && data.substr(8) != "\x08\x06\0\0\0"sv) break;
    } else if (name == "IDAT" && (file.parts.empty() || before == name)) {
      file.parts.push_back(data);
    } else if (name == "IEND" && !file.parts.empty()) {
      return file;
    } else if (name[0] < 'a' || name[0] > 'z' || name == "tRNS") {
      break;
    }
    before = name;
    rest.remove_prefix(12 + length);
  }
  return std::nullopt;
}

/// Into `size` bytes at `start` in `out`, which may grow within its capacity.
bool InflateExactly(const std::vector<ByteView>& parts, Bytes& out, size_t start, size_t size) {
  ByteView stream = parts[0];
  Bytes own;
  if (parts.size() > 1) {
    // The room that an image has for its mips usually holds the joined parts.
    const size_t most = parts.back().end() - parts.front().begin();
    Bytes& joined = out.capacity() - out.size() >= most ? out : own;
    const size_t before = joined.size();
    joined.reserve(before + most);
    for (const ByteView part : parts) joined += part;
    stream = ByteView(joined).substr(before);
  }
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (inflater == nullptr) throw std::bad_alloc();
  return libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), &out[start], size,
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

/// A pixel in the first four lanes.
using Wide = int16_t __attribute__((vector_size(16)));
using Narrow = uint8_t __attribute__((vector_size(16)));
using Whole = uint32_t __attribute__((vector_size(16)));

Wide LoadPixel(const uint8_t* bytes) {
  uint32_t pixel = 0;
  std::memcpy(&pixel, bytes, sizeof pixel);
  return std::bit_cast<Wide>(__builtin_shufflevector(std::bit_cast<Narrow>(Whole{pixel}), Narrow{},
                                                     0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
                                                     22, 7, 23));
}

uint32_t BytesOf(Wide pixel) {
  using Half = uint8_t __attribute__((vector_size(8)));
  return static_cast<uint32_t>(std::bit_cast<uint64_t>(__builtin_convertvector(pixel, Half)));
}

/// The nearest of the three to `left + above - corner`, by limits that take fewer steps from `left`
/// than the specification's distances do.
Wide Paeth(Wide left, Wide above, Wide corner) {
  const Wide limit = corner * 3 - above - left;
  const Wide low = left < above ? left : above;
  const Wide high = left < above ? above : left;
  return limit > low ? (high > limit ? corner : low) : high;
}

/// Reads four bytes for each pixel of `in`, which may overlap `out` if it lies far enough ahead.
template <typename Predict>
void Unfilter(const uint8_t* in, size_t channels, const uint8_t* prior, uint8_t* out,
              uint32_t width, const Predict& predict) {
  const uint32_t opaque = channels == 3 ? 0xFF000000 : 0;
  Wide left{};
  Wide corner{};
  for (size_t x = 0; x < width; ++x) {
    const Wide above = LoadPixel(prior + x * 4);
    left = (LoadPixel(in + x * channels) + predict(left, above, corner)) & 255;
    corner = above;
    const uint32_t pixel = BytesOf(left) | opaque;
    std::memcpy(out + x * 4, &pixel, sizeof pixel);
  }
}

bool UnfilterRows(const uint8_t* in, size_t channels, Image& image) {
  const std::vector<uint8_t> zeros(image.row_bytes());
  for (uint32_t y = 0; y < image.size.height; ++y, in += image.size.width * channels + 1) {
    const auto with = [&](const auto& predict) {
      Unfilter(in + 1, channels, y == 0 ? zeros.data() : image.Row(y - 1), image.Row(y),
               image.size.width, predict);
    };
    switch (*in) {
      case 0:
        with([](Wide, Wide, Wide) { return Wide{}; });
        break;
      case 1:
        with([](Wide left, Wide, Wide) { return left; });
        break;
      case 2:
        with([](Wide, Wide above, Wide) { return above; });
        break;
      case 3:
        with([](Wide left, Wide above, Wide) { return (left + above) >> 1; });
        break;
      case 4:
        with([](Wide left, Wide above, Wide corner) { return Paeth(left, above, corner); });
        break;
      default:
        return false;
    }
  }
  return true;
}

}  // namespace
}  // namespace png

// The filtered rows go at the end of the image's own bytes, so that each pixel is read before it
// is overwritten.
bool ReadPlainPng(ByteView png, Image& image) {
  const std::optional<png::PlainFile> file = png::ReadChunks(png);
  if (!file) return false;
  const size_t bytes = image.pixels.size();
  const size_t filtered = (image.size.width * file->channels + 1) * image.size.height;
  const size_t start = bytes + image.size.height - filtered;
  image.pixels.resize(start + filtered + 1);
  const bool is_read = png::InflateExactly(file->parts, image.pixels, start, filtered) &&
                       png::UnfilterRows(image.Row(0) + start, file->channels, image);
  image.pixels.resize(bytes);
  return is_read;
}

}  // namespace databuild::texture
