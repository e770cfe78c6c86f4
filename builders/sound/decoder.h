#pragma once
#include <memory>
#include <span>

#include "builders/sound/container.h"

namespace databuild::sound {

struct StreamInfo {
  int sample_rate = 0;
  int channels = 0;
  /// The length that the file promises, if it does.
  std::optional<uint64_t> frames;
  /// How many of those a whole file may lack.
  uint64_t slack = 0;
};

/// Decodes a piece at a time. It must not outlive what it was opened on.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  virtual StreamInfo info() const = 0;
  /// The next whole frames, interleaved in the file's channel order, or none at the end. They are
  /// valid until the next call.
  virtual Result<std::span<const float>> Read() = 0;
  /// After the last Read: whether the file ended inside a frame, with no length to tell why.
  virtual bool MayBeCutOff() const { return false; }
};

Result<std::unique_ptr<Decoder>> OpenWithSndfile(const Container& container);
Result<std::unique_ptr<Decoder>> OpenFlac(ByteView stream);
Result<std::unique_ptr<Decoder>> OpenMp3(ByteView stream);

/// Those of the libraries behind the decoders.
std::map<std::string, std::string> DecoderVersions();
std::string FlacVersion();
std::string Mpg123Version();

}  // namespace databuild::sound
