// A project's state on the disk, for the commands that look after it.
#pragma once
#include "core/platform/folder.h"
#include "databuild/jobs/observer.h"
#include "databuild/project/open_project.h"
#include "manifests/manifest_reader.h"

namespace databuild {

/// Keeps out this project's builds, and those of every checkout that shares the cache.
struct StateLock {
  static Result<StateLock> Wait(const Project& project, const std::string& cache,
                                BuildObserver& observer);
  /// The same, but it makes no file. Where there is no lock, nothing has been built.
  static Result<StateLock> WaitToLook(const Project& project, const std::string& cache,
                                      BuildObserver& observer);
  /// Nullopt while any of them runs.
  static Result<std::optional<StateLock>> Try(const Project& project, const std::string& cache);

  std::optional<File> project;
  std::optional<File> cache;
};

/// Those of a folder whose names end so, oldest first, with absolute names.
std::vector<FolderEntry> FilesIn(const std::string& folder, std::string_view ending);
/// Of those in a folder, the ones that are named for a configuration and then `ending`.
std::vector<FolderEntry> ConfigurationFilesIn(const StatePaths::ByConfiguration& kept);
uint64_t SizeOf(const std::vector<FolderEntry>& files);
/// Of a file, or of all below a folder.
uint64_t DiskUse(const std::string& path);

/// Calls `visit` with the root, the shards and the assets of a manifest.
Status ForEachBlobOfRoot(ByteView root, BlobStore& store,
                         const std::function<void(const Digest&)>& visit);
Status ForEachBlobOf(const std::string& manifest_file, BlobStore& store,
                     const std::function<void(const Digest&)>& visit);

}  // namespace databuild
