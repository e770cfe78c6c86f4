#pragma once
#include <string>
#include <vector>

#include "builders/texture/image.h"
#include "core/result.h"

namespace databuild::texture {

inline constexpr uint32_t kMaxImageSide = 16384;
inline constexpr uint64_t kMaxHdrPixels = uint64_t{kMaxImageSide} * kMaxImageSide / 2;

/// Decodes by content, and upright. An image past the limits is refused before anything is
/// allocated.
Result<Image> DecodeImage(ByteView bytes, std::vector<Diagnostic>& warnings);

// One for each kind. `size` is PeekImageSize's, and within the limits.
Result<Image> DecodePng(ByteView bytes, ImageSize size);
Result<Image> DecodeJpeg(ByteView bytes, ImageSize size);
Result<Image> DecodeBmp(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings);
Result<Image> DecodeTga(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings);
Result<Image> DecodeHdr(ByteView bytes, ImageSize size, std::vector<Diagnostic>& warnings);

/// stb_image invents the pixels that a file lacks, so the caller has checked that all are there.
Result<Image> DecodeWithStb(ByteView bytes, ImageSize size, std::string_view kind);

/// Whether the pixels of DecodeWithStb's image differ in their fourth byte.
bool AlphaVaries(const Image& image);
/// For such an image whose header says that it has no alpha. Warns if that loses a picture.
void MakeOpaque(Image& image, std::string_view kind, std::vector<Diagnostic>& warnings);

std::string PngLibraryVersion();
std::string JpegLibraryVersion();

Diagnostic CutOff(std::string_view kind);
Diagnostic Corrupt(std::string_view kind, std::string_view detail);

}  // namespace databuild::texture
