#include "builders/strings/mo_writer.h"

#include <limits>
#include <vector>

namespace databuild {
namespace {

constexpr uint32_t kMagic = 0x950412DE;
constexpr size_t kHeaderSize = 28;

// The PJW hash that gettext's readers use, of the singular key alone.
uint32_t HashKey(std::string_view key) {
  uint32_t hash = 0;
  for (const char c : key.substr(0, key.find('\0'))) {
    hash = (hash << 4) + static_cast<uint8_t>(c);
    const uint32_t top = hash & 0xF0000000;
    hash ^= top ^ top >> 24;
  }
  return hash;
}

bool IsOddPrime(size_t odd) {
  for (size_t divisor = 3; divisor * divisor <= odd; divisor += 2) {
    if (odd % divisor == 0) return false;
  }
  return true;
}

// A prime, so that probing visits every slot, and the one that msgfmt picks.
size_t HashTableSize(size_t count) {
  if (count <= 1) return 3;
  size_t size = std::max<size_t>(count * 4 / 3 | 1, 5);
  while (!IsOddPrime(size)) size += 2;
  return size;
}

// Each slot holds a string's index plus one, or 0.
std::vector<uint32_t> MakeHashTable(const std::map<std::string, std::string>& texts_by_key) {
  std::vector<uint32_t> table(HashTableSize(texts_by_key.size()));
  uint32_t number = 0;
  for (const auto& [key, text] : texts_by_key) {
    const uint32_t hash = HashKey(key);
    const size_t step = 1 + hash % (table.size() - 2);
    size_t slot = hash % table.size();
    while (table[slot] != 0) slot = (slot + step) % table.size();
    table[slot] = ++number;
  }
  return table;
}

}  // namespace

Result<Bytes> WriteMo(const std::map<std::string, std::string>& texts_by_key) {
  const std::vector<uint32_t> table = MakeHashTable(texts_by_key);
  const size_t count = texts_by_key.size();
  const size_t table_offset = kHeaderSize + count * 16;
  const size_t strings_offset = table_offset + table.size() * 4;

  Bytes out;
  Bytes strings;
  const auto add_word = [&](size_t value) { AppendRaw(out, static_cast<uint32_t>(value)); };
  const auto add_string = [&](const std::string& text) {
    add_word(text.size());
    add_word(strings_offset + strings.size());
    strings.append(text).push_back('\0');
  };
  add_word(kMagic);
  add_word(0);  // The format's revision.
  add_word(count);
  add_word(kHeaderSize);
  add_word(kHeaderSize + count * 8);
  add_word(table.size());
  add_word(table_offset);
  for (const auto& entry : texts_by_key) add_string(entry.first);
  for (const auto& entry : texts_by_key) add_string(entry.second);
  for (const uint32_t slot : table) add_word(slot);
  if (strings_offset + strings.size() > std::numeric_limits<uint32_t>::max()) {
    return Error(codes::kStringsSize, "an MO file cannot exceed 4 GiB", "split the file");
  }
  return out + strings;
}

}  // namespace databuild
