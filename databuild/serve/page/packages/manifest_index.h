// A whole manifest in flat arrays, for the page's questions. As ManifestEntry objects, a million
// assets would take several times the memory, and every question would chase pointers.
#pragma once
#include <map>
#include <memory>
#include <span>

#include "manifests/packages/packages.h"

namespace databuild::serve {

/// A list of entries for each entry.
struct Adjacency {
  std::vector<uint32_t> starts;
  std::vector<uint32_t> targets;

  std::span<const uint32_t> operator[](uint32_t entry) const {
    return {targets.data() + starts[entry], targets.data() + starts[entry + 1]};
  }
};

/// Entries are numbered in the order of their folded paths, so a folder is a range. It never
/// changes once it is made.
class ManifestIndex {
 public:
  /// Shards that `previous` has are not read again. It may be null.
  static Result<std::unique_ptr<ManifestIndex>> Make(const ManifestReader& manifest,
                                                     const SourceGuards& guards,
                                                     std::string_view date,
                                                     const ManifestIndex* previous);

  const Digest& digest() const { return digest_; }
  uint32_t size() const { return static_cast<uint32_t>(sizes_.size()); }
  /// Names. TypeOf gives a place in it.
  const std::vector<std::string>& types() const { return types_; }
  /// Their roots and members are entries of this index. A last one, with an empty name, holds what
  /// no package does, if there is any.
  const std::vector<Package>& packages() const { return packages_; }
  uint64_t bytes() const { return bytes_; }

  std::string_view PathOf(uint32_t entry) const { return paths_[entry]; }
  std::string_view FoldedOf(uint32_t entry) const {
    return std::string_view(folded_).substr(folded_starts_[entry],
                                            folded_starts_[entry + 1] - folded_starts_[entry] - 1);
  }
  uint64_t SizeOf(uint32_t entry) const { return sizes_[entry]; }
  uint16_t TypeOf(uint32_t entry) const { return type_places_[entry]; }
  /// Strong references, and their reverse.
  const Adjacency& references() const { return references_; }
  const Adjacency& referrers() const { return referrers_; }

  std::optional<uint32_t> Find(Guid guid) const;
  /// The first and the past-the-last of the entries whose folded paths start so.
  std::pair<uint32_t, uint32_t> Starting(std::string_view folded) const;
  /// In order, the entries whose paths hold each word of `query`, or whose GUID it is.
  std::vector<uint32_t> Search(std::string_view query) const;
  /// A shortest chain from one of the package's roots to `member`.
  std::vector<uint32_t> ChainTo(const Package& package, uint32_t member) const;

  /// The bytes of a shard's assets, if it is one of this manifest's.
  std::optional<uint64_t> BytesOfShard(const Digest& shard) const;

 private:
  class Graph;
  struct Shard;
  using Shards = std::vector<const Shard*>;

  void Number(const Shards& shards);
  void Link(const Shards& shards);
  Status AddPackages(const Shards& shards, BlobStore& store, const SourceGuards& guards,
                     std::string_view date);

  Digest digest_;
  std::map<Digest, std::shared_ptr<const Shard>> shards_;
  std::vector<std::string> types_;
  std::vector<Package> packages_;
  uint64_t bytes_ = 0;

  /// By entry. The paths' text is the shards'.
  std::vector<std::string_view> paths_;
  std::vector<uint64_t> sizes_;
  std::vector<uint16_t> type_places_;
  /// Each ends with NUL, so that no search matches across two.
  std::string folded_;
  std::vector<size_t> folded_starts_;
  Adjacency references_;
  Adjacency referrers_;

  /// In GUID order.
  std::vector<Guid> guids_;
  std::vector<uint32_t> entry_of_guid_;
};

}  // namespace databuild::serve
