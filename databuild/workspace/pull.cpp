#include "databuild/workspace/pull.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/platform/folder.h"
#include "core/wire.h"
#include "databuild/workspace/disk.h"
#include "databuild/workspace/id_merge.h"

namespace databuild {
namespace {

Diagnostic StaleWarning(Workspace& copy, const std::string& path,
                        const std::optional<Entry>& head) {
  return Warning(codes::kStale,
                 head ? fmt::format(
                            "commit {} has changed this file too, so your edit is kept as it is",
                            head->commit)
                      : "this file has been deleted or moved, and your edit is kept as it is",
                 "run `databuild asset resolve PATH`, or `databuild asset revert PATH`")
      .In(copy.Shown(path));
}

// The file was changed there and its sidecar here, as when another engine has written one.
bool DiffersInSidecarAlone(const LocalAsset& asset, const std::optional<Content>& disk,
                           const std::optional<Entry>& head) {
  return asset.mark == Mark::kNone && asset.base && disk && head &&
         head->content.sidecar == asset.base->content.sidecar &&
         (disk->file == asset.base->content.file || disk->file == head->content.file);
}

// The server knows what is held, and the workspace what it still wants.
void ReconcileCheckouts(Workspace& copy, repository::Repository& server,
                        const std::vector<std::string>& held) {
  const std::set<std::string> known(held.begin(), held.end());
  for (auto [path, asset] : std::map(copy.local())) {
    if (!asset.checked_out || known.contains(path)) continue;
    asset.checked_out = false;
    copy.SetLocal(path, asset);
  }
  repository::CheckoutRequest request{copy.binding().id};
  for (const std::string& path : held) {
    if (!copy.Local(path).checked_out) request.release.push_back(path);
  }
  // The next pull tries again.
  if (!request.release.empty()) static_cast<void>(server.Checkout(request));
}

}  // namespace

Result<std::vector<Diagnostic>> Settle(Workspace& copy) {
  std::vector<Diagnostic> warnings;
  std::vector<DiskWrite> writes;
  std::vector<std::pair<std::string, LocalAsset>> settled;
  for (const auto& [path, asset] : copy.local()) {
    const std::optional<Entry> head = copy.Head(path);
    if (CommitOf(asset.base) == CommitOf(head)) {
      settled.emplace_back(path, asset);
      continue;
    }
    const bool project_file = head ? head->project_file : asset.base->project_file;
    DB_ASSIGN(const std::optional<Content> disk, ReadDisk(copy, path, project_file));
    std::optional<Content> wanted = disk || project_file ? ContentOf(head) : std::nullopt;
    const bool agrees = asset.removes() && !disk ? !head : disk == ContentOf(head);
    const bool untouched = asset.mark == Mark::kNone &&
                           (!disk || IsBetween(disk, ContentOf(asset.base), ContentOf(head)));
    if (path == kIdFile && !agrees && !untouched) {
      DB_ASSIGN(wanted, MergeIdFiles(copy, ContentOf(asset.base), ContentOf(head), disk));
    } else if (!agrees && !untouched && DiffersInSidecarAlone(asset, disk, head)) {
      wanted->sidecar = disk->sidecar;
    } else if ((!agrees && !untouched) || !CheckSidecar(copy, {path, disk, wanted}).ok()) {
      warnings.push_back(StaleWarning(copy, path, head));
      continue;
    }
    if (wanted != disk) writes.push_back({path, disk, wanted});
    settled.push_back({path, {head, Mark::kNone, asset.checked_out && head}});
  }
  DB_TRY(PrepareWrites(copy, writes));
  // The download may have been long, and a file saved meanwhile is an edit.
  std::set<std::string> saved;
  for (const DiskWrite& write : writes) {
    DB_ASSIGN(const std::optional<Content> disk, ReadDisk(copy, write.path));
    if (disk && !IsBetween(disk, write.from, write.to)) saved.insert(write.path);
  }
  std::erase_if(writes, [&](const DiskWrite& write) { return saved.contains(write.path); });
  DB_TRY(WriteDisk(copy, std::move(writes)));
  for (const auto& [path, asset] : settled) {
    if (!saved.contains(path)) copy.SetLocal(path, asset);
  }
  DB_TRY(copy.Commit());
  DB_TRY(MakeFolders(copy.OnDisk(copy.Assets())));
  return warnings;
}

Result<PullReport> PullCommits(Workspace& copy, bool one_commit) {
  DB_ASSIGN(repository::Repository* const server, copy.downloads().Server());
  const PullPoint point = copy.Pulled();
  repository::PullRequest request{copy.binding().id, point.commit, point.token, "", one_commit};
  // All of it first, so that a lost connection leaves the workspace as it was.
  std::vector<Entry> entries;
  repository::PullReply reply;
  do {
    DB_ASSIGN(reply, server->Pull(request));
    std::ranges::move(reply.entries, std::back_inserter(entries));
    if (!reply.more || reply.entries.empty()) break;
    request = {request.workspace, entries.back().commit, "", entries.back().path, one_commit};
  } while (true);
  for (const Entry& entry : entries) DB_TRY(repository::CheckPath(entry.path));

  std::vector<std::string> paths;
  for (const Entry& entry : entries) {
    if (entry.project_file || IsFile(copy.OnDisk(entry.path)))
      copy.PinLocal(entry.path, copy.Local(entry.path));
    copy.snapshot().Apply(entry);
    paths.push_back(entry.path);
  }
  copy.ForgetCommittedThrough(reply.head.id);
  copy.SetProperty(kPulledProperty, Encode(PullPoint{reply.head.id, reply.head.token}));
  copy.Announce(paths);
  ReconcileCheckouts(copy, *server, reply.checked_out);
  DB_TRY(copy.Commit());

  PullReport report{reply.head, entries.size()};
  DB_ASSIGN(report.warnings, Settle(copy));
  for (const repository::Conflict& conflict : reply.conflicts)
    report.warnings.push_back(copy.Shown(Describe(conflict)));
  return report;
}

}  // namespace databuild
