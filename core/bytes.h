#pragma once
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace databuild {

static_assert(std::endian::native == std::endian::little, "stored formats are little-endian");

using Bytes = std::string;
using ByteView = std::string_view;

/// Appends the little-endian form of a value that has no padding.
template <typename T>
void AppendRaw(Bytes& out, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// The caller has checked that `sizeof(T)` bytes exist at `offset`.
template <typename T>
T LoadRaw(ByteView bytes, size_t offset) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// The caller has checked that `sizeof(T)` bytes exist at `offset`.
template <typename T>
void StoreRaw(Bytes& bytes, size_t offset, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

std::string ToHex(ByteView bytes);
std::optional<Bytes> FromHex(std::string_view hex);

}  // namespace databuild
