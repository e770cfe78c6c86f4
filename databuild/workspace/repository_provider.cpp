#include "databuild/workspace/repository_provider.h"

#include <tbb/parallel_for_each.h>
#include <tbb/parallel_sort.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/source/sidecar.h"
#include "databuild/workspace/disk_scan.h"

namespace databuild {
namespace {

// By file name. None hides the file.
using Overlay = std::map<std::string, std::optional<Content>>;

// All that decides one folder's rows.
struct Layers {
  std::optional<int64_t> snapshot;
  Overlay under_disk;
  std::optional<Hash> disk;
  Overlay over_disk;
  DATABUILD_FIELDS(snapshot, under_disk, disk, over_disk)
};

SourceFile FileOf(std::string_view name, const Content& content) {
  return {.path = std::string(name),
          .digest = content.file.digest,
          .size = content.file.size,
          .sidecar = content.sidecar};
}

class ViewPull {
 public:
  ViewPull(Workspace& copy, std::string prefix, const AssetFilter& filter, SourceTable& disk)
      : copy_(copy), prefix_(std::move(prefix)), filter_(filter), disk_(disk) {}

  void Gather(const RepositoryProvider::Pins& pins) {
    for (const auto& [folder, commit] : copy_.snapshot().Folders()) {
      if (Layers* layers = LayersOf(folder)) layers->snapshot = commit;
    }
    for (const auto& [folder, fingerprint] : disk_.Fingerprints())
      folders_[folder].disk = fingerprint;
    for (const auto& [path, entry] : copy_.committed())
      Put(&Layers::under_disk, path, entry.deleted ? std::nullopt : std::optional(entry.content));
    for (const auto& [path, asset] : copy_.local()) {
      if (asset.removes()) Put(&Layers::under_disk, path, std::nullopt);
    }
    for (const auto& [path, content] : pins) Put(&Layers::over_disk, path, content);
  }

  Result<SourceChanges> Run(SourceTable& table) {
    std::unordered_map<std::string, Hash> unseen = table.Fingerprints();
    // The id, as another history would reuse commit numbers.
    const Bytes common = Encode(copy_.binding().id, prefix_, filter_.Fingerprint());
    std::vector<std::pair<const std::string*, Hash>> due;
    for (const auto& [folder, layers] : folders_) {
      const bool settled = !layers.disk || !layers.disk->is_zero();
      const Hash fingerprint = settled ? Hash128(Encode(common, layers)) : Hash{};
      const auto known = unseen.extract(folder);
      if (!settled || !known || known.mapped() != fingerprint)
        due.emplace_back(&folder, fingerprint);
    }
    SourceChanges changes;
    std::mutex changes_mutex;
    tbb::parallel_for_each(due, [&](const auto& folder) {
      if (Interrupted()) return;
      std::vector<SourceRow> rows = RowsOf(*folder.first);
      const std::vector<SourceRow> old_rows = table.Load(*folder.first);
      table.Save(*folder.first, folder.second, rows);
      const std::lock_guard lock(changes_mutex);
      NoteDifferences(*folder.first, old_rows, std::move(rows), changes);
    });
    if (Interrupted()) return InterruptedError();
    for (const auto& [folder, fingerprint] : unseen) {
      NoteDifferences(folder, table.Load(folder), {}, changes);
      table.Remove(folder);
    }
    tbb::parallel_sort(changes.changed,
                       [](const SourceFile& a, const SourceFile& b) { return a.path < b.path; });
    return changes;
  }

 private:
  // Null for a folder that holds no assets.
  Layers* LayersOf(std::string_view folder) {
    if (!IsWithin(folder, prefix_)) return nullptr;
    const std::string relative = *ResolveName("", folder.substr(prefix_.size()));
    if (filter_.SkipsFolderOrAbove(relative)) return nullptr;
    return &folders_[relative];
  }

  void Put(Overlay Layers::*overlay, const std::string& path,
           const std::optional<Content>& content) {
    if (Layers* layers = LayersOf(FolderOf(path)))
      (layers->*overlay)[std::string(FileNameOf(path))] = content;
  }

