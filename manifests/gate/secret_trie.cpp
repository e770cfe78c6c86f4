#include "manifests/gate/secret_trie.h"

#include <algorithm>

#include "core/text.h"

namespace databuild {
namespace {

using secret::Encoding;
using secret::Kind;

constexpr size_t kLongestGap = 4;
/// Four bytes as %XX, in UTF-16.
constexpr size_t kLongestCharacter = 24;

constexpr uint8_t Bit(Encoding encoding) {
  return static_cast<uint8_t>(1U << static_cast<unsigned>(encoding));
}

void MarkUtf16(std::vector<uint8_t>& pairs, char32_t unit) {
  pairs[unit] |= Bit(Encoding::kUtf16Le);
  pairs[(unit >> 8 | unit << 8) & 0xFFFF] |= Bit(Encoding::kUtf16Be);
}

/// Folded, with a space wherever a gap may be: "IronFist2" gives "iron fist 2".
std::u32string Spell(std::string_view word) {
  const std::string normal = Normalize(word);
  const secret::Text text{normal};
  std::u32string spelling;
  Kind last = Kind::kOther;
  for (size_t offset = 0; offset < normal.size();) {
    const secret::Character character = text.At(offset);
    offset += character.size;
    const Kind kind = secret::KindOf(character.code);
    const bool after_letter = last == Kind::kLower || last == Kind::kUpper;
    if ((last == Kind::kLower && kind == Kind::kUpper) || (after_letter && kind == Kind::kDigit)) {
      spelling += U' ';
    }
    last = kind;
    const secret::Folded folded = secret::FoldCharacter(character.code);
    for (size_t i = 0; i < folded.size; ++i) {
      const auto code = static_cast<char32_t>(folded.codes[i]);
      spelling += secret::IsGap(code) ? U' ' : code;
    }
  }
  spelling.erase(0, spelling.find_first_not_of(U' '));
  spelling.erase(spelling.find_last_not_of(U' ') + 1);
  return spelling;
}

/// File names drop a name's inner punctuation: "d.va" gives "d va", and "c++" stays. Nor is a
/// mark that ends a sentence part of the name.
std::u32string WithoutPunctuation(std::u32string spelling) {
  if (const size_t end = spelling.find_last_not_of(U".,;:!? "); end != std::u32string::npos)
    spelling.erase(end + 1);
  const auto is_punctuation = [](char32_t code) { return secret::KindOf(code) == Kind::kOther; };
  const auto first = std::find_if_not(spelling.begin(), spelling.end(), is_punctuation);
  const auto last = std::find_if_not(spelling.rbegin(), spelling.rend(), is_punctuation).base();
  if (first < last) std::replace_if(first, last, is_punctuation, U' ');
  return spelling;
}

}  // namespace

SecretTrie::SecretTrie(const std::vector<std::string>& words)
    : nodes_(1), ascii_children_(kAscii), starts_(0x10000), seconds_(0x10000) {
  for (size_t word = 0; word < words.size(); ++word) {
    const std::u32string spelling = Spell(words[word]);
    if (spelling.empty()) continue;
    Add(word, spelling);
    if (const std::u32string bare = WithoutPunctuation(spelling); bare != spelling) Add(word, bare);
  }
  for (const Node& node : nodes_) is_ending_.push_back(node.endings.empty() ? 0 : 1);
  if (!empty()) MarkPairs();
}

void SecretTrie::Add(size_t word, const std::u32string& spelling) {
  uint32_t node = 0;
  size_t depth = 0;
  size_t characters = 0;
  Ending ending{word, 0};
  for (const char32_t code : spelling) {
    if (code == U' ') {
      nodes_[node].may_gap = true;
      ending.gaps |= uint64_t{1} << depth % 64;
    } else {
      node = AddChild(node, code);
      alphabet_.insert(code);
      ++depth;
    }
    characters += code == U' ' ? kLongestGap : 1;
  }
  nodes_[node].endings.push_back(ending);
  reach_ = std::max(reach_, characters * kLongestCharacter);
}

uint32_t SecretTrie::AddChild(uint32_t node, char32_t code) {
  if (const uint32_t child = Child(node, code)) return child;
  const auto child = static_cast<uint32_t>(nodes_.size());
  nodes_.emplace_back();
  ascii_children_.resize(nodes_.size() * kAscii);
  if (code < kAscii) {
    ascii_children_[node * kAscii + code] = child;
    if (secret::IsAsciiLetter(code)) ascii_children_[node * kAscii + (code ^ 0x20)] = child;
  } else {
    auto& children = nodes_[node].wide_children;
    const std::pair edge(code, child);
    children.insert(std::lower_bound(children.begin(), children.end(), edge), edge);
  }
  return child;
}

uint32_t SecretTrie::Child(uint32_t node, char32_t code) const {
  if (code < kAscii) return ascii_children_[node * kAscii + code];
  const auto& children = nodes_[node].wide_children;
  const auto found = std::lower_bound(children.begin(), children.end(), std::pair(code, 0U));
  return found != children.end() && found->first == code ? found->second : 0;
}

void SecretTrie::MarkPairs() {
  // The bytes that begin a character which may be in a match.
  ByteSet first_bytes{};
  std::vector<Match> of_one_character;
  for (char32_t code = 0; code < 0x10000; ++code) {
    const secret::Folded folded = secret::FoldCharacter(code);
    const auto first = static_cast<char32_t>(folded.codes[0]);
    // Escapes and characters past the first plane are rare enough to try them all.
    const bool is_surrogate = code >= 0xD800 && code < 0xE000;
    const bool is_escape = code == '\\' || code == '%';
    const bool in_escape = code == 'u' || secret::IsHexDigit(code);
    if (!is_surrogate && !is_escape && !in_escape && !secret::IsGap(first) &&
        !alphabet_.contains(first)) {
      continue;
    }
    MarkUtf16(seconds_, code);
    if (is_escape || (is_surrogate && code < 0xDC00)) MarkUtf16(starts_, code);
    if (is_surrogate) continue;
    std::string bytes;
    AppendUtf8(bytes, code);
    const secret::Text text{bytes};
    first_bytes[text.Byte(0)] = true;
    if (Child(0, first) == 0) continue;
    MarkUtf16(starts_, code);
    if (code >= kAscii) starts_[text.Byte(0) + text.Byte(1) * size_t{256}] |= Bit(Encoding::kUtf8);
    MatchAt(text, 0, of_one_character);
  }
  for (const size_t first : {0xF0U, 0xF3U, 0xF4U}) {
    first_bytes[first] = true;
    for (size_t next = 0x80; next < 0xC0; ++next)
      starts_[first | next << 8] |= Bit(Encoding::kUtf8);
  }
  for (char32_t code = 0; code < kAscii; ++code) MarkAsciiStart(code, first_bytes);
  for (uint8_t& encodings : seconds_) {
    encodings |= of_one_character.empty() ? Bit(Encoding::kUtf8) : uint8_t{0xFF};
  }
}

void SecretTrie::MarkAsciiStart(char32_t code, const ByteSet& first_bytes) {
  const uint32_t node = Child(0, code);
  for (char32_t next = 0; next < 256; ++next) {
    const bool escapes = (code == '\\' && next == 'u') || (code == '%' && secret::IsHexDigit(next));
    const bool may_follow = !nodes_[node].endings.empty() ||
                            (next >= kAscii && first_bytes[next]) || next == '\\' || next == '%' ||
                            Child(node, next) != 0 || (nodes_[node].may_gap && secret::IsGap(next));
    if (escapes || (node != 0 && may_follow)) starts_[code | next << 8] |= Bit(Encoding::kUtf8);
  }
}

void SecretTrie::MatchAt(const secret::Text& text, size_t begin,
                         std::vector<Match>& matches) const {
  uint32_t node = 0;
  size_t depth = 0;
  size_t gap = 0;
  uint64_t gaps = 0;
  const auto step = [&](char32_t code) {
    if (const uint32_t child = Child(node, code)) {
      node = child;
      ++depth;
      gap = 0;
      return true;
    }
    gaps |= uint64_t{1} << depth % 64;
    return secret::IsGap(code) && nodes_[node].may_gap && ++gap <= kLongestGap;
  };
  for (size_t offset = begin; offset < text.bytes.size();) {
    secret::Character character{text.Byte(offset), 1};
    if (text.encoding != Encoding::kUtf8 || character.code >= kAscii || character.code == '\\' ||
        character.code == '%') {
      character = text.UnescapedAt(offset);
    }
    offset += character.size;
    if (character.code < kAscii) {
      if (!step(character.code)) return;
    } else {
      const secret::Folded folded = secret::FoldCharacter(character.code);
      if (folded.size == 0) return;
      for (size_t i = 0; i < folded.size; ++i) {
        if (!step(static_cast<char32_t>(folded.codes[i]))) return;
      }
    }
    if (gap != 0) continue;
    for (const Ending& ending : nodes_[node].endings) {
      if ((gaps & ~ending.gaps) == 0) matches.push_back({ending.word, offset});
    }
  }
}

}  // namespace databuild
