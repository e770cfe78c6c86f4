#pragma once
#include <cstdint>
#include <map>
#include <optional>

#include "core/bytes.h"

namespace databuild::texture {

enum class TiffTag : uint16_t {
  kWidth = 256,
  kHeight = 257,
  kBitsPerSample = 258,
  kCompression = 259,
  kPhotometric = 262,
  kFillOrder = 266,
  kStripOffsets = 273,
  kOrientation = 274,
  kSamplesPerPixel = 277,
  kRowsPerStrip = 278,
  kStripLengths = 279,
  kPlanarConfiguration = 284,
  kPredictor = 317,
  kColorMap = 320,
  kTileWidth = 322,
  kTileHeight = 323,
  kTileOffsets = 324,
  kTileLengths = 325,
  kExtraSamples = 338,
  kSampleFormat = 339,
  kJpegTables = 347,
  kProfile = 34675,
};

/// The tags of the first image of a TIFF or BigTIFF file, which outlives this.
class TiffDirectory {
 public:
  explicit TiffDirectory(ByteView file);

  bool big_endian() const { return file_.starts_with("MM"); }
  /// Whether the directory, or the values of a tag, lie past the end. Such tags are absent.
  bool cut_off() const { return cut_off_; }

  size_t Count(TiffTag tag) const;
  uint64_t Number(TiffTag tag, uint64_t if_absent, size_t index = 0) const;
  std::optional<ByteView> Data(TiffTag tag) const;

 private:
  struct Values {
    ByteView bytes;
    size_t each;
  };

  ByteView Piece(uint64_t offset, uint64_t length);
  uint64_t Unsigned(ByteView bytes) const;

  ByteView file_;
  bool cut_off_ = false;
  std::map<TiffTag, Values> tags_;
};

}  // namespace databuild::texture
