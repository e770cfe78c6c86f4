#include "manifests/gate/secret_context.h"

#include <algorithm>

#include "core/text.h"

namespace databuild::secret {
namespace {

constexpr size_t kLongestRun = 256;
/// Six letters in a row are no accident, even with a stray one beside them.
constexpr size_t kLongWord = 6;
constexpr size_t kShortestDigest = 16;
constexpr size_t kShortestBase64 = 60;
/// Evidence is counted in bits: random bytes give this much once in 256 GiB.
constexpr double kEnoughBits = 38;

/// The match with the characters on both sides that pass a test, up to `limit` bytes on each.
Span Widen(const Text& text, Span match, bool (*passes)(char32_t), size_t limit = kLongestRun) {
  Span run = match;
  while (match.begin - run.begin < limit && passes(text.Before(run.begin).code)) {
    run.begin -= text.Before(run.begin).size;
  }
  while (run.end - match.end < limit && passes(text.At(run.end).code)) {
    run.end += text.At(run.end).size;
  }
  return run;
}

struct Shape {
  size_t length = 0;
  Kind first = Kind::kOther;
  Kind second = Kind::kOther;
  Kind last = Kind::kOther;
  /// As in "ana", "Ana", "ANA" and "IronFist", but not "aNa" or "anA".
  bool usual_case = true;
  bool hexadecimal = true;
  double bits = 0;
};

/// How unlikely noise is to give this character of a word.
double WordBits(const Text& text, Character character) {
  // Small 16-bit numbers are common, so the high bytes of UTF-16 count for nothing.
  if (character.size == 1 || (text.unit() == 2 && character.code < 0x500)) return 8;
  const Folded folded = FoldCharacter(character.code);
  const bool is_restyled_ascii = folded.size == 1 && folded.codes[0] < 0x80;
  return is_restyled_ascii ? 8 : 8 * character.size;
}

Shape ShapeOf(const Text& text, Span match) {
  Shape shape;
  size_t same_kind = 0;
  for (size_t offset = match.begin; offset < match.end;) {
    const Character character = text.UnescapedAt(offset);
    offset += character.size;
    shape.bits += WordBits(text, character);
    shape.hexadecimal = shape.hexadecimal && IsHexDigit(character.code);
    const Kind kind = KindOf(character.code);
    if (kind == Kind::kMark && shape.length > 0) continue;
    if ((shape.last == Kind::kUpper && kind == Kind::kLower && same_kind > 1) ||
        (shape.last == Kind::kLower && kind == Kind::kUpper &&
         (same_kind < 2 || offset == match.end))) {
      shape.usual_case = false;
    }
    same_kind = kind == shape.last ? same_kind + 1 : 1;
    if (shape.length == 0) shape.first = kind;
    if (shape.length == 1) shape.second = kind;
    shape.last = kind;
    ++shape.length;
  }
  shape.bits -= shape.usual_case ? 1.6 : static_cast<double>(shape.length);
  return shape;
}

/// Whether two neighbours belong to one word, letter case aside.
bool Joins(Kind inside, Kind outside) {
  if (inside == Kind::kOther || inside == Kind::kUnspaced) return false;
  if (inside == Kind::kDigit) return outside == Kind::kDigit;
  return outside != Kind::kOther && outside != Kind::kDigit && outside != Kind::kUnspaced;
}

bool StartsWord(const Text& text, Span match, const Shape& shape) {
  const Kind before = KindOf(text.Before(match.begin).code);
  if (!Joins(shape.first, before)) return true;
  if (!Joins(shape.first, KindOf(text.UnescapedBefore(match.begin).code))) return true;
  return shape.usual_case && shape.first == Kind::kUpper &&
         (before != Kind::kUpper || shape.second == Kind::kLower);
}

bool EndsWord(const Text& text, Span match, const Shape& shape) {
  const Character next = text.UnescapedAt(match.end);
  // A decomposed voicing mark or final consonant makes another syllable of the last one.
  if (next.code == 0x3099 || next.code == 0x309A || (next.code >= 0x1160 && next.code < 0x1200)) {
    return false;
  }
  if (!Joins(shape.last, KindOf(next.code))) return true;
  if (!shape.usual_case || KindOf(next.code) != Kind::kUpper) return false;
  return shape.last != Kind::kUpper || KindOf(text.At(match.end + next.size).code) == Kind::kLower;
}

/// Whether a name in a mangled C++ symbol, such as _Z7heroAnav, ends with the match.
bool EndsMangledName(const Text& text, Span match) {
  const auto in_symbol = [](char32_t c) { return IsAsciiLetter(c) || IsAsciiDigit(c) || c == '_'; };
  if (text.encoding != Encoding::kUtf8) return false;
  const size_t begin = Widen(text, match, in_symbol).begin;
  const size_t prefix = text.bytes.substr(begin, match.begin - begin).find("_Z");
  if (prefix == std::string_view::npos) return false;
  for (size_t name = match.begin; name > begin + prefix; --name) {
    if (IsAsciiDigit(text.Byte(name))) continue;
    size_t length = 0;
    for (size_t back = 1, scale = 1; back <= 3 && IsAsciiDigit(text.Byte(name - back));
         ++back, scale *= 10) {
      length += scale * (text.Byte(name - back) - size_t{'0'});
    }
    if (name + length >= match.end) return name + length == match.end;
  }
  return false;
}

uint64_t NumberAt(const Text& text, size_t offset, size_t size, bool big_endian) {
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8 | text.Byte(offset + (big_endian ? i : size - 1 - i));
  }
  return value;
}

/// Whether `string` is the whole text of an ID3 frame: a name, size, flags, encoding and any BOM.
bool FillsId3Frame(const Text& text, Span string) {
  for (const size_t lead : {1U, 3U}) {
    if (string.begin < 10 + lead) break;
    const size_t frame = string.begin - 10 - lead;
    if (text.Byte(frame) == 'T' && text.Byte(frame + 10) <= 3 &&
        NumberAt(text, frame + 4, 4, true) == string.end - string.begin + lead) {
      return true;
    }
  }
  return false;
}

/// The bytes of a length that stands before `string` and says where it ends, or zero.
size_t LengthFieldSize(const Text& text, Span string) {
  if (FillsId3Frame(text, string)) return 4;
  const size_t bytes = string.end - string.begin;
  for (const size_t size : {8U, 4U, 2U, 1U}) {
    if (size > string.begin) continue;
    for (const bool big_endian : {false, true}) {
      const uint64_t length = NumberAt(text, string.begin - size, size, big_endian);
      if (length == bytes || length == bytes / text.unit()) return size;
    }
  }
  return 0;
}

/// A string's last letter and its NUL can pass for a length, so the word must not seem to go on.
bool EndsCountedString(const Text& text, Span match) {
  const Character next = text.At(match.end);
  const bool goes_on = KindOf(next.code) == Kind::kLower &&
                       KindOf(text.At(match.end + next.size).code) == Kind::kLower;
  return !goes_on && LengthFieldSize(text, {Widen(text, match, IsText).begin, match.end}) > 0;
}

/// Whether the letter at `offset` is, as a number, the length of the text that follows it.
bool IsLengthOfRest(const Text& text, size_t offset) {
  const Span rest{offset + 1, offset + 1};
  return Widen(text, rest, IsText).end - rest.begin == text.Byte(offset);
}

bool StrayLetterBefore(const Text& text, Span match) {
  const size_t letter = match.begin - text.Before(match.begin).size;
  return !IsText(text.Before(letter).code) || IsLengthOfRest(text, letter);
}

bool StrayLetterAfter(const Text& text, Span match) {
  const size_t beyond = match.end + text.At(match.end).size;
  const Character next = text.At(beyond);
  // One NUL ends a longer word, and more are the rest of a number.
  if (next.code == 0) return text.At(beyond + next.size).code == 0;
  return (next.code != kEdge && !IsText(next.code)) || IsLengthOfRest(text, match.end);
}

bool IsInDigest(const Text& text, Span match) {
  const Span run = Widen(text, match, IsHexDigit);
  const size_t size = run.end - run.begin;
  return size >= kShortestDigest * text.unit() && size > match.end - match.begin;
}

/// Base64 moves between capitals, small letters and digits at two characters in three, and a name
/// in camel case at one in three.
bool IsInBase64(const Text& text, Span match) {
  const auto is_digit = [](char32_t code) {
    return IsAsciiLetter(code) || IsAsciiDigit(code) || code == '+' || code == '/';
  };
  const Span run = Widen(text, match, is_digit, 96 * text.unit());
  const size_t length = (run.end - run.begin) / text.unit();
  size_t moves = 0;
  size_t capitals = 0;
  for (size_t offset = run.begin + text.unit(); offset < run.end; offset += text.unit()) {
    const Kind kind = KindOf(text.At(offset).code);
    if (kind != KindOf(text.Before(offset).code)) ++moves;
    if (kind == Kind::kUpper) ++capitals;
  }
  return length >= kShortestBase64 && moves * 2 > length && capitals * 4 > length &&
         !EndsMangledName(text, match);
}

/// Latin UTF-16 reads the same in the other byte order one byte on, but for a letter at its end.
/// And two ASCII letters read as an ideograph.
bool IsMisreadUtf16(const Text& text, Span match) {
  if (text.encoding == Encoding::kUtf8) return false;
  const Text narrow{text.bytes};
  const char32_t first = text.At(match.begin).code;
  if (first >= 0x4E00) {
    const auto is_ascii = [](char32_t code) { return code < 0x80 && IsText(code); };
    const Span run = Widen(narrow, {match.begin, match.begin}, is_ascii);
    return run.end >= match.end && run.end - run.begin >= match.end - match.begin + 12;
  }
  const char32_t before = narrow.Before(match.begin).code;
  const char32_t after = narrow.At(match.end).code;
  if (text.encoding == Encoding::kUtf16Be) {
    return after == 0 && IsAsciiLetter(before) && !IsText(text.Before(match.begin).code);
  }
  return before == 0 && IsAsciiLetter(after) && !IsText(text.At(match.end).code);
}

/// How unlikely noise is to give this character of a text.
double TextBits(const Text& text, char32_t code) {
  if (code >= 0x80) return text.unit() == 1 ? 4 : 1.3;
  if (code == ' ' || code == '"' || code == '_' || code == '=' || code == '/' || code == '.') {
    return 4;
  }
  return code >= 'a' && code <= 'z' ? 2 : 1;
}

/// How unlikely noise is to end a text with this.
double EndBits(char32_t code, bool other_end_is_clean) {
  // gettext puts 4 after a message's context.
  if (code == 0 || code == 4 || code == 0xFEFF) return 8;
  return code == kEdge && other_end_is_clean ? 8 : 0;
}

}  // namespace

