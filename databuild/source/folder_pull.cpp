#include "databuild/source/folder_pull.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "core/wire.h"
#include "databuild/source/links.h"
#include "databuild/source/read_fault.h"
#include "databuild/source/sidecar.h"
#include "manifests/output_folder.h"

namespace databuild {
namespace {

// Goes up when a sidecar that has not changed may read differently.
constexpr uint64_t kSidecarReading = 2;
constexpr size_t kStraySidecarRead = 65536;

// A sidecar that is no file still stands where a guard would.
bool IsFileOrSidecar(const FolderEntry& entry) {
  return entry.status.kind == FileKind::kFile || entry.name.ends_with(kSidecarSuffix);
}

const FolderEntry* FindEntry(const std::vector<FolderEntry>& entries, std::string_view name) {
  const auto found = std::ranges::lower_bound(entries, name, {}, &FolderEntry::name);
  return found != entries.end() && found->name == name ? &*found : nullptr;
}

// What a pull that asked a watcher leaves for the next.
struct WatchedPull {
  std::string cursor;
  std::vector<Diagnostic> skipped_links;
  DATABUILD_FIELDS(cursor, skipped_links)
};

class Walk {
 public:
  Walk(const Project& project, const AssetFilter& filter, SourceTable& table, SourceReader& reader,
       Sidecars sidecars)
      : project_(project),
        filter_(filter),
        table_(table),
        reader_(reader),
        sidecars_(sidecars),
        unseen_(table.Fingerprints()) {}

  Result<SourceChanges> Run(const std::optional<ChangedFolders>& hinted, const WatchedPull& last) {
    if (hinted && !hinted->everything) {
      VisitOnly({hinted->folders.begin(), hinted->folders.end()}, last);
    } else {
      Visit({"", {project_.assets_folder}});
    }
    tasks_.wait();
    if (Interrupted()) return InterruptedError();
    for (const auto& [folder, fingerprint] : unseen_) {
      NoteDifferences(folder, table_.Load(folder), {}, changes_);
      table_.Remove(folder);
    }
    tbb::parallel_sort(changes_.changed,
                       [](const SourceFile& a, const SourceFile& b) { return a.path < b.path; });
    return std::move(changes_);
  }

 private:
  struct Folder {
    std::string path;
    FolderRoute route;
  };

  void Report(Diagnostic diagnostic) {
    const std::lock_guard lock(mutex_);
    changes_.diagnostics.push_back(std::move(diagnostic));
  }

  // And those that an earlier pull did not settle.
  void VisitOnly(std::set<std::string> folders, const WatchedPull& last) {
    descends_ = false;
    for (const auto& [folder, fingerprint] : unseen_) {
      if (fingerprint.is_zero()) folders.insert(folder);
    }
    std::erase_if(unseen_, [&](const auto& known) { return !folders.contains(known.first); });
    for (const Diagnostic& link : last.skipped_links) {
      if (!folders.contains(std::string(FolderOf(link.path)))) Report(link);
    }
    for (const std::string& path : folders) {
      tasks_.run([this, path] {
        if (const std::optional<FolderRoute> route = RouteTo(project_, path)) Visit({path, *route});
      });
    }
  }

  void Visit(const Folder& folder) {
    if (Interrupted()) return;
    Result<std::vector<FolderEntry>> listed = ListFolder(folder.route.back());
    if (!listed.ok()) {
      if (IsFolder(folder.route.back())) Report(listed.error().In(folder.path));
      return;
    }
    std::vector<FolderEntry>& entries = *listed;
    const auto is_marker = [](const FolderEntry& entry) { return entry.name == kOutputMarker; };
    if (!folder.path.empty() && std::ranges::any_of(entries, is_marker)) return;

    // A sum, so that the listing needs no sorting.
    std::array<uint64_t, 2> sum = {filter_fingerprint_, 1};
    for (FolderEntry& entry : entries) {
      if (entry.status.kind != FileKind::kFile) Enter(folder, entry);
      if (!IsFileOrSidecar(entry)) continue;
      sum[0] += StampOf(entry);
      ++sum[1];
    }
    const auto fingerprint = std::bit_cast<Hash>(sum);
    if (TakeFingerprint(folder.path) != fingerprint) Refresh(folder.path, fingerprint, entries);
  }

