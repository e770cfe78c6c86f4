#include "databuild/build/publish_step.h"

#include <tbb/parallel_sort.h>

#include <algorithm>

#include "core/platform/system.h"
#include "databuild/build/cache_keys.h"
#include "databuild/build/parts.h"
#include "databuild/build/shared_cache.h"
#include "remote/index_publisher.h"

namespace databuild {
namespace {

// A git branch cannot hold a colon.
constexpr std::string_view kReservedPrefix = "reserved:";

void AddScans(Workspace& workspace, Publication& publication) {
  std::vector<AssetKey> with_parts;
  workspace.assets.ForEachSaved([&](const Asset& asset) {
    const BuilderInfo& info = workspace.BuilderOf(asset).info();
    const Hash& version = workspace.builders.VersionOf(info.type_id);
    const auto add = [&](const Hash& key) {
      if (std::optional<Bytes> scan = workspace.store->FindScan(key)) {
        publication.entries.push_back({key, *std::move(scan)});
      }
    };
    for (size_t file = 0; info.scans && file < asset.tree_size(); ++file) {
      add(ScanKey(version, asset, file));
    }
    if (info.splits) add(SplitKey(version, asset));
    if (PartBlobOf(asset)) with_parts.push_back(asset.key);
    publication.entries.push_back(OutlineOf(asset));
  });
  // For whoever compiles a part, for another target, and has only a pointer to its parent.
  std::vector<const Asset*> assets;
  assets.reserve(with_parts.size());
  for (const AssetKey key : with_parts) assets.push_back(workspace.assets.Find(key));
  RestoreParts(workspace, assets);
  for (const Asset* asset : assets) {
    const BlobId blob = *PartBlobOf(*asset);
    if (workspace.store->Has(blob.digest)) {
      publication.blobs.push_back(OutgoingBlob::In(*workspace.store, blob));
    }
  }
}

size_t AddResults(Workspace& workspace, const Plan& plan, Publication& publication) {
  size_t results = 0;
  for (const auto& [id, groups] : plan.groups) {
    const Compiler& compiler = workspace.compiled.compilers().at(id);
    const BuilderInfo& info = workspace.builders.Find(compiler.type)->info();
    publication.compilers.push_back(
        {compiler.hash,
         {info.type, workspace.builders.VersionOf(compiler.type), info.versions},
         compiler.options});
    workspace.compiled.ForEachRow(id, groups, [&](const CompiledRow& row) {
      if (!row.result.ok()) return;
      ++results;
      const Hash key = ResultKey(compiler.hash, row.source_hash);
      publication.entries.push_back({key, EncodeSharedResult(row.result)});
      publication.blobs.push_back(OutgoingBlob::In(*workspace.store, row.result.blob()));
      if (!info.portable) publication.first_wins.insert(key);
    });
  }
  return results;
}

Status PublishTo(Workspace& workspace, Endpoint& endpoint, const Publication& publication,
                 const std::string& branch, const std::string& reservation) {
  const std::string& project = workspace.farm.settings().project;
  DB_TRY(PublishBranch(endpoint, *workspace.store, IndexAction(project, branch), publication,
                       PeriodOf(WallClock())));
  if (reservation.empty()) return {};
  return ReserveBuild(endpoint, *workspace.store,
                      IndexAction(project, std::string(kReservedPrefix) + reservation),
                      publication);
}

}  // namespace

Result<PublishOutcome> PublishResults(Workspace& workspace, const Plan& plan,
                                      const std::string& branch, const std::string& reservation) {
  Publication publication{.blob_of = [](ByteView value) {
    const std::optional<CompiledResult> result = DecodeSharedResult(value);
    return result ? std::optional(result->blob()) : std::nullopt;
  }};
  PublishOutcome outcome{AddResults(workspace, plan, publication)};
  AddScans(workspace, publication);
  DB_TRY(workspace.branch->status());
  std::vector<IndexEntry>& entries = publication.entries;
  tbb::parallel_sort(entries,
                     [](const IndexEntry& a, const IndexEntry& b) { return a.key < b.key; });
  const auto same_key = [](const IndexEntry& a, const IndexEntry& b) { return a.key == b.key; };
  entries.erase(std::unique(entries.begin(), entries.end(), same_key), entries.end());

  for (const Address& address : workspace.farm.settings().caches) {
    const Farm::Server* server = workspace.farm.Reach(address);
    if (server == nullptr) continue;
    const Status published =
        PublishTo(workspace, *server->endpoint, publication, branch, reservation);
    if (published.ok()) {
      outcome.servers.push_back(address.ToString());
    } else {
      workspace.farm.Report(address, published.error());
    }
  }
  if (Interrupted()) return InterruptedError();
  if (outcome.servers.empty()) {
    outcome.diagnostics.push_back(
        Error("publish-failed", "the build is done, but no server took its results",
              "correct what the farm's warnings say, and run this again"));
  }
  return outcome;
}

std::vector<BlobId> MissingFromCaches(Farm& farm, const std::vector<BlobId>& blobs) {
  std::vector<BlobId> missing;
  for (const Address& address : farm.settings().caches) {
    const Farm::Server* server = blobs.empty() ? nullptr : farm.Reach(address);
    if (server == nullptr) continue;
    const Result<std::vector<BlobId>> found = server->endpoint->FindMissing(blobs, {});
    if (found.ok()) {
      missing.insert(missing.end(), found->begin(), found->end());
    } else {
      farm.Report(address, found.error());
    }
  }
  return missing;
}

}  // namespace databuild
