#include "databuild/ship/bundle_output.h"

#include "databuild/ship/memory_file.h"
#include "manifests/bundles/bundle_memory.h"
#include "manifests/manifest_edits.h"

namespace databuild {
namespace {

struct WrittenBundles {
  std::optional<Hash> basis;
  Bytes root;
  size_t unpackaged = 0;
  BundleMemory folder;

  DATABUILD_FIELDS(basis, root, unpackaged, folder)
};

// Blocks outlast the date and the program, so the file's terms are only its layout.
Hash LayoutOfWritten() {
  return Hash128(Encode(std::string(WrittenBundles::FieldNames()) + BundleMemory::FieldNames() +
                        NotedBundle::FieldNames() + BundleNotes::FieldNames() +
                        BlockNote::FieldNames()));
}

}  // namespace

BundleOutput::BundleOutput(const StatePaths& state, Outgoing& outgoing, const Hash& terms)
    : path_(state.BundleMemories().Of(outgoing.configuration().name)),
      manifest_(outgoing.manifest()) {
  if (const std::optional<Hash>& outline = outgoing.Outline())
    basis_ = Hash128(Encode(terms, *outline));
}

bool BundleOutput::MayAmend() const {
  ByteView record;
  const std::optional<MappedFile> file = MapMemory(path_, LayoutOfWritten(), record);
  return file && basis_ && record.starts_with(Encode(basis_));
}

Result<std::optional<BundleCounts>> BundleOutput::Amend(const KeyRing& keys,
                                                        const std::string& folder,
                                                        size_t& unpackaged) const {
  std::optional<WrittenBundles> last = ReadMemory<WrittenBundles>(path_, LayoutOfWritten());
  if (!last || !basis_ || last->basis != basis_) return std::nullopt;
  const std::optional<std::vector<ByteEdit>> edits = FindByteEdits(last->root, manifest_);
  if (!edits) return std::nullopt;
  DB_ASSIGN(const std::optional<BundleCounts> counts,
            AmendBundles(*edits, manifest_.store(), keys, folder, last->folder));
  unpackaged = last->unpackaged;
  last->root = EncodeManifestRoot(manifest_.root());
  if (counts && !edits->empty()) WriteMemory(path_, LayoutOfWritten(), Encode(*last));
  return counts;
}

Result<BundleCounts> BundleOutput::Write(const PlannedBundles& planned, const KeyRing& keys,
                                         const std::string& folder) const {
  WrittenBundles last =
      ReadMemory<WrittenBundles>(path_, LayoutOfWritten()).value_or(WrittenBundles());
  std::vector<BundlePlan> plans = *Decode<std::vector<BundlePlan>>(planned.plans);
  // That nothing ships is said by planning, each time.
  WrittenBundles written{plans.empty() ? std::nullopt : basis_,
                         EncodeManifestRoot(manifest_.root()), planned.unpackaged,
                         std::move(last.folder)};
  DB_ASSIGN(const BundleCounts counts,
            WriteBundles(std::move(plans), manifest_.store(), keys, folder, &written.folder));
  WriteMemory(path_, LayoutOfWritten(), Encode(written));
  return counts;
}

}  // namespace databuild
