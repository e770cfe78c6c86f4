// Most large PNGs have 8-bit RGB or RGBA rows and nothing else that affects a pixel. libdeflate and
// vector filters read those in a third of libpng's time.
#pragma once
#include "builders/texture/image.h"

namespace databuild::texture {

/// Fills a blank `image` of the file's size. False for any other file, and for one with any fault,
/// which libpng is left to judge; the pixels are then undefined.
bool ReadPlainPng(ByteView png, Image& image);

}  // namespace databuild::texture
