// What the decoders do not tell: whether a file is whole, its length, loop and speakers.
#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "builders/sound/spliced_file.h"
#include "core/bytes.h"
#include "core/result.h"

namespace databuild::sound {

enum class ContainerKind : uint8_t { kUnknown, kWav, kFlac, kOgg, kMp3 };

/// In frames. `end` is the first frame after the loop.
struct Loop {
  uint64_t start = 0;
  uint64_t end = 0;
};

/// Vorbis comments, by lower-case name.
using Comments = std::map<std::string, std::string, std::less<>>;

struct Container {
  ContainerKind kind = ContainerKind::kUnknown;
  /// The file without its leading ID3 tags, or the MP3 that a WAV wraps. It points into the bytes
  /// that were inspected.
  ByteView stream;
  /// What libsndfile decodes: `stream`, a WAV with its sizes corrected, or an Ogg file without its
  /// other streams.
  SplicedFile decodable;
  Comments comments;
  /// A WAV's `smpl` loop.
  std::optional<Loop> loop;
  /// Where the sound ends, in a WAV whose last block is padded.
  std::optional<uint64_t> frames;
  /// WAVE_FORMAT_EXTENSIBLE speaker bits: 0 when the channels are for no speakers in particular,
  /// and nullopt for the usual speakers of that many channels.
  std::optional<uint32_t> speakers;
  bool is_opus = false;
  /// Call it now and then while reading on, to give up the memory of what has been read.
  std::function<void()> forget;
};

/// By content. Calls no library, so it is safe in any process.
ContainerKind SniffSound(ByteView head);

/// An error for a file that is empty, of no known kind, or visibly cut off.
Result<Container> Inspect(ByteView bytes, std::function<void()> forget);

Status InspectWav(Container& container);
Status InspectOgg(Container& container);

/// Stops at the first comment that does not fit.
Comments ParseComments(ByteView block);

Diagnostic CutOff();
Diagnostic Corrupt(std::string_view detail);

}  // namespace databuild::sound
