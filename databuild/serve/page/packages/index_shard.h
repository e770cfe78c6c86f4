#pragma once
#include "core/digest.h"
#include "manifests/last_good.h"

namespace databuild::serve {

/// What an index needs of one shard of a manifest. Indexes of several builds share it.
struct IndexShard {
  struct Row {
    Guid guid;
    uint64_t size = 0;
    uint32_t path_end = 0;
    uint32_t references_end = 0;
    bool failed = false;
  };

  /// A failed entry takes its size, references and package from `goods`.
  IndexShard(std::vector<ManifestEntry> entries, const LastGoods& goods);

  /// Package files have none.
  std::vector<Row> rows;
  std::string paths;
  /// The strong ones.
  std::vector<Guid> references;
  /// Folded. A package's root may name the chosen file instead of the base.
  std::vector<std::pair<std::string, Guid>> sources;
  /// Package files, and assets that a schema makes packages of.
  std::vector<ManifestEntry> definers;
  /// Of the rows' GUIDs and paths.
  Hash names;
  /// Of all else that decides what packages hold.
  Hash links;
};

}  // namespace databuild::serve
