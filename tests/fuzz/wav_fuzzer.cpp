// The input is a WAV or RF64 file for the Sound builder.
#include <cmath>

#include "builders/sound/sound_builder.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

Result<CompileOutput> BuildSound(ByteView file, bool keep_source) {
  static const std::unique_ptr<Builder> builder = MakeSoundBuilder();
  Job job{.files = {{.bytes = Bytes(file), .suffix = "wav"}},
          .settings = WithDefaults(builder->info(), {}),
          .options = builder->Options({}, Environment::kDevelopment)};
  job.settings.Set("keep_source", keep_source);
  return builder->Compile(job);
}

// As RFC 7845 has it: the last page's position, less the samples that a decoder skips.
void RequireOpusOf(ByteView ogg, int64_t channels, double seconds) {
  const ByteView head = ogg.substr(ogg.find("OpusHead"));
  Require(head[9] == channels, "the stream has the facts' channels");
  int64_t position = 0;
  for (Input pages(ogg); !pages.rest().empty();) {
    Require(pages.Take(6).starts_with("OggS"), "the stream is whole pages");
    position = pages.Number<int64_t>();
    pages.Take(12);
    for (const char size : pages.Take(pages.Number<uint8_t>())) pages.Take(uint8_t(size));
  }
  const auto samples = static_cast<double>(position - LoadRaw<uint16_t>(head, 10));
  Require(std::abs(samples - seconds * 48000) <= 1, "the stream has the facts' length");
}

Bytes Chunk(ByteView id, ByteView body) {
  return (Bytes(id) + Raw(static_cast<uint32_t>(body.size())))
      .append(body)
      .append(body.size() % 2, '\0');
}

Bytes FormatChunk(uint16_t tag, uint16_t channels, uint16_t bits, ByteView extra = {},
                  uint16_t block = 0) {
  constexpr uint32_t kRate = 48000;
  if (block == 0) block = channels * bits / 8;
  return Chunk("fmt ", Raw(tag, channels, kRate, kRate * block, block, bits).append(extra));
}

Bytes Wav(const Bytes& chunks) { return Chunk("RIFF", "WAVE" + chunks); }

}  // namespace

bool Fuzz(ByteView file) {
  if (!file.starts_with("RIFF") && !file.starts_with("RF64")) return false;
  const Result<CompileOutput> kept = BuildSound(file, true);
  if (!kept.ok()) return false;
  Require(kept->bytes == file, "keep_source keeps every byte");
  const double seconds = kept->facts.Number("seconds");
  Require(seconds > 0, "a sound has samples");
  // Encoding is slow, and is not our code.
  if (seconds > 0.1) return true;
  const CompileOutput encoded = Must(BuildSound(file, false));
  Require(encoded.facts == kept->facts, "the facts do not depend on keep_source");
  RequireOpusOf(encoded.bytes, encoded.facts.Int("channels"), seconds);
  return true;
}

std::vector<Bytes> Seeds() {
  const Bytes data = Chunk("data", Bytes(72, '\x10'));
  const Bytes mono = FormatChunk(1, 1, 16);
  const Bytes pcm_guid = Raw(1, 0x100000, 0xAA000080, 0x719B3800);
  const Bytes loop = Chunk("smpl", Bytes(28, '\0') + Raw(1, 0, 0, 0, 2, 20, 0, 0));
  const Bytes sizes = Chunk("ds64", Raw(uint64_t{144}, uint64_t{72}, uint64_t{36}, 0));
  return {Wav(mono + data + loop),
          Wav(FormatChunk(1, 2, 8) + Chunk("note", "odd") + data),
          Wav(FormatChunk(3, 1, 32) + data),
          Wav(FormatChunk(0xFFFE, 6, 24, Raw(uint16_t{22}, uint16_t{24}, 0x3F) + pcm_guid) + data),
          Wav(FormatChunk(0x11, 1, 4, Raw(uint16_t{2}, uint16_t{65}), 36) +
              Chunk("fact", Raw(100)) + Chunk("data", Bytes(72, '\0'))),
          Wav(mono + "data" + Raw(-1) + Bytes(72, '\x10')),
          "RF64" + Raw(-1) + "WAVE" + sizes + mono + "data" + Raw(-1) + Bytes(72, '\x10')};
}

}  // namespace databuild::fuzz
