#include "builders/font/font_text.h"

#include <utf8proc.h>

#include <algorithm>
#include <vector>

namespace databuild {
namespace {

bool IsDrawn(char32_t character) {
  const utf8proc_property_t& property = *utf8proc_get_property(static_cast<int32_t>(character));
  return property.ignorable == 0 && property.category != UTF8PROC_CATEGORY_CC &&
         property.category != UTF8PROC_CATEGORY_ZL && property.category != UTF8PROC_CATEGORY_ZP &&
         (character < 0xFE00 || character > 0xFE0F) && character < 0xE0000;
}

}  // namespace

void FontText::Add(std::string_view text, const Need& need) {
  char32_t before = 0;
  while (!text.empty()) {
    int32_t read = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &read);
    text.remove_prefix(std::max<ptrdiff_t>(length, 1));
    const char32_t character = length > 0 && IsDrawn(read) ? read : 0;
    if (character != 0) characters.try_emplace(character, need);
    if (character != 0 && before != 0) pairs.emplace(before, character);
    before = character;
  }
}

void FontText::AddCatalog(ByteView catalog, uint32_t file) {
  const auto word = [&](size_t at) {
    return at + sizeof(uint32_t) <= catalog.size() ? LoadRaw<uint32_t>(catalog, at) : 0;
  };
  const auto entry = [&](size_t table, size_t index) {
    const size_t at = word(table) + index * 8;
    return catalog.substr(std::min<size_t>(word(at + 4), catalog.size()), word(at));
  };
  for (size_t index = 0; index < std::min<size_t>(word(8), catalog.size()); ++index) {
    const ByteView key = entry(12, index);
    // The entry without a key is the header. A plural's second key follows a NUL.
    if (!key.empty()) Add(entry(16, index), {file, std::string(key.substr(0, key.find('\0')))});
  }
}

std::set<CharacterPair> FontText::PairsToKern() const {
  constexpr char32_t kFirstIdeographic = 0x2E80;
  constexpr size_t kMostInAlphabets = 400;
  std::vector<char32_t> letters;
  for (const auto& [character, need] : characters) {
    if (character < kFirstIdeographic && letters.size() < kMostInAlphabets)
      letters.push_back(character);
  }
  std::set<CharacterPair> all = pairs;
  for (const char32_t first : letters) {
    for (const char32_t second : letters) all.emplace(first, second);
  }
  return all;
}

}  // namespace databuild
