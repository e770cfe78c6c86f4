#pragma once
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "databuild/driver/build.h"

namespace databuild::serve {

/// Whether it may be the machine's fault, and pass by itself.
bool MayPass(const Diagnostic& fault);

/// Generations can be compared only while this stays the same.
Bytes DatabaseIdentity(Engine& engine);

/// The assets that clients have asked for, and all that they refer to: the live manifest. Its work
/// follows the change, whatever the project's size. For the build's thread.
class LiveSet {
 public:
  /// Starts a round, which lasts as long as `pass`: rebuilds the members that have changed.
  Status Refresh(Engine& engine, BuildPass& pass, bool project_changed);
  /// `needs_bytes` are blobs that the store lacks, and that must be fetched or made again.
  Status Add(Engine& engine, std::vector<uint32_t> ids, const std::set<Digest>& needs_bytes = {});
  /// Compiles assets without making them members.
  Status Compile(Engine& engine, const std::vector<uint32_t>& ids,
                 const std::set<Digest>& needs_bytes = {});
  Status Compile(const Selection& selection, BlobFilter needs_bytes = {});
  /// Those that the configuration takes and that no whole build has covered.
  std::vector<uint32_t> Unbuilt(Engine& engine) const;
  /// Puts the shards that changed in the store, and returns the root.
  Result<Bytes> WriteManifest(Engine& engine);

  /// After a round that failed, whose rows and shards may not have been kept.
  void Distrust();

  const Plan& plan() const { return plan_; }
  const Configuration& configuration() const { return plan_.configurations[0]; }
  /// The file that the configuration takes for an id, or null.
  const Asset* Chosen(Engine& engine, uint32_t id) const;
  /// Nothing when it is not built, or the configuration takes none of its type.
  std::optional<CompiledRow> RowOf(Engine& engine, const Asset& asset) const;
  /// The last good one, if there has been one. Null for an asset that is not a member.
  const ManifestEntry* Find(Guid guid) const;
  const ManifestEntry* FindBlob(const Digest& digest) const;
  /// The members that strong references lead to from `roots`. `complete` when all are members.
  std::vector<Guid> Closure(const std::vector<Guid>& roots, bool& complete) const;
  const std::map<uint32_t, std::vector<Diagnostic>>& diagnostics() const { return diagnostics_; }
  size_t size() const { return entries_.size(); }
  size_t compiled() const { return compiled_; }

 private:
  struct Shards {
    int bits = -1;
    int64_t entries = 0;
    std::map<uint32_t, ManifestShard> written;
    std::set<uint32_t> changed_ids;
  };

  std::vector<uint32_t> ChangedMembers(Engine& engine, bool project_changed);
  Status Build(Engine& engine, std::vector<uint32_t> ids, const std::set<Digest>& needs_bytes);
  void Put(ManifestEntry entry);
  void DropOrphans();
  Status WriteShards(Engine& engine, TypeId type, Shards& shards);

  BuildPass* pass_ = nullptr;
  Plan plan_;
  /// What the members were last brought up to.
  Bytes database_;
  std::map<int64_t, GroupState> groups_;
  /// By id, whether or not it exists now, so that a file that comes back is a member again.
  std::unordered_map<uint32_t, Guid> members_;
  std::map<Guid, ManifestEntry> entries_;
  /// Entries that are older than their sources, which have failed or gone.
  std::set<Guid> kept_;
  std::set<Guid> orphans_;
  std::map<uint32_t, std::vector<Diagnostic>> diagnostics_;
  Bytes store_;
  std::map<TypeId, Shards> shards_;
  std::map<TypeId, ManifestType> types_;
  size_t compiled_ = 0;
};

}  // namespace databuild::serve
