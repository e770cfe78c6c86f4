#include <algorithm>

#include "builders/sound/container.h"

namespace databuild::sound {
namespace {

constexpr size_t kRiffHeaderBytes = 12;
constexpr size_t kChunkHeaderBytes = 8;

// What writers put when they cannot seek back: most of them, then SoX, LAME and arecord.
bool IsPlaceholder(uint64_t size) {
  return size == 0 || size == 0xFFFFFFFF || (size >= 0x7FFFE000 && size <= 0x80001000);
}

bool StartsWithChunkId(ByteView bytes) {
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  return bytes.size() >= 4 && std::all_of(bytes.begin(), bytes.begin() + 4, printable);
}

bool StartsWithWholeChunk(ByteView bytes) {
  return bytes.size() >= kChunkHeaderBytes && StartsWithChunkId(bytes) &&
         LoadRaw<uint32_t>(bytes, 4) <= bytes.size() - kChunkHeaderBytes;
}

std::optional<uint32_t> SpeakersOfFormat(ByteView format) {
  constexpr uint16_t kExtensible = 0xFFFE;
  if (format.size() < 24 || LoadRaw<uint16_t>(format, 0) != kExtensible) return std::nullopt;
  return LoadRaw<uint32_t>(format, 20);
}

// The chunk names the loop's last frame. Editors write 0 to 0, or any one frame, for no loop.
std::optional<Loop> FirstLoop(ByteView sampler) {
  if (sampler.size() < 60 || LoadRaw<uint32_t>(sampler, 28) == 0) return std::nullopt;
  const uint64_t first = LoadRaw<uint32_t>(sampler, 44);
  const uint64_t last = LoadRaw<uint32_t>(sampler, 48);
  return first == last ? std::nullopt : std::optional(Loop{first, last + 1});
}

// Whether the data chunk at `at` states a wrong size, and is whole all the same.
bool RunsToTheEnd(ByteView bytes, size_t at, uint64_t size, uint64_t riff_size) {
  const ByteView rest = bytes.substr(at + kChunkHeaderBytes);
  if (size == 0) return !StartsWithWholeChunk(rest);
  if (size <= rest.size()) return false;
  const bool riff_is_whole = riff_size + kChunkHeaderBytes == bytes.size();
  // Such a writer may work the RIFF size out from the wrong one.
  const bool counts_header = size == bytes.size() && riff_size <= at + kChunkHeaderBytes + size;
  return IsPlaceholder(size) || riff_is_whole || counts_header;
}

// The file, with a data chunk at `at` that holds `size` bytes of it and then `padding` zeros.
SplicedFile WithDataSize(ByteView file, size_t at, size_t size, size_t padding) {
  const auto word = [](size_t number) {
    Bytes bytes;
    AppendRaw(bytes, static_cast<uint32_t>(number));
    return bytes;
  };
  SplicedFile mended;
  mended.Add(file.substr(0, 4));
  mended.AddCopy(word(at + size + padding));
  mended.Add(file.substr(kChunkHeaderBytes, at + 4 - kChunkHeaderBytes));
  mended.AddCopy(word(size + padding));
  mended.Add(file.substr(at + kChunkHeaderBytes, size));
  mended.AddCopy(Bytes(padding, '\0'));
  return mended;
}

/// The chunks that decide how long the sound is.
struct WavChunks {
  ByteView format;
  ByteView fact;
  size_t data_at = 0;
  size_t data_size = 0;
};

// These codecs store whole blocks, and only `fact` says how much of the last one is sound.
void FindEndInLastBlock(const WavChunks& chunks, Container& container) {
  constexpr uint16_t kMicrosoftAdpcm = 2;
  constexpr uint16_t kImaAdpcm = 0x11;
  constexpr uint16_t kGsm = 0x31;
  if (chunks.format.size() < 20 || chunks.fact.size() < 4) return;
  const auto codec = LoadRaw<uint16_t>(chunks.format, 0);
  if (codec != kMicrosoftAdpcm && codec != kImaAdpcm && codec != kGsm) return;
  const size_t block_bytes = LoadRaw<uint16_t>(chunks.format, 12);
  const uint64_t block_frames = LoadRaw<uint16_t>(chunks.format, 18);
  const uint64_t frames = LoadRaw<uint32_t>(chunks.fact, 0);
  if (block_bytes == 0 || block_frames == 0 || frames == 0) return;
  const uint64_t needed = (frames + block_frames - 1) / block_frames * block_bytes;
  // A count that ends in another block is its writer's mistake.
  if (needed >= chunks.data_size + block_bytes || needed + block_bytes <= chunks.data_size) return;
  container.frames = frames;
  if (needed <= chunks.data_size) return;
  // libsndfile would drop a short block.
  container.decodable =
      WithDataSize(container.stream, chunks.data_at, chunks.data_size, needed - chunks.data_size);
}

Status ReadChunks(Container& container, WavChunks& chunks) {
  const ByteView bytes = container.stream;
  if (bytes.size() < kRiffHeaderBytes) return CutOff();
  uint64_t riff_size = LoadRaw<uint32_t>(bytes, 4);
  std::optional<uint64_t> rf64_data_size;
  bool has_data = false;
  size_t at = kRiffHeaderBytes;
  while (at + kChunkHeaderBytes <= bytes.size()) {
    // Tags and padding that other programs append are not chunks.
    if (has_data && (at - kChunkHeaderBytes >= riff_size || !StartsWithChunkId(bytes.substr(at)))) {
      return {};
    }
    const ByteView id = bytes.substr(at, 4);
    const ByteView rest = bytes.substr(at + kChunkHeaderBytes);
    uint64_t size = LoadRaw<uint32_t>(bytes, at + 4);
    if (id == "data") {
      has_data = true;
      size = rf64_data_size.value_or(size);
      chunks.data_at = at;
      chunks.data_size = size;
      if (RunsToTheEnd(bytes, at, size, riff_size)) {
        chunks.data_size = rest.size();
        container.decodable = WithDataSize(bytes, at, rest.size(), 0);
        return {};
      }
    }
    if (size > rest.size()) return CutOff();
    const ByteView body = rest.substr(0, size);
    if (id == "fmt ") chunks.format = body;
    if (id == "fact") chunks.fact = body;
    if (id == "smpl") container.loop = FirstLoop(body);
    if (id == "ds64" && size >= 16) {
      riff_size = LoadRaw<uint64_t>(body, 0);
      rf64_data_size = LoadRaw<uint64_t>(body, 8);
    }
    at += kChunkHeaderBytes + size;
    // A chunk of odd size should be padded, and not every writer does it.
    if (size % 2 == 1 && !StartsWithWholeChunk(bytes.substr(at))) ++at;
  }
  // Some writers count the RIFF header in its size, so only a larger size means a lost chunk.
  const bool lost_chunk = riff_size > at && !IsPlaceholder(riff_size);
  if (!has_data || lost_chunk) return CutOff();
  return {};
}

}  // namespace

Status InspectWav(Container& container) {
  WavChunks chunks;
  container.decodable.Add(container.stream);
  DB_TRY(ReadChunks(container, chunks));
  container.speakers = SpeakersOfFormat(chunks.format);
  FindEndInLastBlock(chunks, container);
  constexpr uint16_t kMpegLayer3 = 0x55;
  if (chunks.format.size() >= 2 && LoadRaw<uint16_t>(chunks.format, 0) == kMpegLayer3) {
    container.kind = ContainerKind::kMp3;
    container.stream =
        container.stream.substr(chunks.data_at + kChunkHeaderBytes, chunks.data_size);
  }
  return {};
}

}  // namespace databuild::sound
