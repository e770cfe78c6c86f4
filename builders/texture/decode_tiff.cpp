// By TIFF 6.0 and Adobe's technical notes on it. Debian's libtiff links libjbig, which is GPL.
#include <fmt/core.h>

#include <utility>

#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "builders/texture/format.h"
#include "builders/texture/raster.h"
#include "builders/texture/tiff_directory.h"
#include "builders/texture/unpack.h"

namespace databuild::texture {
namespace {

class TiffReader {
 public:
  TiffReader(ByteView file, ImageSize size) : file_(file), tags_(file), raster_{size} {}

  Result<Decoded> Read(std::vector<Diagnostic>& warnings) {
    if (tags_.cut_off()) return CutOff("TIFF");
    DB_TRY(ChoosePlanes());
    DB_TRY(CheckLimits(raster_.size, is_float_));
    DB_TRY(ReadPieces());
    if (photometric_ == kPalette) ApplyPalette(raster_, Palette());
    Decoded decoded = Interleave(raster_, warnings);
    decoded.orientation = OrientationOf(tags_.Number(TiffTag::kOrientation, 1));
    decoded.profile = tags_.Data(TiffTag::kProfile);
    return decoded;
  }

 private:
  static constexpr uint64_t kZeroIsWhite = 0;
  static constexpr uint64_t kZeroIsBlack = 1;
  static constexpr uint64_t kRgb = 2;
  static constexpr uint64_t kPalette = 3;
  static constexpr uint64_t kCmyk = 5;
  static constexpr uint64_t kYCbCr = 6;

  static constexpr uint64_t kUncompressed = 1;
  static constexpr uint64_t kLzw = 5;
  static constexpr uint64_t kJpeg = 7;
  static constexpr uint64_t kDeflate = 8;
  static constexpr uint64_t kPackBits = 32773;
  static constexpr uint64_t kOldDeflate = 32946;
  static constexpr uint64_t kZstd = 50000;

  static constexpr uint64_t kMostSamples = 64;

  bool is_inverted() const { return photometric_ == kZeroIsWhite || photometric_ == kCmyk; }

  bool HasKnownSamples() const {
    for (size_t i = 1; i < samples_; ++i) {
      if (tags_.Number(TiffTag::kBitsPerSample, bits_, i) != bits_) return false;
    }
    if (tags_.Number(TiffTag::kFillOrder, 1) != 1) return false;
    if (is_float_)
      return (bits_ == 16 || bits_ == 32) && (photometric_ == kZeroIsBlack || photometric_ == kRgb);
    return tags_.Number(TiffTag::kSampleFormat, 1) == 1 && std::has_single_bit(bits_) &&
           bits_ <= (photometric_ == kPalette ? 8 : 16);
  }

  Status ChoosePlanes() {
    const bool is_rgb = photometric_ == kRgb || (photometric_ == kYCbCr && compression_ == kJpeg);
    if (!is_rgb && photometric_ > kPalette && photometric_ != kCmyk)
      return Corrupt("TIFF", "it is not grey, indexed, RGB or CMYK");
    raster_.colors = is_rgb ? 3 : photometric_ == kCmyk ? 4 : 1;
    if (samples_ < raster_.colors || samples_ > kMostSamples || !HasKnownSamples())
      return Corrupt("TIFF", "its samples are not unsigned numbers of 1 to 16 bits, or floats");
    if (photometric_ == kPalette && tags_.Count(TiffTag::kColorMap) != size_t{3} << bits_)
      return Corrupt("TIFF", "its palette is missing");
    raster_.sample_bytes = is_float_ ? 4 : bits_ == 16 ? 2 : 1;
    // Photoshop saves an alpha channel as a sample of no stated meaning.
    raster_.planes.resize(std::min<size_t>(samples_, raster_.colors + 1));
    if (tags_.Number(TiffTag::kExtraSamples, 0) == 1)
      raster_.matte = is_inverted() ? Raster::Matte::kWhite : Raster::Matte::kBlack;
    return {};
  }

