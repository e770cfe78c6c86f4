// A value of any declared type. JSON, generated structs and files of other layouts all pass
// through it, so that one writer makes every file.
#pragma once
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "formats/structured_binary.h"

namespace databuild::binary {

struct Value {
  /// An integer or enum, sign-extended; a float's bits; a mask; a GUID; the index of a union's
  /// alternative; or a record's declaration.
  uint64_t bits = 0;
  /// A string, or the floats of a vector type.
  std::string bytes;
  /// Fields; elements; a key and a value; or what a union or an optional holds.
  std::vector<Value> items;
  /// For the caller, to know a reference that the writer reports.
  const void* source = nullptr;
};

constexpr bool HasSign(Kind kind) { return IsSigned(kind) || kind == Kind::kEnum; }
constexpr bool HasFlag(uint64_t bits, uint64_t mask) { return mask != 0 && (bits & mask) == mask; }

/// Keeps the low bytes that `kind` has room for, and extends them to 64 bits again.
constexpr uint64_t Extend(Kind kind, uint64_t bits) {
  const uint32_t spare = 64 - 8 * SlotSize(kind);
  bits <<= spare;
  return HasSign(kind) ? static_cast<uint64_t>(static_cast<int64_t>(bits) >> spare) : bits >> spare;
}

/// Of a plain kind that is not a vector.
inline uint64_t ReadBits(Kind kind, const char* slot) {
  uint64_t bits = 0;
  std::memcpy(&bits, slot, SlotSize(kind));
  return kind == Kind::kBool ? uint64_t{bits != 0} : Extend(kind, bits);
}

inline double AsDouble(Kind kind, uint64_t bits) {
  if (kind == Kind::kFloat32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (kind == Kind::kFloat64) return std::bit_cast<double>(bits);
  if (IsSigned(kind)) return static_cast<double>(static_cast<int64_t>(bits));
  return static_cast<double>(bits);
}

/// Nullopt unless both kinds are numbers and the value fits. Only a float is ever rounded to.
inline std::optional<uint64_t> ConvertNumber(Kind from, uint64_t bits, Kind to) {
  if (!(IsInteger(from) || IsFloat(from)) || !(IsInteger(to) || IsFloat(to))) return std::nullopt;
  if (from == to) return bits;
  const double number = AsDouble(from, bits);
  if (to == Kind::kFloat64) return std::bit_cast<uint64_t>(number);
  if (to == Kind::kFloat32) {
    // Halfway from the largest float to 2^128, where rounding would give infinity.
    if (std::isfinite(number) && std::abs(number) >= 0x1.ffffffp127) return std::nullopt;
    return std::bit_cast<uint32_t>(static_cast<float>(number));
  }
  const bool negative = number < 0;
  if (IsFloat(from)) {
    if (!(number >= -0x1p63 && number < 0x1p64) || number != std::trunc(number))
      return std::nullopt;
    bits = negative ? static_cast<uint64_t>(static_cast<int64_t>(number))
                    : static_cast<uint64_t>(number);
  }
  const bool reads_negative = IsSigned(to) && static_cast<int64_t>(bits) < 0;
  if (Extend(to, bits) != bits || reads_negative != negative) return std::nullopt;
  return bits;
}

/// The order of sets and maps, for their elements of type `element`.
inline bool Precedes(const Layout& layout, const Type& element, const Value& a, const Value& b) {
  if (element.kind == Kind::kEntry) {
    return Precedes(layout, layout.types[element.first], a.items[0], b.items[0]);
  }
  if (element.kind == Kind::kString) return a.bytes < b.bytes;
  if (HasSign(element.kind)) return static_cast<int64_t>(a.bits) < static_cast<int64_t>(b.bits);
  return a.bits < b.bits;
}

/// Copies the value in `slot`, which is known to be sound and of this layout.
inline Value Unpack(const Layout& layout, uint32_t type_index, const char* slot) {
  const Type& type = layout.types[type_index];
  Value value;
  if (IsVector(type.kind)) {
    value.bytes.assign(slot, type.size);
  } else if (IsPlain(type.kind)) {
    value.bits = ReadBits(type.kind, slot);
  } else if (type.kind == Kind::kString) {
    value.bytes.assign(Follow(slot), Tail(slot));
  } else if (type.kind == Kind::kPolymorphic) {
    return Unpack(layout, layout.FindVariant(type.first, Tail(slot)), Follow(slot));
  } else if (type.kind == Kind::kClass) {
    value.bits = type.first;
    for (const Member& field : layout.Members(type.first)) {
      value.items.push_back(Unpack(layout, field.type, layout.FieldAt(slot, field)));
    }
  } else if (type.kind == Kind::kUnion) {
    value.bits = layout.FindAlternative(type.first, Tail(slot));
    value.items.push_back(
        Unpack(layout, layout.Members(type.first)[value.bits].type, Follow(slot)));
  } else if (type.kind == Kind::kOptional) {
    if (Follow(slot) != slot) value.items.push_back(Unpack(layout, type.first, Follow(slot)));
  } else if (type.kind == Kind::kEntry) {
    value.items.push_back(Unpack(layout, type.first, slot));
    value.items.push_back(Unpack(layout, type.second, slot + layout.types[type.first].size));
  } else {
    const Type& element = layout.types[type.first];
    const bool paged = IsPaged(element.kind, Tail(slot));
    for (uint32_t index = 0; index < Tail(slot); ++index) {
      value.items.push_back(
          Unpack(layout, type.first, ElementAt(Follow(slot), paged, element.size, index)));
    }
  }
  return value;
}

inline Value DefaultOf(const Layout& layout, const Member& field) {
  return Unpack(layout, field.type, layout.Default(field));
}

/// A class with its fields' defaults, or a union with its first alternative's.
inline Value DefaultOf(const Layout& layout, uint32_t declaration) {
  const bool is_union = layout.declarations[declaration].kind == Kind::kUnion;
  Value value;
  value.bits = is_union ? 0 : declaration;
  for (const Member& member : layout.Members(declaration)) {
    value.items.push_back(DefaultOf(layout, member));
    if (is_union) break;
  }
  return value;
}

}  // namespace databuild::binary
