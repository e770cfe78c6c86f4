#include "databuild/upkeep/state.h"

#include <algorithm>

#include "core/path.h"
#include "core/platform/lock_file.h"
#include "core/text.h"

namespace databuild {

Result<StateLock> StateLock::Wait(const Project& project, const std::string& cache,
                                  BuildObserver& observer) {
  DB_ASSIGN(File own, WaitForLock(project.state().Lock(), [&] { observer.Waiting(); }));
  DB_ASSIGN(File shared, WaitForLock(cache + "/lock", [&] { observer.Waiting(); }));
  return StateLock{std::move(own), std::move(shared)};
}

Result<StateLock> StateLock::WaitToLook(const Project& project, const std::string& cache,
                                        BuildObserver& observer) {
  StateLock locks;
  for (const auto& [folder, lock] :
       {std::pair(project.state().folder(), &locks.project), {cache, &locks.cache}}) {
    if (!IsFile(folder + "/lock")) continue;
    DB_ASSIGN(*lock, WaitForLock(folder + "/lock", [&] { observer.Waiting(); }));
  }
  return locks;
}

Result<std::optional<StateLock>> StateLock::Try(const Project& project, const std::string& cache) {
  DB_ASSIGN(File own, File::OpenToWrite(project.state().Lock()));
  DB_ASSIGN(File shared, File::OpenToWrite(cache + "/lock"));
  for (File* file : {&own, &shared}) {
    DB_ASSIGN(const bool taken, file->TryLock());
    if (!taken) return std::optional<StateLock>();
  }
  return std::optional(StateLock{std::move(own), std::move(shared)});
}

std::vector<FolderEntry> FilesIn(const std::string& folder, std::string_view ending) {
  Result<std::vector<FolderEntry>> entries = ListFolder(folder);
  if (!entries.ok()) return {};
  std::erase_if(*entries, [&](const FolderEntry& entry) { return !entry.name.ends_with(ending); });
  for (FolderEntry& entry : *entries) entry.name = JoinPath(folder, entry.name);
  std::ranges::sort(*entries, {}, [](const FolderEntry& entry) { return entry.status.modified; });
  return *std::move(entries);
}

std::vector<FolderEntry> ConfigurationFilesIn(const StatePaths::ByConfiguration& kept) {
  const std::string& folder = kept.folder;
  const std::string& ending = kept.suffix;
  constexpr size_t kParts = 5;
  std::vector<FolderEntry> files = FilesIn(folder, ending);
  std::erase_if(files, [&](const FolderEntry& file) {
    const std::string_view name = FileNameOf(file.name);
    const std::vector<std::string_view> parts =
        Split(name.substr(0, name.size() - ending.size()), '.');
    return file.status.kind != FileKind::kFile || parts.size() != kParts ||
           !ParseEnvironment(parts[1]);
  });
  return files;
}

uint64_t SizeOf(const std::vector<FolderEntry>& files) {
  uint64_t bytes = 0;
  for (const FolderEntry& file : files) bytes += file.status.size;
  return bytes;
}

uint64_t DiskUse(const std::string& path) {
  if (!IsFolder(path)) return StatusOf(path).value_or(FileStatus{}).size;
  uint64_t bytes = 0;
  for (const FolderEntry& entry : FilesIn(path, ""))
    bytes += entry.status.kind == FileKind::kFolder ? DiskUse(entry.name) : entry.status.size;
  return bytes;
}

Status ForEachBlobOf(const std::string& manifest_file, BlobStore& store,
                     const std::function<void(const Digest&)>& visit) {
  DB_ASSIGN(const Bytes root, ReadFile(manifest_file));
  return ForEachBlobOfRoot(root, store, visit);
}

Status ForEachBlobOfRoot(ByteView root, BlobStore& store,
                         const std::function<void(const Digest&)>& visit) {
  DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(root, store));
  visit(manifest.digest());
  for (const ManifestType& type : manifest.root().types) {
    for (const ManifestShard& shard : type.shards) {
      visit(shard.digest);
      DB_ASSIGN(const std::vector<ManifestEntry> entries, manifest.ReadShard(shard));
      for (const ManifestEntry& entry : entries) {
        if (!entry.failed) visit(entry.digest);
      }
    }
  }
  return {};
}

}  // namespace databuild
