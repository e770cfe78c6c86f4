#include "databuild/workspace/disk.h"

#include <algorithm>
#include <set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/host.h"
#include "core/platform/permissions.h"
#include "databuild/project/read_only.h"
#include "databuild/source/read_fault.h"
#include "databuild/source/source_reader.h"

namespace databuild {
namespace {

// Past this many files, syncing the whole file system is quicker than syncing each.
constexpr size_t kMostSyncedAlone = 64;

bool NeedsBytes(const DiskWrite& write) {
  return write.to && (!write.from || write.from->file != write.to->file);
}

Status WriteOne(Workspace& copy, const DiskWrite& write, Durability durability) {
  const std::string path = copy.OnDisk(write.path);
  const std::string old_sidecar = write.from ? write.from->sidecar : "";
  const std::string sidecar = write.to ? write.to->sidecar : "";
  // The sidecar first: without its file it means nothing.
  if (write.to && sidecar != old_sidecar)
    DB_TRY(sidecar.empty() ? RemovePath(path + ".meta")
                           : WriteFile(path + ".meta", sidecar, durability));
  if (NeedsBytes(write)) {
    DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
    DB_TRY(copy.Stream(write.to->file, [&](ByteView piece) { return file.Append(piece); }));
    DB_TRY(file.Commit(durability));
  }
  if (write.to) {
    const bool was_executable = write.from && write.from->executable;
    return write.to->executable == was_executable ? Status() : SetExecutable(path, !was_executable);
  }
  if (!write.from) return {};
  DB_TRY(RemovePath(path));
  if (!old_sidecar.empty()) DB_TRY(RemovePath(path + ".meta"));
  std::string_view folder = FolderOf(write.path);
  while (!IsWithin(copy.Assets(), folder) && RemoveEmptyFolder(copy.OnDisk(folder)))
    folder = FolderOf(folder);
  return {};
}

}  // namespace

Result<std::optional<Content>> ReadDisk(Workspace& copy, const std::string& path,
                                        bool project_file) {
  const std::optional<FileStatus> status = StatusOf(copy.OnDisk(path));
  if (!status || status->kind != FileKind::kFile) return std::optional<Content>();
  SourceReader reader(copy.binding().root, 0, "");
  SourceFile file = reader.Measure(path, status->size, IsFile(copy.OnDisk(path + ".meta")), {});
  if (!file.read_error.empty()) return ReadFault(*file.read_error).In(path);
  // A disk that has no such bit says nothing against the repository's.
  const bool executable =
      project_file &&
      (kHost.has_executable_bit ? IsExecutable(copy.OnDisk(path))
                                : copy.Head(path).value_or(Entry{}).content.executable);
  return std::optional(Content{{file.digest, file.size}, file.sidecar, executable});
}

bool IsBetween(const std::optional<Content>& disk, const std::optional<Content>& from,
               const std::optional<Content>& to) {
  if (!disk) return !from || !to;
  const auto has = [&](auto part) {
    return (from && *from.*part == *disk.*part) || (to && *to.*part == *disk.*part);
  };
  return has(&Content::file) && has(&Content::sidecar);
}

Status CheckInside(const Workspace& copy, const std::string& path) {
  DB_TRY(repository::CheckPath(path));
  std::string_view existing = path;
  while (!existing.empty() && !StatusOf(copy.OnDisk(existing))) existing = FolderOf(existing);
  const std::string real = RealPath(copy.OnDisk(existing)).value_or("");
  const std::string& root = copy.binding().root;
  if (real == root ||
      (IsWithin(real, root) && repository::CheckPath(real.substr(root.size() + 1)).ok())) {
    return {};
  }
  return Error(codes::kBadPath, "a link makes this path leave the workspace",
               "put a copy in the link's place")
      .In(path);
}

Status CheckSidecar(const Workspace& copy, const DiskWrite& write) {
  const std::string path = write.path + ".meta";
  const std::string old_sidecar = write.from ? write.from->sidecar : "";
  if (!write.to || write.to->sidecar == old_sidecar || !IsFile(copy.OnDisk(path))) return {};
  DB_ASSIGN(const Bytes there, ReadFile(copy.OnDisk(path)));
  if (there == old_sidecar || there == write.to->sidecar) return {};
  return Error(codes::kLocalChanges, "this would be replaced by the repository's sidecar",
               "move it away, and run this again")
      .In(path);
}

Status MakeWritable(const Workspace& copy, const std::vector<DiskWrite>& writes) {
  std::vector<std::string> files;
  for (const DiskWrite& write : writes) {
    if (!write.from) continue;
    if (!write.to || write.to->file != write.from->file) files.push_back(copy.OnDisk(write.path));
    if ((write.to ? write.to->sidecar : "") != write.from->sidecar)
      files.push_back(copy.OnDisk(write.path + ".meta"));
  }
  if (std::ranges::none_of(files, IsReadOnly)) return {};
  DB_ASSIGN(const Project project, LoadProject(copy.binding().root));
  return MakeWritable(project, std::move(files));
}

Status PrepareWrites(Workspace& copy, const std::vector<DiskWrite>& writes) {
  if (writes.empty()) return {};
  DB_ASSIGN(BranchlessStore* const kept, copy.Kept());
  std::vector<repository::FileId> needed;
  for (const DiskWrite& write : writes) {
    DB_TRY(CheckInside(copy, write.path));
    DB_TRY(CheckSidecar(copy, write));
    if (NeedsBytes(write) && !kept->Has(write.to->file.digest)) needed.push_back(write.to->file);
  }
  if (needed.empty()) return {};
  DB_TRY(copy.downloads().Fetch(std::move(needed)));
  DB_ASSIGN(BranchlessStore* const downloads, copy.downloads().Store());
  return downloads->Flush();
}

Status WriteDisk(Workspace& copy, std::vector<DiskWrite> writes) {
  DB_TRY(PrepareWrites(copy, writes));
  // Removals first, as a file may be taking a folder's place.
  std::stable_partition(writes.begin(), writes.end(),
                        [](const DiskWrite& write) { return !write.to; });
  const bool many = writes.size() > kMostSyncedAlone;
  std::set<std::string_view> folders;
  for (const DiskWrite& write : writes) {
    DB_TRY(WriteOne(copy, write, many ? Durability::kLazy : Durability::kSynced));
    folders.insert(FolderOf(write.path));
  }
  copy.ForgetAssets();
  if (many) return SyncTree(copy.binding().root);
  for (std::string_view folder : folders) {
    while (!IsFolder(copy.OnDisk(folder))) folder = FolderOf(folder);
    DB_TRY(SyncPath(copy.OnDisk(folder)));
  }
  return {};
}

}  // namespace databuild
