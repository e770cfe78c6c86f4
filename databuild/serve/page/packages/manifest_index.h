// A whole manifest in flat arrays, for the page's questions. As ManifestEntry objects, a million
// assets would take several times the memory, and every question would chase pointers.
#pragma once
#include <map>
#include <memory>
#include <span>

#include "databuild/serve/page/packages/index_shard.h"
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

/// What the resolver needs beside a manifest.
struct PackageRules {
  std::shared_ptr<const SourceGuards> guards;
  std::string date;
  /// Of both.
  Hash fingerprint;
};

/// Entries are numbered in the order of their folded paths, so a folder is a range. A failed asset
/// counts as it last built, with its parts, so that a break does not shrink a package. It never
/// changes once it is made.
class ManifestIndex {
 public:
  /// `previous` may be null. Its shards are not read again; its numbering is kept if the paths are
  /// the same, and its packages too if only bytes have changed. `rules` is called last, so they may
  /// be read meanwhile.
  static Result<std::unique_ptr<ManifestIndex>> Make(
      const ManifestReader& manifest, const LastGoods& goods,
      const std::function<Result<PackageRules>()>& rules, const ManifestIndex* previous);

  const Digest& digest() const { return digest_; }
  uint32_t size() const { return static_cast<uint32_t>(sizes_.size()); }
  /// Names. TypeOf gives a place in it.
  const std::vector<std::string>& types() const { return types_; }
  /// Their roots and members are entries of this index. A last one, with an empty name, holds what
  /// no package does, if there is any.
  const std::vector<Package>& packages() const { return packages_; }
  /// Those that the configuration leaves out, which ship nothing.
  const std::vector<Package>& left_out() const { return left_out_; }
  /// Or null.
  const Package* FindPackage(std::string_view name) const;
  /// Whether it has a package file, and that failed. It then holds what it last did, if anything.
  bool FileFailed(const Package& package) const { return failed_files_.contains(package.id); }
  /// Each GUID with its entry, in GUID order.
  const std::vector<std::pair<Guid, uint32_t>>& guids() const { return guids_; }

  std::string_view PathOf(uint32_t entry) const { return paths_[entry]; }
  std::string_view FoldedOf(uint32_t entry) const {
    return std::string_view(folded_).substr(folded_starts_[entry],
                                            folded_starts_[entry + 1] - folded_starts_[entry]);
  }
  uint64_t SizeOf(uint32_t entry) const { return sizes_[entry]; }
  uint16_t TypeOf(uint32_t entry) const { return type_places_[entry]; }
  bool HasFailed(uint32_t entry) const { return failed_[entry]; }
  /// The asset to open for an entry: itself, unless it is a part that went with a failed one.
  std::string_view AssetOf(uint32_t entry) const;
  /// Strong references, and their reverse.
  const Adjacency& references() const { return references_; }
  const Adjacency& referrers() const { return referrers_; }

  std::optional<uint32_t> Find(Guid guid) const;
  /// Its compiled size; for a failed asset, when it last built. Nullopt if it never has.
  std::optional<uint64_t> LastGoodSize(Guid guid) const;
  /// The first and the past-the-last of the entries whose folded paths start so.
  std::pair<uint32_t, uint32_t> Starting(std::string_view folded) const;
  /// A shortest chain from one of the package's roots to `member`.
  std::vector<uint32_t> ChainTo(const Package& package, uint32_t member) const;

 private:
  class Graph;
  using Shards = std::vector<const IndexShard*>;

  void Number(const Shards& shards);
  void Fill(const Shards& shards, const ManifestRoot& root, const LastGoods& goods);
  void Link(const Shards& shards);
  Status AddPackages(const Shards& shards, BlobStore& store, const PackageRules& rules);

  Digest digest_;
  std::map<Digest, std::shared_ptr<const IndexShard>> shards_;
  /// As the shards' own, for all of them. The second covers the first.
  Hash names_;
  Hash links_;
  /// The fingerprint of those that gave the packages.
  Hash rules_;
  std::vector<std::string> types_;
  std::vector<Package> packages_;
  std::vector<Package> left_out_;
  /// Ids.
  std::set<uint32_t> failed_files_;
  std::map<uint32_t, std::string> lost_with_;

  /// By entry. The paths' text is the shards'.
  std::vector<std::string_view> paths_;
  std::vector<uint64_t> sizes_;
  std::vector<bool> failed_;
  std::vector<uint16_t> type_places_;
  std::string folded_;
  std::vector<size_t> folded_starts_;
  Adjacency references_;
  Adjacency referrers_;

  std::vector<std::pair<Guid, uint32_t>> guids_;
  /// For the rows of all the shards, in turn.
  std::vector<uint32_t> entry_of_row_;
};

}  // namespace databuild::serve
