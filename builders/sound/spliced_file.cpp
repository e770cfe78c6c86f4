#include "builders/sound/spliced_file.h"

#include <algorithm>

namespace databuild::sound {

void SplicedFile::Add(ByteView piece) {
  const size_t end = size() + piece.size();
  const ByteView last = pieces_.empty() ? ByteView() : pieces_.back().bytes;
  if (!last.empty() && last.data() + last.size() == piece.data()) {
    pieces_.back() = {{last.data(), last.size() + piece.size()}, end};
  } else {
    pieces_.push_back({piece, end});
  }
}

size_t SplicedFile::Read(size_t offset, char* out, size_t count) const {
  size_t read = 0;
  for (auto piece = std::ranges::upper_bound(pieces_, offset, {}, &Piece::end);
       piece != pieces_.end() && read < count; ++piece) {
    const size_t start = piece->end - piece->bytes.size();
    read += piece->bytes.copy(out + read, count - read, offset + read - start);
  }
  return read;
}

}  // namespace databuild::sound
