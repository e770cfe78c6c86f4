// The files of a `web` target.
#pragma once
#include <string>

#include "builders/texture/codecs.h"
#include "builders/texture/image.h"

namespace databuild::texture {

inline constexpr uint32_t kMaxWebpSide = 16383;

/// What may be lost.
enum class Loss : uint8_t {
  kNone,
  /// Only what does not show, and only where that halves the file.
  kUnseen,
  /// The source is lossy itself, and the output is to be smaller.
  kAsSource,
};

/// `image` is of bytes. Its alpha, and the colour under none, are kept.
Result<Bytes> EncodeWebp(const Image& image, Loss loss, Quality quality, uint64_t source_bytes);
Bytes EncodeRadiance(const Image& image);

std::string WebpLibraryVersion();

}  // namespace databuild::texture
