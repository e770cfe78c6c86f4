// One property's value, in the few types that an editor needs controls for.
#pragma once
#include <algorithm>
#include <charconv>
#include <variant>

#include "runtime/owned.h"

namespace databuild::runtime {

/// docs/runtime.md says which of these each type has.
using PropertyValue =
    std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, std::vector<float>>;

enum class SetResult : uint8_t { kDone, kNoSuchProperty, kWrongType, kOutOfRange };

namespace reflection {

using binary::Kind;
using binary::Layout;
using binary::Member;
using binary::Value;

inline constexpr uint64_t kMaxResize = 1 << 20;

template <typename T>
std::optional<T> Parse(std::string_view digits) {
  T number{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
  return number;
}

/// Splits off what comes before the first `separator`. A backslash escapes the next character.
inline std::string TakeUntil(char separator, std::string_view& text) {
  std::string part;
  size_t at = 0;
  for (; at < text.size() && text[at] != separator; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    part += text[at];
  }
  text.remove_prefix((std::min)(at + 1, text.size()));
  return part;
}

inline const Member* FindMember(const Layout& layout, size_t declaration, std::string_view name) {
  for (const Member& member : layout.Members(declaration)) {
    if (member.name == name) return &member;
  }
  return nullptr;
}

template <typename... Vector>
std::string VectorDefault(Kind kind) {
  return std::array{
      ToValue(Vector()).bytes...}[static_cast<int>(kind) - static_cast<int>(Kind::kVec2)];
}

/// What a new element, or an optional that was null, starts as.
inline Value NewValue(const Layout& layout, const binary::Type& type) {
  if (IsRecord(type.kind) || type.kind == Kind::kUnion) return DefaultOf(layout, type.first);
  Value value;
  if (type.kind == Kind::kEnum) value.bits = layout.Members(type.first)[0].value;
  if (IsVector(type.kind))
    value.bytes = VectorDefault<Vec2, Vec3, Vec4, Quat, Mat3, Mat4, Color>(type.kind);
  return value;
}

inline std::string NamesOf(const Layout& layout, const binary::Type& type, uint64_t bits) {
  std::string names;
  for (const Member& member : layout.Members(type.first)) {
    if (type.kind == Kind::kEnum && member.value == bits) return std::string(member.name);
    if (type.kind == Kind::kFlags && binary::HasFlag(bits, member.value)) {
      names.append(names.empty() ? "" : "|").append(member.name);
    }
  }
  return names;
}

inline PropertyValue Get(const Layout& layout, const binary::Type& type, const Value& value) {
  const Kind kind = type.kind;
  if (kind == Kind::kBool) return value.bits != 0;
  if (kind == Kind::kUint64 || IsReference(kind)) return value.bits;
  if (IsInteger(kind)) return static_cast<int64_t>(value.bits);
  if (IsFloat(kind)) return AsDouble(kind, value.bits);
  if (kind == Kind::kString) return value.bytes;
  if (kind == Kind::kEnum || kind == Kind::kFlags) return NamesOf(layout, type, value.bits);
  if (IsList(kind)) return static_cast<int64_t>(value.items.size());
  if (IsRecord(kind)) return std::string(layout.declarations[value.bits].name);
  if (kind == Kind::kUnion) return std::string(layout.Members(type.first)[value.bits].name);
  if (kind == Kind::kOptional) {
    if (value.items.empty()) return {};
    return Get(layout, layout.types[type.first], value.items[0]);
  }
  std::vector<float> numbers(value.bytes.size() / sizeof(float));
  std::memcpy(numbers.data(), value.bytes.data(), value.bytes.size());
  return numbers;
}

/// Compares in the number's own type where the bound has that form, so that 0.1f is within 0.1.
template <typename T>
bool InRange(T number, const Member* field) {
  auto order = [&](std::string_view bound) -> std::partial_ordering {
    if (const auto exact = Parse<T>(bound)) return number <=> *exact;
    const auto rough = Parse<double>(bound);
    return rough ? static_cast<double>(number) <=> *rough : std::partial_ordering::equivalent;
  };
  return field == nullptr ||
         (std::is_gteq(order(field->range_min)) && std::is_lteq(order(field->range_max)));
}

inline SetResult SetNumber(Kind kind, const Member* field, const PropertyValue& to, Value& value) {
  std::optional<uint64_t> bits;
  if (const auto* whole = std::get_if<int64_t>(&to)) {
    bits = ConvertNumber(Kind::kInt64, static_cast<uint64_t>(*whole), kind);
  } else if (const auto* large = std::get_if<uint64_t>(&to)) {
    bits = ConvertNumber(Kind::kUint64, *large, kind);
  } else if (const auto* real = std::get_if<double>(&to)) {
    if (std::isfinite(*real))
      bits = ConvertNumber(Kind::kFloat64, std::bit_cast<uint64_t>(*real), kind);
  } else {
    return SetResult::kWrongType;
  }
  if (!bits) return SetResult::kOutOfRange;
  value.bits = *bits;
  const bool within = kind == Kind::kFloat32   ? InRange(FromValue<float>(value), field)
                      : kind == Kind::kFloat64 ? InRange(FromValue<double>(value), field)
                      : IsSigned(kind)         ? InRange(FromValue<int64_t>(value), field)
                                               : InRange(value.bits, field);
  return within ? SetResult::kDone : SetResult::kOutOfRange;
}

inline SetResult SetVector(const Member* field, const PropertyValue& to, Value& value) {
  const auto* numbers = std::get_if<std::vector<float>>(&to);
  if (!numbers || numbers->size() * sizeof(float) != value.bytes.size())
    return SetResult::kWrongType;
  for (float number : *numbers) {
    if (!std::isfinite(number) || !InRange(number, field)) return SetResult::kOutOfRange;
  }
  std::memcpy(value.bytes.data(), numbers->data(), value.bytes.size());
  return SetResult::kDone;
}

/// False when the type has no value, flag, alternative or class of that name.
inline bool SetNamed(const Layout& layout, const binary::Type& type, std::string_view name,
                     Value& value) {
  if (IsRecord(type.kind)) {
    const uint32_t wanted = layout.FindVariant(type.first, binary::NameHash(name));
    if (wanted == binary::kNone || layout.declarations[wanted].name != name) return false;
    if (wanted != value.bits && type.kind == Kind::kPolymorphic) value = DefaultOf(layout, wanted);
    return wanted == value.bits;
  }
  if (type.kind == Kind::kFlags) {
    for (value.bits = 0; !name.empty();) {
      const Member* flag = FindMember(layout, type.first, TakeUntil('|', name));
      if (flag == nullptr) return false;
      value.bits |= flag->value;
    }
    return true;
  }
  const Member* member = FindMember(layout, type.first, name);
  if (member == nullptr) return false;
  const auto index = static_cast<uint64_t>(member - layout.Members(type.first).data());
  if (type.kind == Kind::kUnion && index != value.bits) value.items[0] = DefaultOf(layout, *member);
  value.bits = type.kind == Kind::kUnion ? index : member->value;
  return true;
}

/// May leave `value` half changed when it fails.
inline SetResult Set(const Layout& layout, const binary::Type& type, const Member* field,
                     const PropertyValue& to, Value& value) {
  const Kind kind = type.kind;
  if (IsInteger(kind) || IsFloat(kind)) return SetNumber(kind, field, to, value);
  if (IsReference(kind)) return SetNumber(Kind::kUint64, nullptr, to, value);
  if (IsVector(kind)) return SetVector(field, to, value);
  if (kind == Kind::kOptional) {
    const binary::Type& held = layout.types[type.first];
    value.items.resize(std::holds_alternative<std::monostate>(to) ? 0 : 1, NewValue(layout, held));
    return value.items.empty() ? SetResult::kDone : Set(layout, held, field, to, value.items[0]);
  }
  if (kind == Kind::kArray) {
    Value count;
    const SetResult result = SetNumber(Kind::kUint32, nullptr, to, count);
    if (count.bits > kMaxResize) return SetResult::kOutOfRange;
    value.items.resize(count.bits, NewValue(layout, layout.types[type.first]));
    return result;
  }
  if (const bool* truth = std::get_if<bool>(&to); truth != nullptr && kind == Kind::kBool) {
    value.bits = *truth;
    return SetResult::kDone;
  }
  const auto* text = std::get_if<std::string>(&to);
  if (text == nullptr || kind == Kind::kBool || IsList(kind)) return SetResult::kWrongType;
  if (kind == Kind::kString) {
    value.bytes = *text;
    return SetResult::kDone;
  }
  return SetNamed(layout, type, *text, value) ? SetResult::kDone : SetResult::kOutOfRange;
}

}  // namespace reflection
}  // namespace databuild::runtime
