#pragma once
#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/fields.h"

namespace databuild {

using TypeId = uint16_t;

/// For whom a file was authored. 0 is Development, which serves everyone.
struct Specialization {
  static constexpr int kBits = 14;
  static constexpr uint8_t kMaxPlatform = 15;
  static constexpr uint8_t kMaxRegion = 31;
  static constexpr uint8_t kMaxLocale = 31;

  uint8_t platform = 0;
  uint8_t region = 0;
  uint8_t locale = 0;

  uint16_t Pack() const { return static_cast<uint16_t>(locale << 9 | region << 4 | platform); }
  static Specialization Unpack(uint64_t packed) {
    return {static_cast<uint8_t>(packed & 15), static_cast<uint8_t>(packed >> 4 & 31),
            static_cast<uint8_t>(packed >> 9 & 31)};
  }

  bool operator==(const Specialization&) const = default;
  DATABUILD_FIELDS(platform, region, locale)
};

/// For whom a manifest is made. Decides which of an asset's files they get.
struct Audience : Specialization {
  /// The other locales whose files serve, from the farthest to the nearest: `es` for `es_MX`.
  std::vector<uint8_t> fallbacks;

  /// Nullopt for a file that does not serve. Of those that do, the highest wins: the nearest
  /// locale, then region, then platform.
  std::optional<int> Rank(Specialization authored) const;
  bool Takes(Specialization authored) const { return Rank(authored).has_value(); }
};

/// Names an asset. 0 is the null reference.
struct Guid {
  static constexpr TypeId kMaxType = 0xFFF;

  uint64_t value = 0;

  static constexpr Guid Make(TypeId type, uint32_t id, Specialization authored = {}) {
    return {uint64_t{type} << 48 | uint64_t{authored.platform} << 44 |
            uint64_t{authored.region} << 39 | uint64_t{authored.locale} << 32 | id};
  }
  static std::optional<Guid> Parse(std::string_view text);

  TypeId type() const { return static_cast<TypeId>(value >> 48 & kMaxType); }
  uint32_t id() const { return static_cast<uint32_t>(value); }
  bool is_null() const { return value == 0; }
  /// `0x` and 16 digits.
  std::string ToString() const;

  auto operator<=>(const Guid&) const = default;
  DATABUILD_FIELDS(value)
};

}  // namespace databuild

template <>
struct std::hash<databuild::Guid> {
  size_t operator()(databuild::Guid guid) const { return guid.value; }
};
