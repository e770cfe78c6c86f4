#include <sndfile.h>
#include <vorbis/codec.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "builders/sound/decoder.h"

namespace databuild::sound {
namespace {

constexpr sf_count_t kFramesPerRead = 4096;

class SndfileDecoder final : public Decoder {
 public:
  explicit SndfileDecoder(const SplicedFile& bytes) : bytes_(bytes) {}
  ~SndfileDecoder() override {
    if (file_ != nullptr) sf_close(file_);
  }

  Status Open(const Container& container) {
    // libsndfile keeps the reason for a failed open in a global.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    SF_VIRTUAL_IO io{OnLength, OnSeek, OnRead, nullptr, OnTell};
    file_ = sf_open_virtual(&io, SFM_READ, &info_, this);
    if (file_ == nullptr) return Corrupt(sf_strerror(nullptr));
    if (container.is_opus) {
      // The rate of its loop comments, whatever rate it was made from.
      int rate = 48000;
      sf_command(file_, SFC_SET_ORIGINAL_SAMPLERATE, &rate, sizeof rate);
      sf_command(file_, SFC_GET_CURRENT_SF_INFO, &info_, sizeof info_);
    }
    if (container.frames) info_.frames = static_cast<sf_count_t>(*container.frames);
    return {};
  }

  StreamInfo info() const override {
    StreamInfo info{info_.samplerate, info_.channels};
    if (info_.frames != SF_COUNT_MAX) info.frames = info_.frames;
    return info;
  }

  Result<std::span<const float>> Read() override {
    samples_.resize(kFramesPerRead * info_.channels);
    const sf_count_t wanted = std::min(kFramesPerRead, info_.frames - frames_read_);
    const sf_count_t frames = sf_readf_float(file_, samples_.data(), wanted);
    frames_read_ += frames;
    if (sf_error(file_) != SF_ERR_NO_ERROR) return Corrupt("its audio is damaged or cut off");
    return std::span<const float>(samples_).first(frames * info_.channels);
  }

 private:
  static SndfileDecoder& Self(void* self) { return *static_cast<SndfileDecoder*>(self); }
  static sf_count_t OnLength(void* self) {
    return static_cast<sf_count_t>(Self(self).bytes_.size());
  }
  static sf_count_t OnTell(void* self) { return Self(self).position_; }
  static sf_count_t OnSeek(sf_count_t offset, int whence, void* self) {
    const sf_count_t base = whence == SEEK_SET   ? 0
                            : whence == SEEK_CUR ? OnTell(self)
                                                 : OnLength(self);
    if (offset < -base || offset > SF_COUNT_MAX - base) return -1;
    return Self(self).position_ = base + offset;
  }
  static sf_count_t OnRead(void* out, sf_count_t count, void* self) {
    if (count <= 0 || OnTell(self) >= OnLength(self)) return 0;
    const auto copied = static_cast<sf_count_t>(
        Self(self).bytes_.Read(OnTell(self), static_cast<char*>(out), count));
    Self(self).position_ += copied;
    return copied;
  }

  const SplicedFile& bytes_;
  sf_count_t position_ = 0;
  SF_INFO info_{};
  SNDFILE* file_ = nullptr;
  sf_count_t frames_read_ = 0;
  std::vector<float> samples_;
};

}  // namespace

Result<std::unique_ptr<Decoder>> OpenWithSndfile(const Container& container) {
  auto decoder = std::make_unique<SndfileDecoder>(container.decodable);
  DB_TRY(decoder->Open(container));
  return decoder;
}

std::map<std::string, std::string> DecoderVersions() {
  return {{"libFLAC", FlacVersion()},
          {"libmpg123", Mpg123Version()},
          {"libsndfile", sf_version_string()},
          {"libvorbis", vorbis_version_string()}};
}

}  // namespace databuild::sound
