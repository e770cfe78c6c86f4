// Reads characters at any offset of bytes that may not be text, for the secret scanner.
#pragma once
#include <array>
#include <cstdint>
#include <string_view>

namespace databuild::secret {

enum class Encoding : uint8_t { kUtf8, kUtf16Le, kUtf16Be };

inline constexpr char32_t kInvalid = 0x110000;
/// Before the first character, or after the last.
inline constexpr char32_t kEdge = 0x110001;

struct Character {
  char32_t code = kEdge;
  /// In bytes. Zero at an edge alone.
  uint32_t size = 0;
};

struct Text {
  std::string_view bytes;
  Encoding encoding = Encoding::kUtf8;

  uint8_t Byte(size_t offset) const { return static_cast<uint8_t>(bytes[offset]); }
  size_t unit() const { return encoding == Encoding::kUtf8 ? 1 : 2; }
  Character At(size_t offset) const;
  Character Before(size_t offset) const;
  /// Also reads JSON's \n and \u00e9, and a URI's %20 and %C3%A9, as one character.
  Character UnescapedAt(size_t offset) const;
  Character UnescapedBefore(size_t offset) const;
};

/// The bytes [begin, end) of a Text.
struct Span {
  size_t begin = 0;
  size_t end = 0;
};

/// A character without its case, and decomposed (NFKD).
struct Folded {
  std::array<int32_t, 20> codes;
  size_t size = 0;
};
Folded FoldCharacter(char32_t code);

enum class Kind : uint8_t {
  kOther,
  kDigit,
  kLower,
  kUpper,
  kCaseless,
  kMark,
  /// A letter of a script that puts no space after a name.
  kUnspaced,
};
Kind KindOf(char32_t code);

constexpr bool IsAsciiLetter(char32_t code) { return (code | 0x20) >= 'a' && (code | 0x20) <= 'z'; }
constexpr bool IsAsciiDigit(char32_t code) { return code >= '0' && code <= '9'; }
constexpr bool IsHexDigit(char32_t code) {
  return IsAsciiDigit(code) || ((code | 0x20) >= 'a' && (code | 0x20) <= 'f');
}
/// What may stand between the words of a name. Of a folded character.
constexpr bool IsGap(char32_t code) {
  return code == ' ' || code == '_' || code == '-' || code == '\t' || code == '\n' ||
         code == '\r' || (code >= 0x2010 && code <= 0x2014) || code == 0x30FB;
}
/// Whether people commonly write this character.
bool IsText(char32_t code);

}  // namespace databuild::secret
