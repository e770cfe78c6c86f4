#include "databuild/cli/fetch.h"

#include <algorithm>

#include "databuild/build/build.h"
#include "databuild/build/shared_cache.h"
#include "databuild/cli/output.h"

namespace databuild {

Result<std::vector<BlobId>> FetchEntries(Session& session,
                                         const std::vector<ManifestEntry>& entries) {
  std::vector<BlobId> blobs;
  for (const ManifestEntry& entry : entries) {
    if (!entry.failed) blobs.push_back({entry.digest, entry.size});
  }
  DB_ASSIGN(BranchlessStore* const store, session.Store());
  DB_ASSIGN(const RemoteSettings settings, session.Remote());
  Farm farm(settings);
  std::vector<BlobId> absent = farm.Fetch(std::move(blobs), *store);
  PrintDiagnostics(farm.Warnings());
  DB_TRY(store->Flush());
  return absent;
}

Result<ManifestReader> ManifestWithBytes(Session& session, BuildObserver& progress,
                                         const EntryChooser& choose) {
  DB_ASSIGN(ManifestReader manifest, session.OnlyManifest());
  if (!LastLender(session.project())) return manifest;
  DB_ASSIGN(const std::vector<ManifestEntry> entries, choose(manifest));
  DB_ASSIGN(const std::vector<BlobId> absent, FetchEntries(session, entries));
  if (absent.empty()) return manifest;

  DB_ASSIGN(Workspace* const workspace, session.Lock(progress));
  // The farm has just been asked, and has had its warning.
  workspace->farm.GiveUp();
  const auto is_absent = [&](TypeId, const Digest& digest) {
    return std::ranges::binary_search(absent, digest, {}, &BlobId::digest);
  };
  DB_ASSIGN(BuildReport report, Build(*workspace, {.compile = {"all"},
                                                   .configurations = session.configurations,
                                                   .needs_bytes = is_absent}));
  std::erase_if(report.diagnostics, [](const Diagnostic& found) { return !found.is_error(); });
  PrintDiagnostics(report.diagnostics);
  return ManifestReader::Open(report.roots.begin()->second, *workspace->store);
}

}  // namespace databuild
