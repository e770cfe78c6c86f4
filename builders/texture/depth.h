// Images of 16 bits a channel.
#pragma once
#include "builders/texture/image.h"

namespace databuild::texture {

/// From its first bytes. No decoder runs.
bool IsDeepPng(ByteView head);
/// Keeps the high byte of each channel of a deep image.
void NarrowToBytes(Image& image);
bool HasAlpha(const Image& image);

}  // namespace databuild::texture
