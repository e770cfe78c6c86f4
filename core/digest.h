#pragma once
#include <array>
#include <compare>
#include <functional>
#include <memory>
#include <utility>

#include "core/bytes.h"
#include "core/fields.h"

namespace databuild {

/// Written out whole, which compilers make one instruction of.
template <typename T>
T LoadBigEndian(ByteView bytes) {
  return [&]<size_t... kAt>(std::index_sequence<kAt...>) {
    return ((T{static_cast<uint8_t>(bytes[kAt])} << (sizeof(T) - 1 - kAt) * 8) | ...);
  }
  (std::make_index_sequence<sizeof(T)>());
}

template <size_t N>
struct FixedHash {
  std::array<uint8_t, N> bytes{};

  ByteView view() const { return {reinterpret_cast<const char*>(bytes.data()), N}; }
  std::string Hex() const { return ToHex(view()); }
  bool is_zero() const { return *this == FixedHash{}; }

  static std::optional<FixedHash> FromBytes(ByteView raw) {
    if (raw.size() != N) return std::nullopt;
    return LoadRaw<FixedHash>(raw, 0);
  }
  static std::optional<FixedHash> Parse(std::string_view hex) {
    return FromBytes(FromHex(hex).value_or(""));
  }

  bool operator==(const FixedHash&) const = default;
  std::strong_ordering operator<=>(const FixedHash& other) const {
    // The first bytes nearly always decide, and comparing them needs no call.
    const uint64_t ours = LoadBigEndian<uint64_t>(view());
    const uint64_t theirs = LoadBigEndian<uint64_t>(other.view());
    if (ours != theirs) return ours <=> theirs;
    return std::memcmp(bytes.data(), other.bytes.data(), N) <=> 0;
  }
  DATABUILD_FIELDS(bytes)
};

/// SHA-256: names a blob, on any machine.
using Digest = FixedHash<32>;
/// XXH3-128: a cache key.
using Hash = FixedHash<16>;

/// A hash's first bytes, which order as it does.
inline uint32_t PrefixOf(ByteView hash) { return LoadBigEndian<uint32_t>(hash); }

Digest Sha256(ByteView bytes);
Hash Hash128(ByteView bytes);
uint64_t Hash64(ByteView bytes, uint64_t seed = 0);

/// SHA-256 of data that arrives in pieces.
class Sha256Stream {
 public:
  Sha256Stream();
  void Update(ByteView bytes);
  /// Also starts again, for other data.
  Digest Finish();

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace databuild

template <size_t N>
struct std::hash<databuild::FixedHash<N>> {
  size_t operator()(const databuild::FixedHash<N>& hash) const {
    return databuild::LoadRaw<size_t>(hash.view(), 0);
  }
};
