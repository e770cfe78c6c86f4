#include "builders/texture/tiff_directory.h"

#include <algorithm>

namespace databuild::texture {
namespace {

// 0 for a type that holds neither whole numbers nor bytes.
size_t TiffTypeBytes(uint64_t type) {
  return type == 1 || type == 7 ? 1 : type == 3 ? 2 : type == 4 ? 4 : type == 16 ? 8 : 0;
}

}  // namespace

TiffDirectory::TiffDirectory(ByteView file) : file_(file) {
  const bool is_big = Unsigned(Piece(2, 2)) == '+';
  const size_t word = is_big ? 8 : 4;
  const size_t count_bytes = is_big ? 8 : 2;
  const size_t entry_bytes = 4 + 2 * word;
  const uint64_t start = Unsigned(Piece(word, word));
  const uint64_t count = std::min<uint64_t>(Unsigned(Piece(start, count_bytes)), UINT16_MAX);
  const ByteView entries = Piece(start + count_bytes, count * entry_bytes);
  for (size_t at = 0; at < entries.size(); at += entry_bytes) {
    const size_t each = TiffTypeBytes(Unsigned(entries.substr(at + 2, 2)));
    const uint64_t length =
        std::min<uint64_t>(Unsigned(entries.substr(at + 4, word)), UINT32_MAX) * each;
    const ByteView value = entries.substr(at + 4 + word, word);
    const ByteView bytes =
        length <= word ? value.substr(0, length) : Piece(Unsigned(value), length);
    if (!bytes.empty())
      tags_.emplace(static_cast<TiffTag>(Unsigned(entries.substr(at, 2))), Values{bytes, each});
  }
}

size_t TiffDirectory::Count(TiffTag tag) const {
  const auto found = tags_.find(tag);
  return found == tags_.end() ? 0 : found->second.bytes.size() / found->second.each;
}

uint64_t TiffDirectory::Number(TiffTag tag, uint64_t if_absent, size_t index) const {
  if (index >= Count(tag)) return if_absent;
  const Values& values = tags_.at(tag);
  return Unsigned(values.bytes.substr(index * values.each, values.each));
}

std::optional<ByteView> TiffDirectory::Data(TiffTag tag) const {
  if (!tags_.contains(tag)) return std::nullopt;
  return tags_.at(tag).bytes;
}

ByteView TiffDirectory::Piece(uint64_t offset, uint64_t length) {
  if (offset <= file_.size() && length <= file_.size() - offset)
    return file_.substr(offset, length);
  cut_off_ = true;
  return {};
}

uint64_t TiffDirectory::Unsigned(ByteView bytes) const {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    value = value << 8 | static_cast<uint8_t>(bytes[big_endian() ? i : bytes.size() - 1 - i]);
  return value;
}

}  // namespace databuild::texture
