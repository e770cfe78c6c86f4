// What the decoders do not tell: whether a file is whole, its loop, and its speakers.
#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>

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
  /// The file without its leading ID3 tags. It points into the bytes that were inspected.
  ByteView stream;
  /// A streamed WAV with its sizes filled in, to decode in place of `stream`; else empty.
  Bytes repaired;
  Comments comments;
  /// A WAV's `smpl` loop.
  std::optional<Loop> loop;
  /// WAVE_FORMAT_EXTENSIBLE speaker bits, or 0 for the usual speakers of that many channels.
  uint32_t speakers = 0;
  bool is_opus = false;

  ByteView decodable() const { return repaired.empty() ? stream : ByteView(repaired); }
};

/// By content. Calls no library, so it is safe in any process.
ContainerKind SniffSound(ByteView head);

/// An error for a file that is empty, of no known kind, or visibly cut off.
Result<Container> Inspect(ByteView bytes);

Status InspectWav(Container& container);
Status InspectOgg(Container& container);

/// Stops at the first comment that does not fit.
Comments ParseComments(ByteView block);

Diagnostic CutOff();
Diagnostic Corrupt(std::string_view detail);

}  // namespace databuild::sound
