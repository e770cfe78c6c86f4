#include "builders/model/glb.h"

#include <fmt/core.h>

#include <limits>

#include "builders/model/errors.h"

namespace databuild::model {
namespace {

constexpr size_t kHeaderSize = 12;
constexpr size_t kLengthOffset = 8;
constexpr size_t kChunkHeaderSize = 8;
constexpr uint32_t kVersion = 2;
constexpr ByteView kJsonChunk = "JSON";
constexpr ByteView kBinaryChunk("BIN\0", 4);

struct Chunk {
  ByteView type;
  ByteView data;
};

Result<Chunk> TakeChunk(ByteView& rest) {
  if (rest.size() < kChunkHeaderSize ||
      LoadRaw<uint32_t>(rest, 0) > rest.size() - kChunkHeaderSize) {
    return CutOff("a GLB chunk runs past the end of the file");
  }
  const Chunk chunk{rest.substr(4, 4), rest.substr(kChunkHeaderSize, LoadRaw<uint32_t>(rest, 0))};
  rest.remove_prefix(kChunkHeaderSize + chunk.data.size());
  return chunk;
}

void AppendChunk(Bytes& out, ByteView type, ByteView data, char padding) {
  const size_t size = AlignTo4(data.size());
  out.reserve(out.size() + kChunkHeaderSize + size);
  AppendRaw(out, static_cast<uint32_t>(size));
  out.append(type).append(data).append(size - data.size(), padding);
}

Bytes StartGlb(ByteView json) {
  Bytes out = "glTF";
  AppendRaw(out, kVersion);
  AppendRaw(out, uint32_t{0});
  AppendChunk(out, kJsonChunk, json, ' ');
  return out;
}

Result<Bytes> FinishGlb(Bytes out) {
  if (out.size() > std::numeric_limits<uint32_t>::max()) {
    return TooLarge("a GLB may be 4 GiB at most");
  }
  StoreRaw(out, kLengthOffset, static_cast<uint32_t>(out.size()));
  return out;
}

}  // namespace

Result<GlbChunks> ReadGlbChunks(ByteView bytes) {
  if (bytes.size() < kHeaderSize) return CutOff("the file ends inside the GLB header");
  if (const auto version = LoadRaw<uint32_t>(bytes, 4); version != kVersion) {
    return Error(codes::kModelVersion, fmt::format("this is GLB version {}", version),
                 "export the model as glTF 2.0");
  }
  const auto length = LoadRaw<uint32_t>(bytes, kLengthOffset);
  if (length > bytes.size()) {
    return CutOff(fmt::format("the file has {} of its {} bytes", bytes.size(), length));
  }
  if (length < kHeaderSize) return Invalid("the GLB header gives an impossible length");
  ByteView rest = bytes.substr(kHeaderSize, length - kHeaderSize);
  DB_ASSIGN(const Chunk json, TakeChunk(rest));
  if (json.type != kJsonChunk) return Invalid("the GLB does not start with a JSON chunk");

  // Some exporters pad with zeros in place of spaces.
  const size_t json_size = json.data.find_last_not_of(ByteView(" \0", 2)) + 1;
  GlbChunks chunks{.json = json.data.substr(0, json_size), .tail = rest};
  while (!chunks.binary && rest.size() >= kChunkHeaderSize) {
    DB_ASSIGN(const Chunk chunk, TakeChunk(rest));
    if (chunk.type == kBinaryChunk) chunks.binary = chunk.data;
  }
  return chunks;
}

Result<Bytes> MakeGlb(ByteView json, ByteView binary) {
  Bytes out = StartGlb(json);
  if (!binary.empty()) AppendChunk(out, kBinaryChunk, binary, '\0');
  return FinishGlb(std::move(out));
}

Result<Bytes> ReplaceGlbJson(const GlbChunks& chunks, ByteView json) {
  Bytes out = StartGlb(json);
  out += chunks.tail;
  return FinishGlb(std::move(out));
}

}  // namespace databuild::model
