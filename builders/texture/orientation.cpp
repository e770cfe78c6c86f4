#include "builders/texture/orientation.h"

#include <libexif/exif-data.h>

#include <memory>
#include <utility>

namespace databuild::texture {

Orientation ExifOrientation(ByteView exif) {
  if (exif.empty()) return Orientation::kTopLeft;
  const Bytes marked = Bytes(kExifMark).append(exif);
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
      exif_data_new_from_data(reinterpret_cast<const uint8_t*>(marked.data()), marked.size()),
      exif_data_unref);
  if (data == nullptr) throw std::bad_alloc();
  // The next directory is the thumbnail's.
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size != sizeof(ExifShort)) {
    return Orientation::kTopLeft;
  }
  return OrientationOf(exif_get_short(entry->data, exif_data_get_byte_order(data.get())));
}

Orientation OrientationOf(uint64_t number) {
  return number >= 1 && number <= 8 ? static_cast<Orientation>(number) : Orientation::kTopLeft;
}

Image Upright(Image stored, Orientation orientation) {
  using enum Orientation;
  if (orientation == kTopLeft) return stored;
  const bool on_its_side = orientation >= kLeftTop;
  const bool from_right = orientation == kTopRight || orientation == kBottomRight ||
                          orientation == kRightTop || orientation == kRightBottom;
  const bool from_bottom = orientation == kBottomRight || orientation == kBottomLeft ||
                           orientation == kRightBottom || orientation == kLeftBottom;
  Image upright = stored;
  if (on_its_side) std::swap(upright.size.width, upright.size.height);
  const size_t pixel_bytes = stored.pixel_bytes();
  for (uint32_t row = 0; row < stored.size.height; ++row) {
    for (uint32_t column = 0; column < stored.size.width; ++column) {
      uint32_t x = on_its_side ? row : column;
      uint32_t y = on_its_side ? column : row;
      if (from_right) x = upright.size.width - 1 - x;
      if (from_bottom) y = upright.size.height - 1 - y;
      std::copy_n(stored.Row(row) + column * pixel_bytes, pixel_bytes,
                  upright.Row(y) + x * pixel_bytes);
    }
  }
  return upright;
}

}  // namespace databuild::texture
