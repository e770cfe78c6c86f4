// JSON as people write it, with comments and trailing commas. Ours, because errors must name a
// value's line and column, and `databuild mv` must edit a value in place.
#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

inline constexpr int kMaxJsonDepth = 128;

struct JsonMember;

struct Json {
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  Json();
  Json(bool value);
  Json(const char* value);
  Json(std::string_view value);
  Json(std::string value);
  /// The shortest digits that read back as `value`; null when it is not finite.
  Json(double value);
  template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
  Json(T value) : Json(std::to_string(value)) {
    kind = Kind::kNumber;
  }
  static Json Array();
  static Json Array(const std::vector<std::string>& strings);
  static Json Object();

  /// Appends a member or an item, and returns this value.
  Json& Add(std::string key, Json value);
  Json& Push(Json value);

  bool is_null() const { return kind == Kind::kNull; }
  bool is_bool() const { return kind == Kind::kBool; }
  bool is_number() const { return kind == Kind::kNumber; }
  bool is_string() const { return kind == Kind::kString; }
  bool is_array() const { return kind == Kind::kArray; }
  bool is_object() const { return kind == Kind::kObject; }
  /// "a string", "an object", for messages.
  const char* KindName() const;

  const Json* Find(std::string_view key) const;
  /// Replaces a member's value, or appends the member. Returns the value in its place.
  Json& Set(std::string_view key, Json value);
  /// A member to edit, which is added as null when it is absent.
  Json& At(std::string_view key);
  /// A null value when the member is absent.
  const Json& operator[](std::string_view key) const;
  /// Exact: `5.0` and `5e2` are integers, `5.5` is not. Nullopt when out of range, too.
  std::optional<int64_t> AsInt() const;
  std::optional<uint64_t> AsUint() const;
  std::optional<double> AsDouble() const;

  Kind kind = Kind::kNull;
  bool boolean = false;
  Position at;
  /// The value's bytes in NormalizeText's output, quotes included.
  uint32_t offset = 0;
  uint32_t length = 0;
  /// A string's value, or a number's digits as written.
  std::string text;
  std::vector<Json> items;
  /// In the order written.
  std::vector<JsonMember> members;
};

struct JsonMember {
  std::string key;
  Position at;
  Json value;
};

// Below JsonMember, which they need whole.
inline Json::Json() = default;
inline Json::Json(bool value) : kind(Kind::kBool), boolean(value) {}
inline Json::Json(std::string value) : kind(Kind::kString), text(std::move(value)) {}
inline Json::Json(const char* value) : Json(std::string(value)) {}
inline Json::Json(std::string_view value) : Json(std::string(value)) {}

/// Reads a file in any encoding that DecodeText takes. Duplicate keys are an error.
Result<Json> ParseJson(ByteView bytes);
/// For what a program wrote, in UTF-8.
Result<Json> ParseJsonText(std::string_view text);

/// Strict JSON, on one line unless `indent` is positive. Invalid UTF-8 becomes U+FFFD.
std::string WriteJson(const Json& value, int indent = 0);

}  // namespace databuild
