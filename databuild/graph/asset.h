// What the branch database remembers about one asset.
#pragma once
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "builders/job.h"
#include "core/rare.h"
#include "databuild/graph/stowable_bytes.h"
#include "databuild/project/classifier.h"
#include "databuild/source/source_file.h"
#include "remote/blob_id.h"

namespace databuild {

/// The id, then the specialization, so that an asset and its specializations lie together.
using AssetKey = int64_t;

inline AssetKey KeyOf(uint32_t id, Specialization specialization) {
  return AssetKey{id} << Specialization::kBits | specialization.Pack();
}
inline uint32_t IdOf(AssetKey key) { return static_cast<uint32_t>(key >> Specialization::kBits); }

/// Assets that every configuration takes or leaves together. Being up to date is tracked by group.
struct Group {
  TypeId type = 0;
  Specialization specialization;
  Environment stage = Environment::kShipping;
  /// A bit for each region's number.
  uint32_t excluded_regions = 0;
  /// Their settings depend on the target.
  bool by_target = false;

  /// Never 0, which stands for an asset that is not built.
  int64_t Pack() const;
  static Group Unpack(int64_t packed);
  bool Excludes(uint8_t region) const { return (excluded_regions >> region & 1) != 0; }
  bool Enters(const Configuration& configuration) const;
};

/// The role of a reference that a rule or a sidecar lists.
inline constexpr std::string_view kListedRole = "listed";

/// A request, and what it resolved to.
struct Link {
  Request request;
  /// For all but includes. A reference has the key of the base, which need not exist.
  std::optional<AssetKey> target;
  Guid guid;
  /// For an include: its index in the asset's tree.
  std::optional<uint32_t> file;

  bool RefersToRaw() const;
  /// A reference that says what its target is for. `guid` may then be a variant's.
  bool IsUse() const {
    return request.kind == LinkKind::kReference && target && !request.role.empty();
  }
  /// An include that no file spells out: a pattern's match, or a result.
  static Link Implied(std::string name, std::optional<uint32_t> file = {});
  bool IsImplied() const;
  bool NeedsResult() const {
    return target && (request.kind == LinkKind::kResult || request.kind == LinkKind::kFacts);
  }
  DATABUILD_FIELDS(request, target, guid, file)
};

/// A file's links, kept encoded: as objects they would be most of a large project's memory.
struct LinkList {
  LinkList() = default;
  explicit LinkList(ByteView stored) : bytes(stored) {}

  bool empty() const { return bytes.size() == 0; }
  void Add(const std::vector<Link>& links);
  std::vector<Link> Unpack() const;
  Bytes AsStored() const { return bytes.Read(); }

  StowableBytes bytes;
};

struct Dependency {
  AssetKey key = 0;
  Hash tree_hash;
  DATABUILD_FIELDS(key, tree_hash)
};

/// Traits, which most assets have in common with their neighbours.
class SharedTraits {
 public:
  SharedTraits() = default;
  SharedTraits(Traits traits) : traits_(std::make_shared<const Traits>(std::move(traits))) {}

  const Traits& operator*() const;
  const Traits* operator->() const { return &**this; }

  auto Fields() const { return std::tie(**this); }
  /// For decoding into: they are no longer shared.
  std::tuple<Traits&> Fields();

 private:
  std::shared_ptr<const Traits> traits_;
};

struct IncludedFile {
  SourceFile file;
  std::string suffix;
  std::string role;
  /// The asset that it is, or that it is the result or the facts of.
  AssetKey asset = 0;
  enum class Content : uint8_t { kSource, kImported, kResult } content = Content::kSource;
  LinkList links;

  DATABUILD_FIELDS(file, suffix, role, asset, content, links)
};

/// A Part whose bytes and line origins are in the store.
struct StoredPart {
  std::string name;
  std::string type;
  std::string suffix;
  Digest digest;
  uint64_t size = 0;
  Settings settings;
  bool shared = false;
  std::optional<Digest> origins;

