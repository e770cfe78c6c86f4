#pragma once
#include <string>
#include <vector>

#include "builders/texture/decoded.h"
#include "core/result.h"

namespace databuild::texture {

inline constexpr uint32_t kMaxImageSide = 16384;
inline constexpr uint64_t kMaxPixels = uint64_t{kMaxImageSide} * kMaxImageSide;
inline constexpr uint32_t kMaxLayers = 2048;

/// Decodes by content, and upright. An image past the limits is refused before anything is
/// allocated. A KTX2 or DDS file gives the first level of its first face or layer.
Result<Image> DecodeImage(ByteView bytes, std::vector<Diagnostic>& warnings,
                          Meaning meaning = Meaning::kColor);

/// What the header of an image declares, if that is within the limits.
Result<ImageSize> CheckedSize(ByteView bytes);
/// For a texture of `count` images of this size.
Status CheckLimits(ImageSize size, bool hdr, uint64_t count = 1);

// One for each kind. `size` is CheckedSize's.
Result<Decoded> DecodePng(ByteView bytes, ImageSize size);
Result<Decoded> DecodeJpeg(ByteView bytes, ImageSize size);
Result<Decoded> DecodePsd(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings);
Result<Decoded> DecodeTiff(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings);
Result<Decoded> DecodeWebp(ByteView bytes, ImageSize size);
Result<Image> DecodeBmp(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings);
Result<Image> DecodeTga(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings);
Result<Image> DecodeHdr(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings);

/// stb_image invents the pixels that a file lacks, so the caller has checked that all are there.
Result<Image> DecodeWithStb(ByteView bytes, ImageSize size, std::string_view kind);

/// Whether the pixels of DecodeWithStb's image differ in their fourth byte.
bool AlphaVaries(const Image& image);
/// For such an image whose header says that it has no alpha. Warns if that loses a picture.
void MakeOpaque(Image& image, std::string_view kind, std::vector<Diagnostic>& warnings);

/// A JPEG, or a WebP of that kind.
bool IsLossy(ByteView bytes);
/// A WebP that every viewer shows as it is stored: it has no profile and no orientation.
bool IsPlainWebp(ByteView bytes);

std::string PngLibraryVersion();
std::string JpegLibraryVersion();

Diagnostic CutOff(std::string_view kind);
Diagnostic Corrupt(std::string_view kind, std::string_view detail);

}  // namespace databuild::texture
