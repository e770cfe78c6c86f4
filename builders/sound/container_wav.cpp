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

uint32_t SpeakersOfFormat(ByteView format) {
  constexpr uint16_t kExtensible = 0xFFFE;
  if (format.size() < 24 || LoadRaw<uint16_t>(format, 0) != kExtensible) return 0;
  return LoadRaw<uint32_t>(format, 20);
}

// The chunk names the loop's last frame.
std::optional<Loop> FirstLoop(ByteView sampler) {
  if (sampler.size() < 60 || LoadRaw<uint32_t>(sampler, 28) == 0) return std::nullopt;
  return Loop{LoadRaw<uint32_t>(sampler, 44), uint64_t{LoadRaw<uint32_t>(sampler, 48)} + 1};
}

// Makes the data chunk at `at` run to the end of the file.
Bytes FillInSizes(ByteView bytes, size_t at) {
  Bytes repaired(bytes);
  StoreRaw(repaired, 4, static_cast<uint32_t>(bytes.size() - kChunkHeaderBytes));
  StoreRaw(repaired, at + 4, static_cast<uint32_t>(bytes.size() - at - kChunkHeaderBytes));
  return repaired;
}

}  // namespace

Status InspectWav(Container& container) {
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
      if (IsPlaceholder(size) && (size == 0 ? !StartsWithWholeChunk(rest) : size > rest.size())) {
        container.repaired = FillInSizes(bytes, at);
        return {};
      }
    }
    if (size > rest.size()) return CutOff();
    const ByteView body = rest.substr(0, size);
    if (id == "fmt ") container.speakers = SpeakersOfFormat(body);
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

}  // namespace databuild::sound
