#pragma once
#include "builders/texture/format.h"
#include "builders/texture/instructions.h"

namespace databuild::texture {

/// Rewrites an image's BC1, BC3, BC4 or BC5 `blocks` so that zstd makes them smaller, and leaves
/// those of other formats. The PSNR of the colour, and that of each other channel, falls by
/// `decibels` at most. Neither `threads` nor `instructions` changes a byte.
void TuneForZstd(const Image& image, Encoding encoding, double decibels, uint32_t threads,
                 Instructions instructions, char* blocks);

}  // namespace databuild::texture