  bool IsImported() const { return type.empty(); }
  DATABUILD_FIELDS(name, type, suffix, digest, size, settings, shared, origins)
};

enum class LookupKind : uint8_t {
  /// Any change to the target, or to what it depends on, matters.
  kContent,
  /// Only whether it exists, and its spelling, type and id.
  kIdentity,
  kPart,
  /// What an importer leaves, by ImportsName.
  kImports,
  /// Files coming and going below a folder, by FolderName.
  kFolder,
};

/// A name that an asset looked for, found or not. These make up the index of reverse dependencies.
struct Lookup {
  /// Hash64 of the folded name. A collision costs a needless look, and nothing else.
  uint64_t name = 0;
  LookupKind kind = LookupKind::kContent;

  auto operator<=>(const Lookup&) const = default;
  DATABUILD_FIELDS(name, kind)
};

/// Sorted and distinct, and kept encoded.
struct LookupList {
  LookupList() = default;
  explicit LookupList(std::vector<Lookup> lookups);

  void Add(std::vector<Lookup> lookups);
  std::vector<Lookup> Unpack() const;
  std::vector<Lookup> AsStored() const { return Unpack(); }

  StowableBytes bytes;
};

uint64_t ImportsName(std::string_view folded_importer);
uint64_t FolderName(std::string_view folded_folder);

struct Problem {
  Diagnostic diagnostic;
  /// The path that was not found. A similar one is suggested when reporting, so it is never stale.
  std::string missing;

  DATABUILD_FIELDS(diagnostic, missing)
};

/// What scanning, resolving and splitting found.
struct Analysis {
  LinkList links;
  /// One for each dependency link of the tree that was found.
  Rare<std::vector<Dependency>> dependencies;
  /// Entry `i` has index `i + 1` in the tree, whose first file is the asset's own.
  Rare<std::vector<IncludedFile>> includes;
  Rare<std::vector<StoredPart>> parts;
  LookupList lookups;
  Rare<std::vector<Problem>> problems;
  std::optional<Environment> declared_stage;
  /// A builder failed, perhaps by accident, so every build tries again.
  bool retry = false;
  /// A link refers to a Raw asset, which may be a feeder.
  bool refers_to_raw = false;
  /// It imports, or reads patterns or results, and so is as hidden as its most hidden input.
  bool derived = false;
  /// It uses an asset whose type has uses.
  bool has_uses = false;
  /// As Job::places.
  Rare<std::map<Guid, std::string>> places;
  /// What jobs get in place of each of the tree's text files that has CRLF line ends.
  Rare<std::map<Digest, BlobId>> with_lf;
  DATABUILD_FIELDS(links, dependencies, includes, parts, lookups, problems, declared_stage, retry,
                   refers_to_raw, derived, has_uses, places, with_lf)
};

/// One reason why a source hash changed.
struct Change {
  std::string text;
  /// The dependency whose own changes continue the chain.
  std::optional<AssetKey> dependency;

  DATABUILD_FIELDS(text, dependency)
};

/// A part is cut out by its parent's builder, which knows its type. An imported file is treated as
/// a source file is, though its bytes too are in the store. A variant is a source or an imported
/// file again, with the settings for another use.
enum class AssetKind : uint8_t { kFile, kPart, kSharedPart, kImported, kVariant };

/// One thing that other assets use an asset for.
struct ServedUse {
  std::string use;
  /// The use that the variant which serves it is named for, and its id. Empty and the asset's own,
  /// when no variant is needed.
  std::string variant;
  uint32_t id = 0;

  bool operator==(const ServedUse&) const = default;
  DATABUILD_FIELDS(use, variant, id)
};

struct ImportedFile {
  /// Folded, and without its importer's name.
  std::string name;
  AssetKey key = 0;
  TypeId type = 0;

