// libmpg123 is called directly. libsndfile, which wraps it, stops at a length guessed from the
// first frame, and so loses the end of a variable-rate file that has no Xing header.
#include <mpg123.h>

#include <algorithm>

#include "builders/sound/decoder.h"

namespace databuild::sound {
namespace {

constexpr size_t kLeastFed = size_t{1} << 20;

class Mp3Decoder final : public Decoder {
 public:
  explicit Mp3Decoder(ByteView bytes)
      : bytes_(bytes), handle_(mpg123_new(nullptr, nullptr), mpg123_delete) {}

  Status Open() {
    mpg123_handle* handle = handle_.get();
    if (handle == nullptr) throw std::bad_alloc();
    mpg123_param(handle, MPG123_ADD_FLAGS, MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT, 0);
    // Tags of any size may follow the last frame.
    mpg123_param(handle, MPG123_RESYNC_LIMIT, -1, 0);
    int status = mpg123_open_feed(handle);
    long rate = 0;
    int encoding = 0;
    if (status == MPG123_OK)
      status = Fed([&] { return mpg123_getformat(handle, &rate, &info_.channels, &encoding); });
    if (status == MPG123_NEED_MORE) return CutOff();
    if (status != MPG123_OK || encoding != MPG123_ENC_FLOAT_32) return Failure();
    info_.sample_rate = static_cast<int>(rate);
    // Not told the file's size, the library knows a length only from a Xing or Info header.
    if (const off_t frames = mpg123_length(handle); frames > 0) info_.frames = frames;
    // Encoders and cutters leave the last frame short, and players drop it.
    info_.slack = mpg123_spf(handle);
    return {};
  }

  StreamInfo info() const override { return info_; }

  Result<std::span<const float>> Read() override {
    unsigned char* audio = nullptr;
    size_t length = 0;
    while (length == 0) {
      const int status =
          Fed([&] { return mpg123_decode_frame(handle_.get(), nullptr, &audio, &length); });
      if (status == MPG123_NEED_MORE || status == MPG123_DONE) return std::span<const float>();
      if (status == MPG123_NEW_FORMAT) return Corrupt("its rate or channels change part-way");
      if (status != MPG123_OK) return Failure();
      mpg123_frameinfo frame{};
      mpg123_info(handle_.get(), &frame);
      decoded_bytes_ = mpg123_framepos(handle_.get()) + frame.framesize;
    }
    return std::span(reinterpret_cast<const float*>(audio), length / sizeof(float));
  }

  bool MayBeCutOff() const override {
    return !info_.frames && decoded_bytes_ < bytes_.size() && bytes_[decoded_bytes_] == '\xFF';
  }

 private:
  // Calls until it wants no more, or there is none. The library copies what it is fed.
  template <typename Call>
  int Fed(const Call& call) {
    for (int status = call();; status = call()) {
      if (status != MPG123_NEED_MORE || fed_ == bytes_.size()) return status;
      // Growing, because the library starts again on a large tag each time that it gets more.
      const ByteView piece = bytes_.substr(fed_, std::max(kLeastFed, fed_ - decoded_bytes_));
      fed_ += piece.size();
      status =
          mpg123_feed(handle_.get(), reinterpret_cast<const uint8_t*>(piece.data()), piece.size());
      if (status != MPG123_OK) return status;
    }
  }

  Diagnostic Failure() const { return Corrupt(mpg123_strerror(handle_.get())); }

  ByteView bytes_;
  std::unique_ptr<mpg123_handle, void (*)(mpg123_handle*)> handle_;
  StreamInfo info_;
  size_t fed_ = 0;
  size_t decoded_bytes_ = 0;
};

// The library would take the tag for the rest of a short frame.
ByteView WithoutId3v1Tag(ByteView stream) {
  constexpr size_t kTagBytes = 128;
  const bool tagged =
      stream.size() >= kTagBytes && stream.substr(stream.size() - kTagBytes).starts_with("TAG");
  return stream.substr(0, stream.size() - (tagged ? kTagBytes : 0));
}

}  // namespace

Result<std::unique_ptr<Decoder>> OpenMp3(ByteView stream) {
  auto decoder = std::make_unique<Mp3Decoder>(WithoutId3v1Tag(stream));
  DB_TRY(decoder->Open());
  return decoder;
}

std::string Mpg123Version() { return DATABUILD_MPG123_VERSION; }

}  // namespace databuild::sound
