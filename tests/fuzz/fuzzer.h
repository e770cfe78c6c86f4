// What each NAME_fuzzer.cpp defines. docs/testing.md says how to run them.
#pragma once
#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild::fuzz {

/// Returns whether the parser took the input as sound.
bool Fuzz(ByteView input);
/// Fuzz must take each as sound, so that no change of format leaves a fuzzer stuck at the header.
std::vector<Bytes> Seeds();

/// Aborts unless `holds`, which makes libFuzzer keep the input.
void Require(bool holds, std::string_view property);

template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) Require(false, Format(result.error()));
  return *std::move(result);
}
inline void Must(const Status& status) {
  if (!status.ok()) Require(false, Format(status.error()));
}

/// Cuts an input into values. Past the end, they are short or zero.
class Input {
 public:
  explicit Input(ByteView bytes) : rest_(bytes) {}

  ByteView rest() const { return rest_; }
  ByteView Take(size_t size) {
    const ByteView taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <typename T>
  T Number() {
    Bytes raw(Take(sizeof(T)));
    raw.resize(sizeof(T));
    return LoadRaw<T>(raw, 0);
  }
  /// Reads what Sized wrote.
  ByteView Piece() { return Take(Number<uint16_t>()); }

 private:
  ByteView rest_;
};

template <typename... T>
Bytes Raw(const T&... values) {
  Bytes bytes;
  (AppendRaw(bytes, values), ...);
  return bytes;
}
inline Bytes Sized(ByteView piece) {
  return Raw(static_cast<uint16_t>(piece.size())).append(piece);
}

/// With its SHA-256 after it, as bundles, catalogs and patches end.
Bytes WithDigest(ByteView bytes);

}  // namespace databuild::fuzz