  Bytes Palette() const {
    Bytes palette(768, '\0');
    for (size_t i = 0; i < size_t{3} << bits_; ++i) {
      palette[(i >> bits_) * 256 + i % (size_t{1} << bits_)] =
          static_cast<char>(tags_.Number(TiffTag::kColorMap, 0, i) >> 8);
    }
    return palette;
  }

  // A piece is a strip or a tile, of every sample or of one.
  Status ReadPieces() {
    const ImageSize size = raster_.size;
    const bool tiled = tags_.Count(TiffTag::kTileOffsets) > 0;
    const uint64_t width = tiled ? tags_.Number(TiffTag::kTileWidth, 0) : size.width;
    const uint64_t height =
        tiled ? tags_.Number(TiffTag::kTileHeight, 0)
              : std::min<uint64_t>(tags_.Number(TiffTag::kRowsPerStrip, size.height), size.height);
    if (std::min(width, height) == 0 || std::max(width, height) > kMaxImageSide)
      return Corrupt("TIFF", "its strips or tiles have no valid size");
    const ImageSize piece = {static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
    const ImageSize grid = InBlocks(size, piece);
    const TiffTag offsets = tiled ? TiffTag::kTileOffsets : TiffTag::kStripOffsets;
    const TiffTag lengths = tiled ? TiffTag::kTileLengths : TiffTag::kStripLengths;
    const size_t count = grid.pixels() * (planar_ ? raster_.planes.size() : 1);
    if (tags_.Count(offsets) < count) return Corrupt("TIFF", "it lists too few strips or tiles");
    std::vector<Bytes> band;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t offset = tags_.Number(offsets, 0, i);
      const uint64_t length = tags_.Number(lengths, file_.size() - offset, i);
      if (offset > file_.size() || length > file_.size() - offset) return CutOff("TIFF");
      const uint32_t top = i % grid.pixels() / grid.width * piece.height;
      const ImageSize needed = {piece.width, std::min(piece.height, size.height - top)};
      DB_ASSIGN(band.emplace_back(), Unpack(file_.substr(offset, length), needed));
      // Only now has the file shown that it has the pixels of these rows.
      if (band.size() == grid.width)
        ScatterBand(std::exchange(band, {}), needed, i / grid.pixels(), top);
    }
    return {};
  }

  size_t stride() const { return planar_ ? 1 : samples_; }
  size_t RowBytes(ImageSize piece) const { return (piece.width * stride() * bits_ + 7) / 8; }

  Result<Bytes> Unpack(ByteView data, ImageSize piece) const {
    const size_t length = RowBytes(piece) * piece.height;
    std::optional<Bytes> rows;
    switch (compression_) {
      case kUncompressed:
        rows = data.substr(0, length);
        break;
      case kLzw:
        rows = UnpackLzw(data, length);
        break;
      case kJpeg:
        return UnpackJpeg(data, piece);
      case kDeflate:
      case kOldDeflate:
        rows = Inflate(data, length);
        break;
      case kPackBits:
        rows = UnpackBits(data, length);
        break;
      case kZstd:
        rows = UnpackZstd(data, length);
        break;
      default:
        return Error(
            codes::kTextureCorrupt,
            fmt::format("the TIFF file has compression {}, which is not supported", compression_),
            "save it with LZW or ZIP compression");
    }
    if (!rows || rows->size() < length) return Corrupt("TIFF", "a strip or tile is damaged");
    return *std::move(rows);
  }

  // The tables and the piece are each a stream, with markers for its start and its end.
  Result<Bytes> UnpackJpeg(ByteView data, ImageSize piece) const {
    const ByteView tables = tags_.Data(TiffTag::kJpegTables).value_or("");
    const Bytes jpeg = tables.size() > 4 && data.size() > 2
                           ? Bytes(tables.substr(0, tables.size() - 2)).append(data.substr(2))
                           : Bytes(data);
    const ImageSize size = PeekImageSize(jpeg).value_or(ImageSize{});
    if (bits_ != 8 || (stride() != 1 && stride() != 3) || size.width != piece.width ||
        size.height < piece.height || size.height > kMaxImageSide)
      return Corrupt("TIFF", "its JPEG data is damaged, or is neither grey nor RGB");
    DB_ASSIGN(const Decoded decoded, DecodeJpeg(jpeg, size));
    Bytes rows;
    for (size_t i = 0; i < piece.pixels(); ++i) rows.append(decoded.image.pixels, i * 4, stride());
    return rows;
  }

