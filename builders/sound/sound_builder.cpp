#include "builders/sound/sound_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "builders/job_source.h"
#include "builders/sound/decoder.h"
#include "builders/sound/loop.h"
#include "builders/sound/opus_writer.h"

namespace databuild {
namespace sound {
namespace {

constexpr int kMinSampleRate = 1000;
constexpr int kMaxSampleRate = 768000;
constexpr uint64_t kMaxHours = 6;
constexpr int64_t kMaxBitrate = 2048;
// Of samples or of a kept source, between two calls of Container::forget.
constexpr size_t kReadAtOnce = size_t{1} << 20;

BuilderInfo MakeInfo() {
  BuilderInfo info{
      .type = "Sound",
      .type_id = kSoundType,
      .suffixes = {"wav", "flac", "ogg", "mp3", "opus"},
      .output_suffix = "opus",
      .settings = {{"bitrate", int64_t{0}, {}, 0, kMaxBitrate}, {"keep_source", false}},
      .versions = {{"builder", "2"}},
      .isolated = true,
      .portable = false,
      .facts = {"seconds", "channels", "sample_rate"},
      .streams = true,
  };
  info.versions.merge(DecoderVersions());
  info.versions.merge(EncoderVersions());
  return info;
}

Status CheckLimits(const StreamInfo& info, uint64_t frames) {
  const auto refuse = [](const std::string& cause) {
    return Error(codes::kSoundLimit, cause,
                 "convert or split it, or give it type = \"Raw\" in a rule");
  };
  if (info.channels < 1 || info.channels > kMaxChannels) {
    return refuse(
        fmt::format("the sound has {} channels; the limit is {}", info.channels, kMaxChannels));
  }
  if (info.sample_rate < kMinSampleRate || info.sample_rate > kMaxSampleRate) {
    return refuse(fmt::format("the sample rate is {} Hz; it must be from {} to {}",
                              info.sample_rate, kMinSampleRate, kMaxSampleRate));
  }
  if (frames > kMaxHours * 3600 * info.sample_rate) {
    return refuse(fmt::format("the sound is longer than {} hours", kMaxHours));
  }
  return {};
}

Result<std::unique_ptr<Decoder>> Open(const Container& container) {
  DB_ASSIGN(auto decoder, container.kind == ContainerKind::kMp3    ? OpenMp3(container.stream)
                          : container.kind == ContainerKind::kFlac ? OpenFlac(container.stream)
                                                                   : OpenWithSndfile(container));
  DB_TRY(CheckLimits(decoder->info(), decoder->info().frames.value_or(0)));
  return decoder;
}

// Into `writer`, if there is one. Returns the number of frames.
Result<uint64_t> DecodeAll(const Container& container, Decoder& decoder, OpusWriter* writer) {
  const StreamInfo info = decoder.info();
  uint64_t frames = 0;
  for (size_t unforgotten = 0;;) {
    DB_ASSIGN(const std::span<const float> samples, decoder.Read());
    if (samples.empty()) break;
    if ((unforgotten += samples.size_bytes()) >= kReadAtOnce) {
      container.forget();
      unforgotten = 0;
    }
    frames += samples.size() / info.channels;
    DB_TRY(CheckLimits(info, frames));
    if (!std::all_of(samples.begin(), samples.end(), [](float x) { return std::isfinite(x); })) {
      return Corrupt("a sample is not a finite number");
    }
    if (writer != nullptr) DB_TRY(writer->Write(samples));
  }
  if (frames + info.slack < info.frames.value_or(0)) return CutOff();
  if (frames > 0) return frames;
  return Error(codes::kSoundEmpty, "the file holds no samples",
               "export the sound again, or delete it");
}

// The loop goes in the header, so a length that the file does not state costs a first pass.
Result<std::optional<Loop>> LoopOf(const Container& container, const StreamInfo& info,
                                   std::vector<Diagnostic>& warnings) {
  if (!HasLoop(container)) return std::nullopt;
  uint64_t frames = info.frames.value_or(0);
  if (frames == 0) {
    DB_ASSIGN(const auto decoder, Open(container));
    DB_ASSIGN(frames, DecodeAll(container, *decoder, nullptr));
  }
  return ConvertLoop(container, info.sample_rate, frames, warnings);
}

Status StartWriter(OpusWriter& writer, const Container& container, const StreamInfo& info,
                   const Settings& settings, std::vector<Diagnostic>& warnings) {
  ChannelLayout layout = ChooseLayout(container, info.channels);
  if (layout.is_guess) {
    warnings.push_back(Warning(
        codes::kSoundSpeakers, "Opus has no layout for these speakers, so the usual ones stand in",
        "export as 3.0, quadraphonic, 5.0, 5.1, 6.1 or 7.1, or set sound.keep_source = true"));
  }
  DB_ASSIGN(const std::optional<Loop> loop, LoopOf(container, info, warnings));
  const auto bitrate = static_cast<int>(settings.Int("bitrate") * 1000);
  return writer.Start(info.sample_rate, std::move(layout), loop, bitrate);
}

Result<CompileOutput> CompileSound(const Job& job) {
  const ByteView source = SourceBytes(job);
  DB_ASSIGN(const Container container, Inspect(source, [&] { ForgetSource(job); }));
  DB_ASSIGN(const auto decoder, Open(container));
  const StreamInfo info = decoder->info();
  CompileOutput output;
  const ByteSink sink = job.stream != nullptr
                            ? [&](ByteView bytes) { return job.stream->Write(bytes); }
                            : AppendTo(output.bytes);
  uint64_t frames = 0;
  if (job.settings.Bool("keep_source")) {
    DB_ASSIGN(frames, DecodeAll(container, *decoder, nullptr));
    for (size_t at = 0; at < source.size(); at += kReadAtOnce) {
      DB_TRY(sink(source.substr(at, kReadAtOnce)));
      container.forget();
    }
  } else {
    OpusWriter writer(sink);
    std::vector<Diagnostic> warnings;
    DB_TRY(StartWriter(writer, container, info, job.settings, warnings));
    DB_ASSIGN(frames, DecodeAll(container, *decoder, &writer));
    DB_TRY(writer.Finish());
    for (Diagnostic& warning : warnings) output.diagnostics.push_back({std::move(warning)});
  }
  if (decoder->MayBeCutOff()) {
    output.diagnostics.push_back(
        {Warning(codes::kSoundCutOff,
                 "the last frame is short, and the file states no length, so it may be cut off",
                 "if the sound ends too soon, copy or export the file again")});
  }
  output.facts.Set("seconds", static_cast<double>(frames) / info.sample_rate);
  output.facts.Set("channels", int64_t{info.channels});
  output.facts.Set("sample_rate", int64_t{info.sample_rate});
  return output;
}

class SoundBuilder final : public Builder {
 public:
  SoundBuilder() : Builder(MakeInfo()) {}

  Result<CompileOutput> Compile(const Job& job) const override {
    try {
      return CompileSound(job);
    } catch (const std::bad_alloc&) {
      return Error(codes::kSoundMemory, "there is not enough memory for the sound",
                   "build with fewer jobs (-j), or split the sound");
    }
  }

  Cost Estimate(ByteView head, uint64_t size, const Settings&) const override {
    // Time follows the number of samples, and so how tightly the file packs them.
    const ContainerKind kind = SniffSound(head);
    const uint64_t nanoseconds_per_byte = kind == ContainerKind::kWav    ? 100
                                          : kind == ContainerKind::kFlac ? 200
                                                                         : 1200;
    return {.microseconds = 1000 + size * nanoseconds_per_byte / 1000,
            .memory_bytes = (8 << 20) + std::min(size, kStreamedSource) * 4};
  }
};

}  // namespace
}  // namespace sound

std::unique_ptr<Builder> MakeSoundBuilder() { return std::make_unique<sound::SoundBuilder>(); }

}  // namespace databuild
