#include "core/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>

namespace databuild {
namespace {

const utf8proc_uint8_t* Units(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool IsAscii(std::string_view text) {
  unsigned char all = 0;
  for (const unsigned char byte : text) all |= byte;
  return all < 0x80;
}

// The length of the character that starts `text`, or a negative number.
ptrdiff_t CharacterLength(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  return utf8proc_iterate(Units(text), static_cast<ptrdiff_t>(text.size()), &code_point);
}

std::string Map(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto length =
      utf8proc_map(Units(text), static_cast<ptrdiff_t>(text.size()), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  if (length < 0) return std::string(text);
  std::string result(reinterpret_cast<const char*>(mapped), static_cast<size_t>(length));
  std::free(mapped);
  return result;
}

// Insertions, deletions, substitutions and swaps of neighbours.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substitution = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

}  // namespace

size_t FindInvalidUtf8(std::string_view text) {
  if (IsAscii(text)) return std::string_view::npos;
  for (size_t offset = 0; offset < text.size();) {
    const ptrdiff_t length = CharacterLength(text.substr(offset));
    if (length <= 0) return offset;
    offset += static_cast<size_t>(length);
  }
  return std::string_view::npos;
}

void AppendUtf8(std::string& out, char32_t code_point) {
  utf8proc_uint8_t units[4];
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), units);
  out.append(reinterpret_cast<const char*>(units), static_cast<size_t>(length));
}

Position PositionAt(std::string_view text, size_t offset) {
  Position at{1, 1};
  for (const unsigned char byte : text.substr(0, offset)) {
    if (byte == '\n') {
      at = {at.line + 1, 1};
    } else if ((byte & 0xC0) != 0x80) {
      ++at.column;
    }
  }
  return at;
}

std::string Normalize(std::string_view text) {
  return IsAscii(text) ? std::string(text) : Map(text, 0);
}

std::string Fold(std::string_view text) {
  return IsAscii(text) ? AsciiLower(text) : Map(Map(text, 0), UTF8PROC_CASEFOLD);
}

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string Printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const ptrdiff_t length = byte < 0x20 || byte == 0x7F ? -1 : CharacterLength(text);
    out += length > 0 ? std::string(text.substr(0, length)) : fmt::format("\\x{:02x}", byte);
    text.remove_prefix(length > 0 ? length : 1);
  }
  return out;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string Join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) joined += separator;
    joined += pieces[i];
  }
  return joined;
}

std::string Nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string folded = Fold(word);
  size_t best_distance = std::clamp<size_t>(word.size() / 3, 1, 4) + 1;
  std::string best;
  for (const std::string& candidate : candidates) {
    const size_t gap =
        std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size());
    if (gap >= best_distance) continue;
    const size_t distance = EditDistance(folded, Fold(candidate));
    if (distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best;
}

std::string SuggestName(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string nearest = Nearest(word, candidates);
  if (!nearest.empty()) return fmt::format("did you mean '{}'?", nearest);
  return candidates.empty() ? "remove it" : "use one of: " + Join(candidates, ", ");
}

std::string Counted(size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace databuild