bool IsWholeWord(const Text& text, Span match, bool binary) {
  const Shape shape = ShapeOf(text, match);
  const bool may_stray = binary && shape.usual_case && shape.length >= kLongWord;
  if (!StartsWord(text, match, shape) && !(may_stray && StrayLetterBefore(text, match))) {
    return false;
  }
  if (!EndsWord(text, match, shape) && !EndsMangledName(text, match) &&
      !(may_stray && StrayLetterAfter(text, match)) &&
      !(binary && shape.usual_case && EndsCountedString(text, match))) {
    return false;
  }
  if (shape.hexadecimal && IsInDigest(text, match)) return false;
  if (shape.length < kLongWord && IsInBase64(text, match)) return false;
  if (binary && !shape.usual_case && shape.length < kLongWord &&
      (IsAsciiDigit(text.Before(match.begin).code) || IsAsciiDigit(text.At(match.end).code))) {
    return false;
  }
  return !IsMisreadUtf16(text, match);
}

bool StandsOutFromNoise(const Text& text, Span match) {
  const Span run = Widen(text, match, IsText, 64);
  if (run.begin == 0 && run.end == text.bytes.size()) return true;
  const size_t length_field =
      std::max(LengthFieldSize(text, run), LengthFieldSize(text, {run.begin, match.end}));
  const char32_t before = text.Before(run.begin).code;
  const char32_t after = text.At(run.end).code;
  const double start_bits =
      std::max(EndBits(before, after == 0), 8 * static_cast<double>(length_field));
  double bits = ShapeOf(text, match).bits + start_bits + EndBits(after, start_bits > 0);
  for (const Span side : {Span{run.begin, match.begin}, Span{match.end, run.end}}) {
    for (size_t offset = side.begin; offset < side.end; offset += text.At(offset).size) {
      bits += TextBits(text, text.At(offset).code);
    }
  }
  return bits >= kEnoughBits;
}

std::string Excerpt(const Text& text, Span match) {
  const Span run = Widen(text, match, IsText, 24 * text.unit());
  std::string excerpt;
  for (size_t offset = run.begin; offset < run.end; offset += text.At(offset).size) {
    AppendUtf8(excerpt, text.At(offset).code);
  }
  return Printable(Trim(excerpt));
}

}  // namespace databuild::secret