  Hash TakeFingerprint(const std::string& folder) {
    const std::lock_guard lock(mutex_);
    auto stored = unseen_.extract(folder);
    return stored ? stored.mapped() : Hash{};
  }

  // Queues a folder. A link that may be followed takes its target's status.
  void Enter(const Folder& parent, FolderEntry& entry) {
    Folder child{JoinPath(parent.path, entry.name), parent.route};
    if (entry.status.kind == FileKind::kOther || filter_.SkipsFolder(child.path)) return;
    if (entry.status.kind == FileKind::kLink) {
      if (IsFilteredLink(filter_, child.path)) return;
      const Result<std::string> target = FollowLink(project_, parent.route, entry.name);
      if (!target.ok()) return Report(target.error().In(child.path));
      entry.status = StatusOf(*target).value_or(FileStatus{});
      child.route.push_back(*target);
    } else {
      child.route.back() = JoinPath(parent.route.back(), entry.name);
    }
    if (entry.status.kind != FileKind::kFolder || !descends_) return;
    tasks_.run([this, child = std::move(child)] { Visit(child); });
  }

  void Refresh(const std::string& folder, const Hash& fingerprint,
               std::vector<FolderEntry>& entries) {
    std::erase_if(entries, [](const FolderEntry& entry) { return !IsFileOrSidecar(entry); });
    std::ranges::sort(entries, {}, &FolderEntry::name);
    const std::vector<SourceRow> old_rows = table_.Load(folder);
    std::vector<SourceRow> rows(entries.size());
    tbb::parallel_for(size_t{0}, entries.size(), [&](size_t i) {
      if (!Interrupted()) rows[i] = Examine(folder, entries[i], entries, old_rows);
    });
    std::erase_if(rows, [](const SourceRow& row) { return row.file.path.empty(); });
    // A warning is found again only in a folder that is not settled.
    const bool warned = WarnOfIgnoredSidecars(folder, entries);
    const bool settled = !warned && std::ranges::count(rows, 0U, &SourceRow::stamp) == 0;
    table_.Save(folder, settled ? fingerprint : Hash{}, rows);

    const std::lock_guard lock(mutex_);
    NoteDifferences(folder, old_rows, std::move(rows), changes_);
  }

  std::optional<Diagnostic> WhyIgnored(const std::string& path, const FolderEntry& sidecar,
                                       bool has_file) const {
    if (has_file && sidecar.status.size == 0)
      return Warning(codes::kSidecarIgnored, "this sidecar is empty, as a failed save leaves it",
                     "restore it, or remove it");
    if (has_file) return std::nullopt;
    const Result<File> file = File::OpenToRead(JoinPath(project_.assets_folder, path));
    const Result<Bytes> text =
        file.ok() ? file->ReadAt(0, std::min(sidecar.status.size, kStraySidecarRead))
                  : file.error();
    if (!text.ok() || !MentionsGuard(*text)) return std::nullopt;
    return Warning(
        codes::kSidecarIgnored, "this sidecar would keep a file back, and no file has its name",
        "name it FILE.meta, in the file's letter case, or remove it; a folder takes a [[rule]]");
  }

  bool WarnOfIgnoredSidecars(const std::string& folder, const std::vector<FolderEntry>& entries) {
    bool warned = false;
    for (const FolderEntry& entry : entries) {
      const size_t dot = entry.name.rfind('.');
      if (dot == std::string::npos || entry.status.kind != FileKind::kFile ||
          AsciiLower(std::string_view(entry.name).substr(dot)) != kSidecarSuffix)
        continue;
      const std::string owner = entry.name.substr(0, dot);
      if (filter_.SkipsFile(JoinPath(folder, owner))) continue;
      const std::string path = JoinPath(folder, entry.name);
      const bool has_file =
          entry.name.ends_with(kSidecarSuffix) && FindEntry(entries, owner) != nullptr;
      if (const std::optional<Diagnostic> warning = WhyIgnored(path, entry, has_file)) {
        Report(warning->In(path));
        warned = true;
      }
    }
    return warned;
  }

