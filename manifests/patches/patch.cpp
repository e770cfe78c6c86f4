#include "manifests/patches/patch.h"

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/folder_update.h"
#include "formats/bundle_versions.h"
#include "manifests/bundles/bundle_catalog.h"
#include "manifests/output_folder.h"
#include "manifests/patches/patch_delta.h"
#include "runtime/bundle_file.h"

namespace databuild {
namespace {

constexpr uint64_t kMaxCatalog = 64 << 20;

struct PatchHeader {
  std::array<char, 4> magic{'D', 'B', 'P', 'T'};
  uint32_t version = kCatalogAndPatchVersion;
  /// Of the two catalogs, which hold the digest of each bundle.
  Digest base;
  Digest result;
  uint64_t catalog_size = 0;
};

struct SoundFolder {
  static Result<SoundFolder> Open(const std::string& path) {
    DB_ASSIGN(Catalog catalog, ReadCatalog(path));
    DB_TRY(CheckListed(path, catalog));
    Bytes encoded = EncodeCatalog(catalog);
    return SoundFolder{path, std::move(catalog), std::move(encoded)};
  }

  bool Has(const std::string& name, const CatalogEntry& entry) const {
    return catalog.contains(name) && catalog.at(name) == entry;
  }
  // Empty when there is no such bundle.
  Result<MappedFile> Map(const std::string& name) const {
    if (!catalog.contains(name)) return MappedFile();
    return MapListed(path, name, catalog.at(name));
  }

  std::string path;
  Catalog catalog;
  Bytes catalog_bytes;
};

// Leaves the deltas in `patch`.
Result<PatchHeader> TakeHeader(ByteView& patch) {
  const PatchHeader expected;
  if (!patch.starts_with(bundle::BytesOf(expected.magic))) {
    return Error(codes::kBadPatch, "this is not a patch, or is a damaged one",
                 "give a file that `databuild package patch` wrote");
  }
  if (patch.size() < sizeof expected + sizeof(Digest) || !runtime::BundleFile::DigestMatches(patch))
    return DamagedPatch();
  const auto header = LoadRaw<PatchHeader>(patch, 0);
  DB_TRY(RefuseNewerShippedFile(patch));
  if (header.version != expected.version || header.catalog_size > kMaxCatalog)
    return DamagedPatch();
  patch.remove_prefix(sizeof header);
  patch.remove_suffix(sizeof(Digest));
  return header;
}

Result<Catalog> TakeCatalog(const PatchHeader& header, const SoundFolder& base, ByteView& patch) {
  Bytes bytes;
  DB_TRY(ApplyDelta(base.catalog_bytes, header.catalog_size, patch, AppendTo(bytes)));
  if (Sha256(bytes) != header.result) return DamagedPatch();
  std::optional<Catalog> catalog = DecodeCatalog(bytes);
  if (catalog) return *std::move(catalog);
  return Error(codes::kBadPatch, "this patch names a file that is not a bundle in the folder",
               "use only patches that `databuild package patch` wrote");
}

Status StageBundle(FolderUpdate& update, const SoundFolder& base, const std::string& name,
                   const CatalogEntry& entry, ByteView& patch) {
  DB_ASSIGN(const MappedFile before, base.Map(name));
  DB_ASSIGN(const std::string path, update.Stage(name));
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
  DB_TRY(ApplyDelta(before.bytes(), entry.size, patch,
                    [&](ByteView piece) { return file.Append(piece); }));
  DB_TRY(file.Commit(Durability::kSynced));
  if (!CheckListed(std::string(FolderOf(path)), {{name, entry}}).ok()) return DamagedPatch();
  return {};
}

Status StageAll(FolderUpdate& update, const PatchHeader& header, const SoundFolder& base,
                ByteView patch) {
  DB_ASSIGN(const Catalog catalog, TakeCatalog(header, base, patch));
  for (const auto& [name, entry] : catalog) {
    const std::string path = JoinPath(base.path, name);
    if (!base.catalog.contains(name) && StatusOf(path)) {
      return Error(codes::kFolderInUse, path + " is not in the catalog, and would be replaced",
                   "move it away");
    }
    if (!base.Has(name, entry)) DB_TRY(StageBundle(update, base, name, entry, patch));
  }
  if (!patch.empty()) return DamagedPatch();
  for (const auto& [name, entry] : base.catalog) {
    if (!catalog.contains(name)) update.Remove(name);
  }
  DB_ASSIGN(const std::string path, update.Stage(kCatalogName));
  return WriteFile(path, EncodeCatalog(catalog));
}

// Returns false when there was nothing to do.
Result<bool> Apply(ByteView patch, const std::string& folder) {
  DB_ASSIGN(const PatchHeader header, TakeHeader(patch));
  // First, so that a mistyped folder is not made.
  DB_TRY(ReadCatalog(folder));
  DB_ASSIGN(const auto update, FolderUpdate::Begin(folder));
  DB_ASSIGN(const SoundFolder base, SoundFolder::Open(folder));
  const Digest present = Sha256(base.catalog_bytes);
  if (present == header.result) return false;
  if (present != header.base) {
    return Error(codes::kWrongBase, "this patch is for another base than the bundles in " + folder,
                 "apply the patches before it, or make one from this folder");
  }
  DB_TRY(StageAll(*update, header, base, patch));
  DB_TRY(update->Commit());
  return true;
}

}  // namespace

Result<uint64_t> WritePatch(const std::string& old_folder, const std::string& new_folder,
                            const std::string& out_file) {
  DB_ASSIGN(const SoundFolder base, SoundFolder::Open(old_folder));
  DB_ASSIGN(const SoundFolder result, SoundFolder::Open(new_folder));
  const PatchHeader blank;
  DB_TRY(RefuseOthersFile(out_file, {blank.magic.data(), blank.magic.size()}));
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(out_file));
  Sha256Stream hasher;
  uint64_t size = 0;
  const ByteSink sink = [&](ByteView bytes) {
    hasher.Update(bytes);
    size += bytes.size();
    return file.Append(bytes);
  };
  DB_TRY(sink(bundle::BytesOf(PatchHeader{.base = Sha256(base.catalog_bytes),
                                          .result = Sha256(result.catalog_bytes),
                                          .catalog_size = result.catalog_bytes.size()})));
  DB_TRY(WriteDelta(base.catalog_bytes, result.catalog_bytes, sink));
  for (const auto& [name, entry] : result.catalog) {
    if (base.Has(name, entry)) continue;
    DB_ASSIGN(const MappedFile before, base.Map(name));
    DB_ASSIGN(const MappedFile after, result.Map(name));
    DB_TRY(WriteDelta(before.bytes(), after.bytes(), sink));
  }
  DB_TRY(sink(hasher.Finish().view()));
  DB_TRY(file.Commit(Durability::kSynced));
  return size;
}

Status ApplyPatch(const std::string& file, const std::string& folder, bool* applied_already) {
  DB_ASSIGN(const MappedFile patch, MappedFile::Open(file));
  const Result<bool> changed = Apply(patch.bytes(), folder);
  if (applied_already != nullptr) *applied_already = changed.ok() && !*changed;
  if (changed.ok()) return {};
  return changed.error().path.empty() ? changed.error().In(file) : changed.error();
}

}  // namespace databuild
