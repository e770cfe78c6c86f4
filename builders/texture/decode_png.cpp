#include <png.h>

#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "builders/texture/plain_png.h"
#include "builders/texture/unpack.h"

namespace databuild::texture {
namespace {

class PngReader {
 public:
  explicit PngReader(ByteView bytes)
      : rest_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, OnError, OnWarning)),
        info_(png_create_info_struct(png_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Status Read(Image& image) {
    if (info_ == nullptr) return Corrupt("PNG", "libpng could not start");
    if (setjmp(png_jmpbuf(png_)) != 0) return cut_off_ ? CutOff("PNG") : Corrupt("PNG", message_);
    ReadOrJump(image);
    return {};
  }

 private:
  // An error jumps out of this function, so it holds nothing with a destructor.
  void ReadOrJump(Image& image) {
    png_set_read_fn(png_, this, OnRead);
    // Skips every optional chunk but tRNS: a bad colour profile or comment harms no pixel.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png_, info_);
    png_set_expand(png_);
    png_set_swap(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 0xFFFF, PNG_FILLER_AFTER);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    if (png_get_rowbytes(png_, info_) != image.row_bytes()) png_error(png_, "bad row size");
    for (int pass = 0; pass < passes; ++pass) {
      for (uint32_t y = 0; y < image.size.height; ++y) png_read_row(png_, image.Row(y), nullptr);
    }
    png_read_end(png_, nullptr);
  }

  static void OnRead(png_structp png, png_bytep out, size_t length) {
    auto& self = *static_cast<PngReader*>(png_get_io_ptr(png));
    self.cut_off_ = length > self.rest_.size();
    if (self.cut_off_) png_error(png, "cut off");
    std::memcpy(out, self.rest_.data(), length);
    self.rest_.remove_prefix(length);
  }
  static void OnError(png_structp png, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->message_ = message;
    png_longjmp(png, 1);
  }
  static void OnWarning(png_structp, png_const_charp) {}

  ByteView rest_;
  bool cut_off_ = false;
  std::string message_;
  png_structp png_;
  png_infop info_;
};

// After the signature, a chunk is a length, a name, its data and a checksum. Some writers put
// metadata after the pixels.
ByteView FindPngChunk(ByteView png, ByteView wanted) {
  for (size_t at = 8; at + 12 <= png.size();) {
    const size_t length = BigEndian(png, at, 4);
    const ByteView name = png.substr(at + 4, 4);
    if (name == wanted) return png.substr(at + 8, length);
    if (name == "IEND") break;
    at += 12 + length;
  }
  return {};
}

// The chunk is a name, a zero, a method and the deflated profile.
std::optional<Bytes> PngProfile(ByteView png) {
  constexpr size_t kLargestProfile = size_t{16} << 20;
  const ByteView chunk = FindPngChunk(png, "iCCP");
  if (chunk.empty()) return std::nullopt;
  const size_t start = std::min(chunk.find('\0'), chunk.size()) + 2;
  return Inflate(chunk.substr(std::min(start, chunk.size())), kLargestProfile).value_or("");
}

}  // namespace

Result<Decoded> DecodePng(ByteView bytes, ImageSize size) {
  Image image = Image::Blank(size, false, IsDeepPng(bytes));
  if (!ReadPlainPng(bytes, image)) DB_TRY(PngReader(bytes).Read(image));
  return Decoded{std::move(image), ExifOrientation(FindPngChunk(bytes, "eXIf")), PngProfile(bytes)};
}

std::string PngLibraryVersion() { return png_get_libpng_ver(nullptr); }

}  // namespace databuild::texture
