#pragma once
#include <bitset>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "databuild/graph/asset.h"
#include "formats/manifest.h"
#include "remote/blob_id.h"
#include "store/database.h"

namespace databuild {

/// A builder with one set of options: one compiler ID.
struct Compiler {
  /// Small, and local to the branch.
  int64_t id = 0;
  TypeId type = 0;
  /// Of the type, the compiler ID and the output format's version.
  Hash hash;
  std::map<std::string, std::string> versions;
  Settings options;
  /// How it differs from the type's previous compiler, and the generation that it began in.
  std::vector<std::string> differences;
  int64_t created_in = 0;
  /// Empty unless some assets' settings depend on the target. Such a compiler has rows of its own,
  /// and shares results with the others that have its hash.
  std::string target;

  DATABUILD_FIELDS(type, hash, versions, options, differences, created_in, target)
};

/// `version` is the builder's.
Hash CompilerHash(const Hash& version, const Settings& options);

/// What a builder made. The same in both databases.
struct CompiledResult {
  Digest digest;
  uint64_t size = 0;
  Settings facts;
  std::vector<JobDiagnostic> diagnostics;
  std::vector<std::string> secrets;
  /// Stored in the reference tables.
  std::vector<Reference> references;

  bool ok() const { return !digest.is_zero(); }
  BlobId blob() const { return {digest, size}; }
  DATABUILD_FIELDS(digest, size, facts, diagnostics, secrets)
};

/// A result, and all else that a manifest needs to know about its asset.
struct CompiledRow {
  AssetKey key = 0;
  int64_t group = 0;
  Hash source_hash;
  std::string path;
  std::string base_name;
  CompiledResult result;
  /// False when it came from the branchless database.
  bool ran_builder = false;
  bool part_failed = false;
  /// It has diagnostics, which every build replays.
  bool noisy = false;
  bool by_worker = false;
  /// It came from the shared cache; or, if that was asked and missed, why.
  bool pulled = false;
  std::string miss;

  bool failed() const { return !result.ok() || part_failed; }
  DATABUILD_FIELDS(group, source_hash, path, base_name, result, ran_builder, part_failed, noisy,
                   by_worker, pulled, miss)
};

/// One slot per id range, empty where rows have changed since the shard was written.
using ShardList = std::vector<std::optional<ManifestShard>>;

/// The branch's compiled assets, by compiler and asset. For one thread at a time.
class CompiledTable {
 public:
  static constexpr int kMaxShardBits = 8;

  explicit CompiledTable(Database& database);

  /// Adds the compiler when it is new, and then drops those of other versions of its builder.
  const Compiler& CompilerFor(const BuilderInfo& info, const Hash& version, const Settings& options,
                              const std::string& target, int64_t generation);
  const std::map<int64_t, Compiler>& compilers() const { return compilers_; }

  /// The generation up to which a compiler has built a group.
  int64_t BuiltThrough(int64_t compiler, int64_t group);
  void SetBuiltThrough(int64_t compiler, int64_t group, int64_t generation);

  bool HasRows(int64_t compiler);
  std::optional<CompiledRow> Find(int64_t compiler, AssetKey key);
  /// The rows whose ids lie from `first` to `last`, in key order.
  std::vector<CompiledRow> Range(int64_t compiler, uint32_t first, uint32_t last);
  /// Those of some groups, a range at a time, so that they are never all in memory.
  void ForEachRow(int64_t compiler, const std::set<int64_t>& groups,
                  const std::function<void(const CompiledRow&)>& visit);
  std::vector<CompiledRow> NoisyRows(int64_t compiler);
  /// `is_new` promises that there is no row yet.
  void Put(int64_t compiler, const CompiledRow& row, bool is_new = false);
  void Erase(int64_t compiler, AssetKey key);
  void EraseEverywhere(TypeId type, AssetKey key);

  /// `variant` says which rows the shards select.
  ShardList LoadShards(int64_t compiler, const Hash& variant);
  void SaveShards(int64_t compiler, const Hash& variant, const ShardList& shards);
  /// Must follow Put and Erase before a commit.
  void InvalidateShards();

 private:
  void Drop(int64_t compiler);
  std::vector<CompiledRow> Read(Rows rows);
  void Touch(int64_t compiler, AssetKey key);

  Database& database_;
  std::map<int64_t, Compiler> compilers_;
  std::map<int64_t, std::bitset<1 << kMaxShardBits>> touched_;
};

}  // namespace databuild
