#include "builders/sound/opus_writer.h"

#include <fmt/core.h>
#include <opusenc.h>

#include <array>

namespace databuild::sound {
namespace {

// The library would pick one at random.
constexpr opus_int32 kSerialNumber = 1;

// Channel mapping families.
constexpr int kDeferred = -1;
constexpr int kVorbisOrder = 1;

Status Check(int status) {
  if (status == OPE_OK) return {};
  return Error(codes::kSoundCodec, fmt::format("libopusenc failed: {}", ope_strerror(status)),
               "export the sound at 48000 Hz, or set sound.keep_source = true");
}

}  // namespace

void OpusWriter::Destroy::operator()(OggOpusEnc* encoder) const { ope_encoder_destroy(encoder); }

Status OpusWriter::Start(int sample_rate, ChannelLayout layout, std::optional<Loop> loop,
                         int bitrate) {
  layout_ = std::move(layout);
  const std::unique_ptr<OggOpusComments, void (*)(OggOpusComments*)> comments(ope_comments_create(),
                                                                              ope_comments_destroy);
  if (comments == nullptr) return Check(OPE_ALLOC_FAIL);
  if (loop) {
    const auto add = [&](const char* name, uint64_t frames) {
      return Check(ope_comments_add(comments.get(), name, std::to_string(frames).c_str()));
    };
    DB_TRY(add("LOOPSTART", loop->start));
    DB_TRY(add("LOOPLENGTH", loop->end - loop->start));
  }
  const auto channels = static_cast<int>(layout_.sources.size());
  const int mapping_family = layout_.is_discrete ? kDeferred : channels <= 2 ? 0 : kVorbisOrder;
  int status = OPE_OK;
  encoder_.reset(
      ope_encoder_create_pull(comments.get(), sample_rate, channels, mapping_family, &status));
  DB_TRY(Check(status));
  if (layout_.is_discrete) {
    // A stream for each. Family 255 is meant for this, but libopusfile refuses it.
    constexpr std::array<unsigned char, kMaxChannels> kStreams = {0, 1, 2, 3, 4, 5, 6, 7};
    DB_TRY(Check(ope_encoder_deferred_init_with_mapping(encoder_.get(), kVorbisOrder, channels, 0,
                                                        kStreams.data())));
  }
  DB_TRY(Check(ope_encoder_ctl(encoder_.get(), OPE_SET_SERIALNO(kSerialNumber))));
  DB_TRY(Check(ope_encoder_ctl(encoder_.get(), OPE_SET_COMMENT_PADDING(0))));
  return Check(
      ope_encoder_ctl(encoder_.get(), OPUS_SET_BITRATE(bitrate > 0 ? bitrate : OPUS_AUTO)));
}

Status OpusWriter::Write(std::span<const float> samples) {
  const size_t channels = layout_.sources.size();
  reordered_.resize(samples.size());
  for (size_t frame = 0; frame < samples.size(); frame += channels) {
    for (size_t c = 0; c < channels; ++c)
      reordered_[frame + c] = samples[frame + layout_.sources[c]];
  }
  const auto frames = static_cast<int>(samples.size() / channels);
  DB_TRY(Check(ope_encoder_write_float(encoder_.get(), reordered_.data(), frames)));
  return CollectPages();
}

Status OpusWriter::Finish() {
  DB_TRY(Check(ope_encoder_drain(encoder_.get())));
  return CollectPages();
}

Status OpusWriter::CollectPages() {
  unsigned char* page = nullptr;
  opus_int32 length = 0;
  while (ope_encoder_get_page(encoder_.get(), &page, &length, 0) == 1) {
    DB_TRY(sink_({reinterpret_cast<const char*>(page), static_cast<size_t>(length)}));
  }
  return {};
}

std::map<std::string, std::string> EncoderVersions() {
  return {{"libopus", opus_get_version_string()}, {"libopusenc", ope_get_version_string()}};
}

}  // namespace databuild::sound
