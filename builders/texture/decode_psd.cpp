// The merged picture, by the Adobe Photoshop File Formats Specification. stb_image reads only RGB,
// and takes a saved selection for transparency.
#include "builders/texture/decode.h"
#include "builders/texture/raster.h"
#include "builders/texture/unpack.h"

namespace databuild::texture {
namespace {

/// Past the end, it gives nothing and zeros.
class PsdCursor {
 public:
  explicit PsdCursor(ByteView bytes) : rest_(bytes) {}

  bool ran_out() const { return ran_out_; }
  ByteView Take(size_t length) {
    ran_out_ |= length > rest_.size();
    const ByteView taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  uint32_t Number(size_t length) { return BigEndian(Take(length), 0, length); }
  /// A length, that many bytes, and padding to a multiple.
  ByteView Section(size_t multiple = 1) {
    const ByteView section = Take(Number(4));
    Take((multiple - section.size() % multiple) % multiple);
    return section;
  }

 private:
  ByteView rest_;
  bool ran_out_ = false;
};

constexpr uint32_t kPsdGrey = 1;
constexpr uint32_t kPsdIndexed = 2;
constexpr uint32_t kPsdRgb = 3;
constexpr uint32_t kPsdCmyk = 4;
constexpr uint32_t kProfileResource = 1039;
constexpr uint32_t kClearIndexResource = 1047;
constexpr uint32_t kVersionResource = 1057;

std::optional<ByteView> FindResource(ByteView resources, uint32_t wanted) {
  for (PsdCursor cursor(resources); cursor.Take(4).size() == 4;) {
    const uint32_t id = cursor.Number(2);
    cursor.Take(cursor.Number(1) | 1);  // A name, padded to an even length with its own.
    const ByteView data = cursor.Section(2);
    if (id == wanted) return data;
  }
  return std::nullopt;
}

// Negative when the channel after the colours is the merged picture's transparency. Documents of 16
// and 32 bits keep their layers in a tagged block.
int LayerCount(ByteView section) {
  PsdCursor cursor(section);
  ByteView layers = cursor.Section();
  cursor.Section();  // The global mask.
  while (layers.empty() && cursor.Take(4).starts_with("8B")) {
    const ByteView key = cursor.Take(4);
    const ByteView data = cursor.Section(4);
    if (key == "Lr16" || key == "Lr32" || key == "Layr") layers = data;
  }
  return static_cast<int16_t>(BigEndian(layers, 0, 2));
}

// The first `wanted` of the file's channels.
Status ReadPsdPlanes(PsdCursor& cursor, size_t channels, size_t wanted, Raster& raster) {
  const uint32_t compression = cursor.Number(2);
  if (compression > 1) return Corrupt("PSD", "its merged picture's compression is not supported");
  const size_t row_bytes = raster.size.width * raster.sample_bytes;
  PsdCursor lengths(cursor.Take(compression == 1 ? channels * raster.size.height * 2 : 0));
  raster.planes.resize(wanted);
  for (size_t channel = 0; channel < channels; ++channel) {
    for (uint32_t y = 0; y < raster.size.height; ++y) {
      const ByteView stored = cursor.Take(compression == 1 ? lengths.Number(2) : row_bytes);
      if (cursor.ran_out()) return CutOff("PSD");
      if (channel >= wanted) continue;
      Bytes row = compression == 1 ? UnpackBits(stored, row_bytes).value_or("") : Bytes(stored);
      if (row.size() != row_bytes) return Corrupt("PSD", "a row has the wrong length");
      for (size_t at = 0; raster.sample_bytes > 1 && at < row_bytes; at += raster.sample_bytes)
        std::reverse(&row[at], &row[at] + raster.sample_bytes);
      raster.planes[channel] += row;
    }
  }
  return {};
}

Status LookUpColors(Raster& raster, ByteView palette, std::optional<ByteView> clear_index) {
  if (palette.size() < 768) return Corrupt("PSD", "its palette is missing");
  if (clear_index && raster.planes.size() == 1) {
    Bytes alpha = raster.planes[0];
    const uint32_t clear = BigEndian(*clear_index, 0, 2);
    for (char& sample : alpha) sample = static_cast<uint8_t>(sample) == clear ? '\0' : '\xFF';
    raster.planes.push_back(std::move(alpha));
  }
  ApplyPalette(raster, palette);
  return {};
}

void DropSelection(Raster& raster, std::vector<Diagnostic>& warnings) {
  if (raster.planes.back().find_first_not_of('\xFF') != Bytes::npos) {
    warnings.push_back(Warning(
        codes::kTextureAlphaDropped,
        "the PSD file's layers are opaque, so its extra channel is taken for a saved selection",
        "if that channel is alpha, flatten the image or make it a layer mask; or else delete it"));
  }
  raster.planes.pop_back();
}

}  // namespace

Result<Decoded> DecodePsd(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings) {
  if (BigEndian(bytes, 4, 2) != 1) return Corrupt("PSD", "it is in the large document format, PSB");
  const size_t channels = BigEndian(bytes, 12, 2);
  const uint32_t bits = BigEndian(bytes, 22, 2);
  const uint32_t mode = BigEndian(bytes, 24, 2);
  const bool known_depth = bits == 8 || (bits == 16 && mode != kPsdIndexed) ||
                           (bits == 32 && (mode == kPsdGrey || mode == kPsdRgb));
  if (mode < kPsdGrey || mode > kPsdCmyk || !known_depth)
    return Corrupt("PSD", "it is not grey, indexed, RGB or CMYK, of 8, 16 or 32 bits");
  Raster raster{size, bits / 8, mode == kPsdCmyk ? 4U : mode == kPsdRgb ? 3U : 1U};
  if (channels < raster.colors) return Corrupt("PSD", "it has too few channels");
  DB_TRY(CheckLimits(size, bits == 32));

  PsdCursor cursor(bytes.substr(26));
  const ByteView palette = cursor.Section();
  const ByteView resources = cursor.Section();
  const int layers = LayerCount(cursor.Section());
  const ByteView version = FindResource(resources, kVersionResource).value_or("");
  if (version.size() > 4 && version[4] == 0 && layers != 0) {
    return Error(codes::kTextureCorrupt, "the PSD file has layers, but no merged picture",
                 "save it again with \"Maximize Compatibility\" on");
  }
  DB_TRY(ReadPsdPlanes(cursor, channels, std::min(channels, raster.colors + 1), raster));
  if (layers < 0) raster.matte = Raster::Matte::kWhite;
  if (layers > 0 && channels > raster.colors) DropSelection(raster, warnings);
  if (mode == kPsdIndexed)
    DB_TRY(LookUpColors(raster, palette, FindResource(resources, kClearIndexResource)));
  Decoded decoded = Interleave(raster, warnings);
  decoded.profile = FindResource(resources, kProfileResource);
  return decoded;
}

}  // namespace databuild::texture
