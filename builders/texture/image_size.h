// What an image's first bytes say about it. No decoder runs, so this is safe in any process.
#pragma once
#include <cstdint>
#include <optional>

#include "core/bytes.h"

namespace databuild {

struct ImageSize {
  uint32_t width = 0;
  uint32_t height = 0;

  uint64_t pixels() const { return uint64_t{width} * height; }
  bool operator==(const ImageSize&) const = default;
};

enum class ImageKind : uint8_t {
  kUnknown,
  kPng,
  kJpeg,
  kBmp,
  kHdr,
  kTga,
  kPsd,
  kTiff,
  kWebp,
  kExr,
  kDds,
  kKtx2
};

inline constexpr ByteView kKtx2Identifier = "\xABKTX 20\xBB\r\n\x1A\n";

/// By content. TGA has no signature, so it is whatever else has a plausible TGA header.
ImageKind SniffImage(ByteView head);

/// Nullopt when `head` is not an image, or ends before the size: a JPEG's follows its metadata,
/// and a TIFF's may follow its pixels. Neither side is 0.
std::optional<ImageSize> PeekImageSize(ByteView head);

bool IsAnimatedWebp(ByteView head);

/// Of up to four bytes, which the caller has checked are there.
uint32_t BigEndian(ByteView bytes, size_t offset, size_t length);

}  // namespace databuild
