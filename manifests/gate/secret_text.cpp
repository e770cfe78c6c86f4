#include "manifests/gate/secret_text.h"

#include <utf8proc.h>

#include <algorithm>

namespace databuild::secret {
namespace {

bool Within(char32_t code, char32_t first, char32_t last) { return code >= first && code <= last; }
bool IsHighSurrogate(char32_t code) { return Within(code, 0xD800, 0xDBFF); }
bool IsLowSurrogate(char32_t code) { return Within(code, 0xDC00, 0xDFFF); }
char32_t JoinSurrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

Character DecodeUtf8(const uint8_t* bytes, size_t size) {
  utf8proc_int32_t code = 0;
  const auto used = utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(size), &code);
  if (used <= 0) return {kInvalid, 1};
  return {static_cast<char32_t>(code), static_cast<uint32_t>(used)};
}

char32_t UnitAt(const Text& text, size_t offset) {
  if (offset + text.unit() > text.bytes.size()) return kInvalid;
  const char32_t first = text.Byte(offset);
  if (text.encoding == Encoding::kUtf8) return first;
  const char32_t second = text.Byte(offset + 1);
  return text.encoding == Encoding::kUtf16Le ? first | second << 8 : first << 8 | second;
}

/// The number in `prefix` followed by so many hexadecimal digits, or kInvalid.
char32_t EscapeAt(const Text& text, size_t offset, std::string_view prefix, int digits) {
  for (const char expected : prefix) {
    if (UnitAt(text, offset) != static_cast<char32_t>(expected)) return kInvalid;
    offset += text.unit();
  }
  char32_t value = 0;
  for (; digits > 0; --digits, offset += text.unit()) {
    const char32_t digit = UnitAt(text, offset);
    if (!IsHexDigit(digit)) return kInvalid;
    value = value * 16 + (IsAsciiDigit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
  }
  return value;
}

// These two give a size in code units, which is zero if there is no escape.
Character JsonEscapeAt(const Text& text, size_t offset) {
  const char32_t letter = UnitAt(text, offset + text.unit());
  if (letter == 'n' || letter == 'r' || letter == 't' || letter == 'f' || letter == 'b') {
    return {' ', 2};
  }
  const char32_t code = EscapeAt(text, offset, "\\u", 4);
  if (code == kInvalid) return {};
  const char32_t low = EscapeAt(text, offset + 6 * text.unit(), "\\u", 4);
  if (IsHighSurrogate(code) && IsLowSurrogate(low)) return {JoinSurrogates(code, low), 12};
  return {code, 6};
}

Character UriEscapeAt(const Text& text, size_t offset) {
  std::array<uint8_t, 4> bytes{};
  size_t count = 0;
  for (; count < bytes.size(); ++count) {
    const char32_t value = EscapeAt(text, offset + 3 * count * text.unit(), "%", 2);
    if (value == kInvalid) break;
    bytes[count] = static_cast<uint8_t>(value);
  }
  const Character decoded = DecodeUtf8(bytes.data(), count);
  return decoded.code == kInvalid ? Character{} : Character{decoded.code, 3 * decoded.size};
}

bool IsUnspaced(char32_t code) {
  return Within(code, 0x0E00, 0x11FF) ||  // Thai, Lao, Tibetan, Myanmar and Hangul's parts
         Within(code, 0x1780, 0x17FF) || Within(code, 0x2E80, 0x9FFF) ||
         Within(code, 0xAC00, 0xD7FF) || Within(code, 0xF900, 0xFAFF) ||
         Within(code, 0xFF66, 0xFFDC) || Within(code, 0x20000, 0x3FFFF);
}

}  // namespace

Character Text::At(size_t offset) const {
  if (offset >= bytes.size()) return {};
  const char32_t code = UnitAt(*this, offset);
  if (encoding == Encoding::kUtf8) {
    if (code < 0x80) return {code, 1};
    return DecodeUtf8(reinterpret_cast<const uint8_t*>(&bytes[offset]), bytes.size() - offset);
  }
  if (code == kInvalid) return {kInvalid, 1};
  if (!Within(code, 0xD800, 0xDFFF)) return {code, 2};
  const char32_t low = UnitAt(*this, offset + 2);
  if (IsHighSurrogate(code) && IsLowSurrogate(low)) return {JoinSurrogates(code, low), 4};
  return {kInvalid, 2};
}

Character Text::Before(size_t offset) const {
  if (offset == 0) return {};
  for (size_t size = unit(); size <= std::min<size_t>(4, offset); size += unit()) {
    const Character found = At(offset - size);
    if (found.code != kInvalid && found.size == size) return found;
  }
  return {kInvalid, static_cast<uint32_t>(std::min(unit(), offset))};
}

Character Text::UnescapedAt(size_t offset) const {
  const Character plain = At(offset);
  if (plain.code != '\\' && plain.code != '%') return plain;
  const Character escape =
      plain.code == '%' ? UriEscapeAt(*this, offset) : JsonEscapeAt(*this, offset);
  return escape.size == 0 ? plain : Character{escape.code, escape.size * plain.size};
}

Character Text::UnescapedBefore(size_t offset) const {
  for (const size_t units : {12U, 9U, 6U, 3U, 2U}) {
    const size_t size = units * unit();
    if (size > offset) continue;
    const char32_t first = UnitAt(*this, offset - size);
    if (first != '\\' && first != '%') continue;
    if (const Character found = UnescapedAt(offset - size); found.size == size) return found;
  }
  return Before(offset);
}

Folded FoldCharacter(char32_t code) {
  constexpr auto kOptions =
      static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
  Folded folded{};
  const auto room = static_cast<utf8proc_ssize_t>(folded.codes.size());
  const auto size = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code),
                                            folded.codes.data(), room, kOptions, nullptr);
  if (size > 0 && size <= room) folded.size = static_cast<size_t>(size);
  return folded;
}

Kind KindOf(char32_t code) {
  if (IsAsciiLetter(code)) return code >= 'a' ? Kind::kLower : Kind::kUpper;
  if (code < 0x80) return IsAsciiDigit(code) ? Kind::kDigit : Kind::kOther;
  if (code >= kInvalid) return Kind::kOther;
  if (IsUnspaced(code)) return Kind::kUnspaced;
  switch (utf8proc_category(static_cast<utf8proc_int32_t>(code))) {
    case UTF8PROC_CATEGORY_LL:
      return Kind::kLower;
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
      return Kind::kUpper;
    case UTF8PROC_CATEGORY_LO:
      return Kind::kCaseless;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
      return Within(code, 0xFE00, 0xFE0F) ? Kind::kOther : Kind::kMark;
    case UTF8PROC_CATEGORY_ND:
      return Kind::kDigit;
    default:
      return Kind::kOther;
  }
}

bool IsText(char32_t code) {
  if (code < 0x80) return Within(code, ' ', '~') || code == '\t' || code == '\n' || code == '\r';
  return Within(code, 0xA0, 0x11FF) || Within(code, 0x1780, 0x17FF) ||
         Within(code, 0x1E00, 0x27BF) || Within(code, 0x3000, 0x30FF) ||
         Within(code, 0x4E00, 0x9FFF) || Within(code, 0xAC00, 0xD7A3) ||
         Within(code, 0xFF01, 0xFF9F) || Within(code, 0x1F300, 0x1FAFF);
}

}  // namespace databuild::secret