  // Predictor 2 stores each sample's difference from the pixel before. Predictor 3 does so for
  // bytes, with the high bytes of a whole row first.
  std::vector<uint32_t> Samples(Bytes row) const {
    std::vector<uint32_t> samples(row.size() * 8 / bits_);
    const size_t bytes = bits_ / 8;
    const uint32_t mask = UINT32_MAX >> (32 - bits_);
    for (size_t at = stride(); predictor_ == 3 && at < row.size(); ++at)
      row[at] = static_cast<char>(row[at] + row[at - stride()]);
    for (size_t i = 0; i < samples.size(); ++i) {
      uint32_t value = 0;
      if (bytes == 0) value = LoadRaw<uint8_t>(row, i * bits_ / 8) >> (8 - bits_ - i * bits_ % 8);
      for (size_t b = 0; b < bytes; ++b) {
        const size_t at = predictor_ == 3 ? b * samples.size() + i
                                          : i * bytes + (big_endian_ ? b : bytes - 1 - b);
        value = value << 8 | LoadRaw<uint8_t>(row, at);
      }
      if (predictor_ == 2 && i >= stride()) value += samples[i - stride()];
      samples[i] = value & mask;
    }
    return samples;
  }

  // As the raster holds it.
  uint32_t Widen(uint32_t sample, bool is_color) const {
    if (is_float_) return bits_ == 32 ? sample : std::bit_cast<uint32_t>(FromStoredHalf(sample));
    if (is_color && photometric_ == kPalette) return sample;
    if (bits_ < 8) sample *= 255 / ((1U << bits_) - 1);
    return is_color && is_inverted() ? ~sample : sample;
  }

  void Scatter(const std::vector<uint32_t>& samples, size_t first_plane, size_t first_pixel,
               size_t pixels) {
    const size_t bytes = raster_.sample_bytes;
    for (size_t c = 0; c < stride() && first_plane + c < raster_.planes.size(); ++c) {
      Bytes& plane = raster_.planes[first_plane + c];
      plane.resize(std::max(plane.size(), (first_pixel + pixels) * bytes));
      for (size_t x = 0; x < pixels; ++x) {
        const uint32_t value = Widen(samples[x * stride() + c], first_plane + c < raster_.colors);
        std::memcpy(&plane[(first_pixel + x) * bytes], &value, bytes);
      }
    }
  }

  void ScatterBand(const std::vector<Bytes>& band, ImageSize piece, size_t first_plane,
                   size_t top) {
    const size_t width = raster_.size.width;
    for (size_t y = 0; y < piece.height; ++y) {
      for (size_t left = 0; left < width; left += piece.width) {
        Scatter(Samples(band[left / piece.width].substr(y * RowBytes(piece), RowBytes(piece))),
                first_plane, (top + y) * width + left, std::min<size_t>(piece.width, width - left));
      }
    }
  }

  const ByteView file_;
  const TiffDirectory tags_;
  const bool big_endian_ = tags_.big_endian();
  const uint64_t bits_ = tags_.Number(TiffTag::kBitsPerSample, 1);
  const uint64_t samples_ = tags_.Number(TiffTag::kSamplesPerPixel, 1);
  const uint64_t photometric_ = tags_.Number(TiffTag::kPhotometric, kZeroIsBlack);
  const uint64_t compression_ = tags_.Number(TiffTag::kCompression, 1);
  // Only the dictionary compressions have one.
  const uint64_t predictor_ =
      compression_ == kUncompressed || compression_ == kJpeg || compression_ == kPackBits
          ? 1
          : tags_.Number(TiffTag::kPredictor, 1);
  const bool planar_ = tags_.Number(TiffTag::kPlanarConfiguration, 1) == 2;
  const bool is_float_ = tags_.Number(TiffTag::kSampleFormat, 1) == 3;
  Raster raster_;
};

}  // namespace

Result<Decoded> DecodeTiff(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings) {
  return TiffReader(bytes, size).Read(warnings);
}

}  // namespace databuild::texture
