#pragma once
#include <list>
#include <vector>

#include "core/bytes.h"

namespace databuild::sound {

/// A mended file, as pieces of the real one and a few bytes of its own, so that nothing is copied.
class SplicedFile {
 public:
  SplicedFile() = default;
  SplicedFile(SplicedFile&&) = default;
  SplicedFile& operator=(SplicedFile&&) = default;

  /// The bytes must outlive this object.
  void Add(ByteView piece);
  void AddCopy(Bytes piece) { Add(copies_.emplace_back(std::move(piece))); }

  size_t size() const { return pieces_.empty() ? 0 : pieces_.back().end; }
  /// Returns how many bytes it read: fewer than `count` only at the end.
  size_t Read(size_t offset, char* out, size_t count) const;

 private:
  struct Piece {
    ByteView bytes;
    size_t end = 0;
  };

  std::vector<Piece> pieces_;
  std::list<Bytes> copies_;
};

}  // namespace databuild::sound
