// A bundle that we wrote and took notes of, from which the next one copies blocks. The notes name
// what an encrypted bundle hides, so they stay in the state folder.
#pragma once
#include <span>
#include <vector>

#include "core/platform/mapped_file.h"
#include "formats/catalog_file.h"
#include "runtime/bundle_key.h"

namespace databuild {

struct BlockNote {
  bundle::Row row;
  /// Of a large value.
  bool is_piece = false;
  /// Of the assets that it is made of, so that they need not be read. A large one's pieces all have
  /// the same, and other sections' blocks have zero.
  Hash recipe;
  /// Of its bytes before compression, and in the file.
  Hash raw;
  uint64_t stored = 0;

  DATABUILD_FIELDS(row.section, row.first_guid, row.last_guid, row.stored_size, row.raw_size,
                   row.check, is_piece, recipe, raw, stored)
};

struct BundleNotes {
  CatalogEntry entry;
  bundle::Sha stamp{};
  /// From HashOfEdges.
  uint64_t edges = 0;
  /// In the file's order, so with the table's pages last.
  std::vector<BlockNote> blocks;

  DATABUILD_FIELDS(entry.size, entry.digest, stamp, edges, blocks)
};

/// Of the bytes before the first block and after the last.
inline uint64_t HashOfEdges(ByteView header, ByteView tail) { return Hash64(tail, Hash64(header)); }

struct BlockValue {
  uint64_t guid = 0;
  Bytes bytes;
};

class EarlierBundle {
 public:
  /// Nullopt unless every byte of the file is as the notes say. They and `key` must outlive this.
  static std::optional<EarlierBundle> Open(const std::string& path, const BundleNotes& notes,
                                           const runtime::BundleKey* key);

  const BundleNotes& notes() const { return *notes_; }
  const runtime::BundleKey* key() const { return key_; }
  std::span<const BlockNote> BlocksOf(bundle::Section section) const;
  /// These take one of its own notes.
  ByteView StoredBytes(const BlockNote& block) const;
  /// Not of a piece.
  Result<std::vector<BlockValue>> ValuesOf(const BlockNote& block) const;

 private:
  EarlierBundle() = default;

  MappedFile file_;
  const BundleNotes* notes_ = nullptr;
  const runtime::BundleKey* key_ = nullptr;
  std::vector<uint64_t> offsets_;
};

}  // namespace databuild
