#include "builders/texture/unpack.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace databuild::texture {
namespace {

size_t UnpackStep(size_t most) { return std::min<size_t>(most + 1, size_t{1} << 18); }

}  // namespace

std::optional<Bytes> Inflate(ByteView data, size_t most) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(data.data()));  // Only read.
  stream.avail_in = data.size();
  Bytes out;
  for (int state = Z_OK; state != Z_STREAM_END && out.size() <= most;) {
    const size_t start = out.size();
    out.resize(start + UnpackStep(most));
    stream.next_out = reinterpret_cast<Bytef*>(&out[start]);
    stream.avail_out = out.size() - start;
    state = inflate(&stream, Z_NO_FLUSH);
    if (state != Z_OK && state != Z_STREAM_END) return std::nullopt;
    out.resize(out.size() - stream.avail_out);
  }
  return out;
}

std::optional<Bytes> UnpackZstd(ByteView data, size_t most) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx);
  if (context == nullptr) throw std::bad_alloc();
  ZSTD_inBuffer in{data.data(), data.size(), 0};
  Bytes out;
  for (size_t left = 1; (left != 0 || in.pos < in.size) && out.size() <= most;) {
    const size_t start = out.size();
    out.resize(start + UnpackStep(most));
    ZSTD_outBuffer room{out.data(), out.size(), start};
    left = ZSTD_decompressStream(context.get(), &room, &in);
    const bool starved = left != 0 && in.pos == in.size && room.pos < room.size;
    if (ZSTD_isError(left) != 0 || starved) return std::nullopt;
    out.resize(room.pos);
  }
  return out;
}

std::optional<Bytes> UnpackBits(ByteView data, size_t most) {
  Bytes out;
  while (!data.empty() && out.size() < most) {
    const size_t code = LoadRaw<uint8_t>(data, 0);
    const size_t length = code < 128 ? code + 1 : code > 128 ? 1 : 0;
    if (length >= data.size()) return std::nullopt;
    if (code < 128) out += data.substr(1, length);
    if (code > 128) out.append(257 - code, data[1]);
    data.remove_prefix(1 + length);
  }
  return out;
}

std::optional<Bytes> UnpackLzw(ByteView data, size_t most) {
  constexpr uint32_t kClear = 256;
  constexpr uint32_t kEnd = 257;
  constexpr uint32_t kFirstPhrase = 258;
  constexpr int kWidest = 12;
  // Where each code since the last clearing starts in `out`. Phrase N is the Nth and a byte more.
  std::vector<size_t> starts;
  Bytes out;
  uint32_t held = 0;
  int held_bits = 0;
  for (size_t at = 0; out.size() < most;) {
    const int width = std::min<int>(std::bit_width(kFirstPhrase + starts.size()), kWidest);
    for (; held_bits < width && at < data.size(); held_bits += 8)
      held = held << 8 | LoadRaw<uint8_t>(data, at++);
    if (held_bits < width) break;
    held_bits -= width;
    const uint32_t code = held >> held_bits & ((1U << width) - 1);
    if (code == kEnd) break;
    if (code == kClear) {
      starts.clear();
      continue;
    }
    if (starts.size() < 1U << kWidest) starts.push_back(out.size());
    if (code < kClear) {
      out += static_cast<char>(code);
      continue;
    }
    const size_t phrase = code - kFirstPhrase;
    if (phrase + 1 >= starts.size()) return std::nullopt;
    for (size_t from = starts[phrase]; from <= starts[phrase + 1]; ++from) out += out[from];
  }
  return out;
}

}  // namespace databuild::texture