  // An empty row for a file that is not an asset.
  SourceRow Examine(const std::string& folder, const FolderEntry& entry,
                    const std::vector<FolderEntry>& siblings,
                    const std::vector<SourceRow>& old_rows) {
    const std::string path = JoinPath(folder, entry.name);
    if (filter_.SkipsFile(path)) return {};
    const FolderEntry* sidecar = FindEntry(siblings, entry.name + std::string(kSidecarSuffix));
    const bool has_sidecar = sidecar != nullptr && sidecar->status.kind == FileKind::kFile;
    const uint64_t stamp =
        (StampOf(entry) + (sidecar != nullptr ? StampOf(*sidecar) + kSidecarReading : 0)) | 1;
    const SourceRow* old = FindRow(old_rows, entry.name);
    if (old != nullptr && old->stamp == stamp) return *old;
    const int64_t now = WallClock();
    SourceRow row{reader_.Measure(path, entry.status.size, has_sidecar,
                                  old != nullptr ? old->file.digest : Digest{}),
                  stamp};
    row.file.path = entry.name;
    if (sidecar != nullptr && !has_sidecar) row.file.read_error = std::string(kSidecarNoFile);
    if (sidecars_ == Sidecars::kOurs && IsAnotherEngines(*row.file.sidecar))
      row.file.sidecar.clear();
    if (!row.file.read_error.empty() && !StatusOf(JoinPath(project_.assets_folder, path)))
      return {};
    if (!row.file.read_error.empty() || IsTooRecent(entry.status, now) ||
        (has_sidecar && IsTooRecent(sidecar->status, now))) {
      row.stamp = 0;
    }
    return row;
  }

  const Project& project_;
  const AssetFilter& filter_;
  const uint64_t filter_fingerprint_ = filter_.Fingerprint();
  SourceTable& table_;
  SourceReader& reader_;
  const Sidecars sidecars_;
  bool descends_ = true;
  tbb::task_group tasks_;
  std::mutex mutex_;  // Guards all below.
  std::unordered_map<std::string, Hash> unseen_;
  SourceChanges changes_;
};

}  // namespace

uint64_t StampOf(const FolderEntry& entry) {
  const FileStatus& status = entry.status;
  const std::array<uint64_t, 4> fields = {status.size, static_cast<uint64_t>(status.modified),
                                          static_cast<uint64_t>(status.changed), status.inode};
  return Hash64({reinterpret_cast<const char*>(fields.data()), sizeof fields}, Hash64(entry.name));
}

Result<SourceChanges> PullFolder(const Project& project, const AssetFilter& filter,
                                 SourceTable& table, SourceReader& reader, const ChangeHints& hints,
                                 Sidecars sidecars) {
  const Bytes stored = table.Cursor();
  const WatchedPull last = Decode<WatchedPull>(stored).value_or(WatchedPull{});
  const std::optional<ChangedFolders> hinted =
      hints ? hints(filter.Identity(), last.cursor) : std::nullopt;
  DB_ASSIGN(SourceChanges changes,
            Walk(project, filter, table, reader, sidecars).Run(hinted, last));
  WatchedPull now;
  // A folder that could not be read must be tried by every pull.
  bool whole = true;
  for (const Diagnostic& found : changes.diagnostics) {
    if (found.code == codes::kLinkSkipped) {
      now.skipped_links.push_back(found);
    } else if (found.code != codes::kSidecarIgnored) {
      whole = false;
    }
  }
  std::ranges::sort(now.skipped_links, {}, &Diagnostic::path);
  if (hinted) now.cursor = hinted->cursor;
  if (const Bytes next = hinted && whole ? Encode(now) : ""; next != stored) table.SetCursor(next);
  return changes;
}

}  // namespace databuild