  DATABUILD_FIELDS(name, key, type)
};

/// Millions may be in memory, so what most of them lack is Rare.
struct Asset {
  AssetKey key = 0;
  AssetKind kind = AssetKind::kFile;
  /// A part's bytes are in the store, and its path is made up.
  SourceFile file;
  /// Other files that claim the same GUID, which is an error.
  Rare<std::vector<SourceFile>> twins;
  /// Identity::name, or empty when that is the path.
  Rare<std::string> base_name;
  SharedTraits traits;
  /// Of the builder that analysed it.
  uint64_t builder_version = 0;
  Analysis analysis;
  /// Only Intake writes these two, so threads may read them while others are analysed. The files
  /// are in name order.
  std::optional<AssetKey> importer;
  Rare<std::vector<ImportedFile>> imported;
  /// The same throughout a family, and in name order. Its traits are for the first. A variant has
  /// none.
  Rare<std::vector<ServedUse>> uses;

  /// After inheriting from its base, or from its parents.
  Environment stage = Environment::kShipping;
  uint32_t excluded_regions = 0;
  /// False for a feeder that nothing asks for at run time.
  bool wanted = true;
  /// It is such a feeder, and feeds nothing either.
  bool unused = false;
  /// It lies on a cycle of dependencies, or depends on one.
  bool cyclic = false;
  /// Covers every input of the asset, through the whole tree.
  Hash tree_hash;
  /// The same, unless a part is compiled in the asset's place.
  Hash source_hash;
  /// Why the source hash last changed, and in which generation. Empty when the asset is new.
  Rare<std::vector<Change>> changes;
  int64_t changed_in = 0;

  uint32_t id() const { return IdOf(key); }
  Specialization specialization() const { return Specialization::Unpack(key); }
  Guid guid() const { return Guid::Make(traits->type, id()); }
  const std::string& name() const { return base_name.empty() ? file.path : *base_name; }
  uint64_t NameHash() const;
  /// 0 when it is not built.
  int64_t PackedGroup() const;
  /// It fails without its builder being run.
  bool IsBlocked() const;
  bool IsPart() const { return kind == AssetKind::kPart || kind == AssetKind::kSharedPart; }
  /// Its bytes are a source file's, and not in the store.
  bool IsSource() const {
    return kind == AssetKind::kFile || (kind == AssetKind::kVariant && !importer);
  }
  /// What its traits are for, or empty.
  std::string_view Use() const;
  const ServedUse* FindUse(std::string_view use) const;
  const StoredPart* Replacement() const;
  /// What is compiled in its place, when it has a replacement.
  std::optional<Asset> StandIn() const;
  const StoredPart* FindPart(std::string_view name) const;
  const ImportedFile* FindImported(std::string_view folded) const;
  /// Where its own file first names `target`, if it does.
  Position PlaceOf(Guid target) const;

  size_t tree_size() const { return analysis.includes.size() + 1; }
  uint64_t TreeBytes() const;
  const SourceFile& FileAt(size_t index) const;
  /// Of that file as jobs get it.
  BlobId InputAt(size_t index) const;
  const std::string& SuffixAt(size_t index) const;
  const std::string& RoleAt(size_t index) const;
  const LinkList& PackedLinksAt(size_t index) const;
  std::vector<Link> LinksAt(size_t index) const { return PackedLinksAt(index).Unpack(); }

  DATABUILD_FIELDS(kind, file, twins, base_name, traits, builder_version, analysis, importer,
                   imported, uses, stage, excluded_regions, wanted, unused, cyclic, tree_hash,
                   source_hash, changes, changed_in)
};

/// Calls `visit` with each link of each file of the asset's tree.
template <typename Visit>
void ForEachLink(const Asset& asset, const Visit& visit) {
  for (size_t index = 0; index < asset.tree_size(); ++index) {
    for (const Link& link : asset.LinksAt(index)) visit(link);
  }
}

}  // namespace databuild
