// libFLAC is called directly. libsndfile, which wraps it, takes only 8, 16 and 24 bits.
#include <FLAC/stream_decoder.h>

#include <cmath>
#include <vector>

#include "builders/sound/decoder.h"

namespace databuild::sound {
namespace {

class FlacDecoder final : public Decoder {
 public:
  explicit FlacDecoder(ByteView bytes)
      : rest_(bytes), handle_(FLAC__stream_decoder_new(), FLAC__stream_decoder_delete) {}

  Status Open() {
    if (handle_ == nullptr ||
        FLAC__stream_decoder_init_stream(handle_.get(), OnRead, nullptr, nullptr, nullptr, nullptr,
                                         OnFrame, OnStreamInfo, OnError,
                                         this) != FLAC__STREAM_DECODER_INIT_STATUS_OK) {
      throw std::bad_alloc();
    }
    if (FLAC__stream_decoder_process_until_end_of_metadata(handle_.get()) == 0 || damaged_ ||
        info_.channels == 0) {
      return Corrupt("its FLAC header is damaged");
    }
    // So that no callback has to allocate, and throw through C.
    samples_.reserve(size_t{FLAC__MAX_BLOCK_SIZE} * info_.channels);
    return {};
  }

  StreamInfo info() const override { return info_; }

  Result<std::span<const float>> Read() override {
    samples_.clear();
    // A tag may follow the last frame.
    while (samples_.empty() && frames_read_ != info_.frames &&
           FLAC__stream_decoder_get_state(handle_.get()) != FLAC__STREAM_DECODER_END_OF_STREAM) {
      if (FLAC__stream_decoder_process_single(handle_.get()) == 0 || damaged_) {
        return Corrupt("its audio is damaged or cut off");
      }
    }
    frames_read_ += samples_.size() / info_.channels;
    return std::span<const float>(samples_);
  }

 private:
  static FlacDecoder& Self(void* self) { return *static_cast<FlacDecoder*>(self); }

  static FLAC__StreamDecoderReadStatus OnRead(const FLAC__StreamDecoder*, FLAC__byte* out,
                                              size_t* count, void* self) {
    *count = Self(self).rest_.copy(reinterpret_cast<char*>(out), *count);
    Self(self).rest_.remove_prefix(*count);
    return *count > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                      : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
  }

  static void OnStreamInfo(const FLAC__StreamDecoder*, const FLAC__StreamMetadata* block,
                           void* self) {
    const FLAC__StreamMetadata_StreamInfo& stated = block->data.stream_info;
    StreamInfo& info = Self(self).info_;
    info = {static_cast<int>(stated.sample_rate), static_cast<int>(stated.channels)};
    if (stated.total_samples > 0) info.frames = stated.total_samples;
  }

  static FLAC__StreamDecoderWriteStatus OnFrame(const FLAC__StreamDecoder*,
                                                const FLAC__Frame* frame,
                                                const FLAC__int32* const* channels, void* self) {
    const FLAC__FrameHeader& header = frame->header;
    if (Self(self).damaged_ || static_cast<int>(header.channels) != Self(self).info_.channels) {
      return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    }
    const float scale = std::ldexp(1.0F, 1 - static_cast<int>(header.bits_per_sample));
    for (uint32_t i = 0; i < header.blocksize; ++i) {
      for (uint32_t c = 0; c < header.channels; ++c)
        Self(self).samples_.push_back(static_cast<float>(channels[c][i]) * scale);
    }
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
  }

  static void OnError(const FLAC__StreamDecoder*, FLAC__StreamDecoderErrorStatus, void* self) {
    Self(self).damaged_ = true;
  }

  ByteView rest_;
  std::unique_ptr<FLAC__StreamDecoder, void (*)(FLAC__StreamDecoder*)> handle_;
  StreamInfo info_;
  uint64_t frames_read_ = 0;
  bool damaged_ = false;
  std::vector<float> samples_;
};

}  // namespace

Result<std::unique_ptr<Decoder>> OpenFlac(ByteView stream) {
  auto decoder = std::make_unique<FlacDecoder>(stream);
  DB_TRY(decoder->Open());
  return decoder;
}

std::string FlacVersion() { return FLAC__VERSION_STRING; }

}  // namespace databuild::sound
