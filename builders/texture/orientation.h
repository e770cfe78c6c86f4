// Turns an image that is stored mirrored or on its side the way that viewers show it.
#pragma once
#include "builders/texture/image.h"

namespace databuild::texture {

/// Where the stored first row and first column belong. The numbers are EXIF's.
enum class Orientation : uint8_t {
  kTopLeft = 1,
  kTopRight,
  kBottomRight,
  kBottomLeft,
  kLeftTop,
  kRightTop,
  kRightBottom,
  kLeftBottom,
};

/// What comes before the EXIF data in a JPEG's APP1 segment.
inline constexpr ByteView kExifMark{"Exif\0\0", 6};

/// `exif` starts with its byte order. Data that is absent or damaged gives kTopLeft.
Orientation ExifOrientation(ByteView exif);
/// kTopLeft for a number that is none of them.
Orientation OrientationOf(uint64_t number);

Image Upright(Image stored, Orientation orientation);

}  // namespace databuild::texture