  std::vector<SourceRow> RowsOf(const std::string& folder) {
    const Layers& layers = folders_.at(folder);
    std::unique_lock lock(snapshot_mutex_);
    const std::vector<Entry> heads = copy_.snapshot().InFolder(JoinPath(prefix_, folder));
    lock.unlock();
    std::map<std::string, SourceFile> files;
    for (const Entry& entry : heads) {
      const std::string_view name = FileNameOf(entry.path);
      if (!entry.deleted) files.emplace_hint(files.end(), name, FileOf(name, entry.content));
    }
    const auto lay = [&](const Overlay& overlay) {
      for (const auto& [name, content] : overlay) {
        files.erase(name);
        if (content) files[name] = FileOf(name, *content);
      }
    };
    lay(layers.under_disk);
    for (const SourceRow& row : disk_.Load(folder)) files[row.file.path] = row.file;
    lay(layers.over_disk);
    std::vector<SourceRow> rows;
    rows.reserve(files.size());
    for (auto& [name, file] : files) {
      if (IsAnotherEngines(*file.sidecar)) file.sidecar.clear();
      if (!filter_.SkipsFile(JoinPath(folder, name))) rows.push_back({std::move(file)});
    }
    return rows;
  }

  Workspace& copy_;
  const std::string prefix_;
  const AssetFilter& filter_;
  SourceTable& disk_;
  /// By path from the assets folder.
  std::map<std::string, Layers> folders_;
  std::mutex snapshot_mutex_;
};

}  // namespace

void RepositoryProvider::Pin(Workspace& copy, Pins pins) {
  open_copy_ = &copy;
  pins_ = std::move(pins);
}

void RepositoryProvider::Unpin() {
  open_copy_ = nullptr;
  pins_.clear();
}

Result<SourceChanges> RepositoryProvider::Pull(const AssetFilter& filter, SourceTable& table,
                                               SourceReader& reader) {
  std::unique_ptr<Workspace> opened;
  if (open_copy_ == nullptr) {
    DB_ASSIGN(opened, Workspace::Open(binding_));
  }
  Workspace& copy = opened != nullptr ? *opened : *open_copy_;
  DB_ASSIGN(const std::string prefix, AssetsPrefix(project_));
  DB_ASSIGN(const auto scan,
            DiskScan::Run(&copy, project_, filter, reader, std::exchange(distrusted_, {}), hints_));
  shadowed_.clear();
  for (const auto& [path, content] : pins_) {
    if (content && content == ContentOf(copy.Head(path))) shadowed_.insert(copy.Shown(path));
  }
  ViewPull pull(copy, prefix, filter, scan->table());
  pull.Gather(pins_);
  DB_ASSIGN(SourceChanges changes, pull.Run(table));
  DB_TRY(scan->status());
  DB_TRY(copy.database().status());
  // They are about the disk, which a pinned view is not.
  if (open_copy_ == nullptr) changes.diagnostics = scan->diagnostics();
  return changes;
}

void RepositoryProvider::Distrust(SourceTable&, const std::string& path) {
  distrusted_.push_back(path);
}

bool RepositoryProvider::IsOnDisk(const SourceFile& file) const {
  return !shadowed_.contains(file.path) && IsFile(JoinPath(project_.assets_folder, file.path));
}

std::optional<Status> RepositoryProvider::Lend(const SourceFile& file, const ByteSink& sink) {
  if (IsOnDisk(file)) return std::nullopt;
  const Status streamed = downloads_.Stream({file.digest, file.size}, sink);
  return streamed.ok() ? streamed : streamed.error().In(file.path);
}

void RepositoryProvider::Prefetch(const std::vector<const SourceFile*>& files) {
  std::vector<repository::FileId> ids;
  for (const SourceFile* file : files) {
    if (!IsOnDisk(*file)) ids.push_back({file->digest, file->size});
  }
  static_cast<void>(downloads_.Fetch(std::move(ids)));
}

}  // namespace databuild
