#pragma once
#include <memory>
#include <span>

#include "builders/sound/channels.h"
#include "core/platform/file.h"

struct OggOpusEnc;

namespace databuild::sound {

/// Encodes one sound to Ogg Opus: Start, any number of Writes, then Finish.
class OpusWriter {
 public:
  explicit OpusWriter(ByteSink sink) : sink_(std::move(sink)) {}

  /// `loop` is in 48 kHz frames. A `bitrate` of 0 is the codec's choice for the rate and channels.
  Status Start(int sample_rate, ChannelLayout layout, std::optional<Loop> loop, int bitrate);
  /// Whole frames, in the source's channel order.
  Status Write(std::span<const float> samples);
  Status Finish();

 private:
  struct Destroy {
    void operator()(OggOpusEnc* encoder) const;
  };
  Status CollectPages();

  std::unique_ptr<OggOpusEnc, Destroy> encoder_;
  ChannelLayout layout_;
  std::vector<float> reordered_;
  ByteSink sink_;
};

/// Those of the libraries behind OpusWriter.
std::map<std::string, std::string> EncoderVersions();

}  // namespace databuild::sound
