#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>

// jpeglib.h needs FILE, and jerror.h needs jpeglib.h's configuration.
#include <jpeglib.h>

#include <jerror.h>

#include "builders/texture/decode.h"

namespace databuild::texture {
namespace {

// Adobe's files store the light that is left, others store the ink.
void ConvertCmyk(Decoded& decoded, bool stores_light) {
  decoded.inks = decoded.image.pixels;
  if (!stores_light) {
    for (char& ink : decoded.inks) ink = static_cast<char>(~ink);
  }
  for (size_t at = 3; at < decoded.inks.size(); at += 4) decoded.image.pixels[at] = '\xFF';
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

  Status Read(ByteView bytes, Decoded& decoded) {
    if (setjmp(on_error_) != 0) return Failure();
    ReadOrJump(bytes, decoded);
    return {};
  }

 private:
  // An error jumps out of this function, so it holds nothing with a destructor.
  void ReadOrJump(ByteView bytes, Decoded& decoded) {
    Image& image = decoded.image;
    jpeg_create_decompress(&jpeg_);
    jpeg_mem_src(&jpeg_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 2, 0xFFFF);
    jpeg_read_header(&jpeg_, TRUE);
    decoded.orientation = ExifOrientation(Exif());
    ReadProfile(decoded);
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
    if (cmyk) ConvertCmyk(decoded, jpeg_.saw_Adobe_marker != 0);
    jpeg_finish_decompress(&jpeg_);
  }

  void ReadProfile(Decoded& decoded) {
    JOCTET* profile = nullptr;
    unsigned int length = 0;
    if (jpeg_read_icc_profile(&jpeg_, &profile, &length) != 0) {
      decoded.profile.emplace(reinterpret_cast<const char*>(profile), length);
      std::free(profile);
    } else if (errors_.msg_code == JWRN_BOGUS_ICC) {
      decoded.profile.emplace();
    }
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
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL ||
                          code == JWRN_BOGUS_ICC;
    if (level < 0 && !harmless) OnError(jpeg);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf on_error_{};
};

}  // namespace

Result<Decoded> DecodeJpeg(ByteView bytes, ImageSize size) {
  Decoded decoded{Image::Blank(size)};
  DB_TRY(JpegReader().Read(bytes, decoded));
  return decoded;
}

std::string JpegLibraryVersion() {
  jpeg_error_mgr errors{};
  return jpeg_std_error(&errors)->jpeg_message_table[JMSG_VERSION];
}

}  // namespace databuild::texture
