#include <array>
#include <csetjmp>
#include <cstdio>

// jpeglib.h needs FILE, and jerror.h needs jpeglib.h's configuration.
#include <jpeglib.h>

#include <jerror.h>

#include "builders/texture/decode.h"
#include "builders/texture/orientation.h"

namespace databuild::texture {
namespace {

// Without a colour profile. Adobe's files store the light that is left, others store the ink.
void ConvertCmyk(Image& image, bool stores_light) {
  const int flip = stores_light ? 0 : 0xFF;
  uint8_t* pixel = image.Row(0);
  for (uint64_t left = image.size.pixels(); left > 0; --left, pixel += 4) {
    for (int c = 0; c < 3; ++c) pixel[c] = ((pixel[c] ^ flip) * (pixel[3] ^ flip) + 127) / 255;
    pixel[3] = 0xFF;
  }
}

class JpegReader {
 public:
  JpegReader() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = OnError;
    errors_.emit_message = OnMessage;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Status Read(ByteView bytes, Image& image) {
    if (setjmp(on_error_) != 0) return Failure();
    ReadOrJump(bytes, image);
    return {};
  }

  Orientation orientation() const { return orientation_; }

 private:
  // An error jumps out of this function, so it holds nothing with a destructor.
  void ReadOrJump(ByteView bytes, Image& image) {
    jpeg_create_decompress(&jpeg_);
    jpeg_mem_src(&jpeg_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&jpeg_, TRUE);
    orientation_ = ExifOrientation(Exif());
    if (image.size != ImageSize{jpeg_.image_width, jpeg_.image_height}) {
      ERREXIT(&jpeg_, JERR_SOF_DUPLICATE);
    }
    const bool cmyk = jpeg_.num_components == 4;
    jpeg_.out_color_space = cmyk ? JCS_CMYK : JCS_EXT_RGBA;
    // The one transform whose result is the same with and without SIMD.
    jpeg_.dct_method = JDCT_ISLOW;
    jpeg_start_decompress(&jpeg_);
    while (jpeg_.output_scanline < image.size.height) {
      JSAMPROW row = image.Row(jpeg_.output_scanline);
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
    if (cmyk) ConvertCmyk(image, jpeg_.saw_Adobe_marker != 0);
    jpeg_finish_decompress(&jpeg_);
  }

  // XMP lies in APP1 segments too, and may come first.
  ByteView Exif() const {
    for (jpeg_saved_marker_ptr each = jpeg_.marker_list; each != nullptr; each = each->next) {
      const ByteView segment(reinterpret_cast<const char*>(each->data), each->data_length);
      if (segment.starts_with(kExifMark)) return segment.substr(kExifMark.size());
    }
    return {};
  }

  Diagnostic Failure() {
    if (errors_.msg_code == JWRN_JPEG_EOF) return CutOff("JPEG");
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
    return Corrupt("JPEG", message.data());
  }

  static void OnError(j_common_ptr jpeg) {
    std::longjmp(static_cast<JpegReader*>(jpeg->client_data)->on_error_, 1);
  }
  // libjpeg only warns of missing or damaged data, and paints it grey.
  static void OnMessage(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless) OnError(jpeg);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf on_error_{};
  Orientation orientation_ = Orientation::kTopLeft;
};

}  // namespace

Result<Image> DecodeJpeg(ByteView bytes, ImageSize size) {
  Image image = Image::Blank(size);
  JpegReader reader;
  DB_TRY(reader.Read(bytes, image));
  return Upright(std::move(image), reader.orientation());
}

std::string JpegLibraryVersion() {
  jpeg_error_mgr errors{};
  return jpeg_std_error(&errors)->jpeg_message_table[JMSG_VERSION];
}

}  // namespace databuild::texture
