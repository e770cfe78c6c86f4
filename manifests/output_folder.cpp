#include "manifests/output_folder.h"

#include <fmt/core.h>

#include <set>

#include "core/made_names.h"
#include "core/newer_format.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/folder_events.h"
#include "core/platform/host.h"
#include "core/platform/permissions.h"
#include "core/text.h"

namespace databuild {
namespace {

// Paths may hold any other byte. No name starts with a slash, so version 1 has no such heading.
constexpr char kSeparator = '\0';
constexpr std::string_view kHeadingStart = "/databuild-output ";
constexpr int kMarkerVersion = 2;
constexpr size_t kDigits = 2 * sizeof(Digest);

// Past this many files, syncing the whole file system is quicker than syncing each.
constexpr size_t kMostSyncedAlone = 64;
constexpr size_t kSignWithin = 1024;

bool StaysInside(const std::string& name) {
  return !name.empty() && !name.starts_with('/') &&
         ("/" + name + "/").find("/../") == std::string::npos;
}

Status RefuseFolderInUse(const std::string& folder) {
  if (!IsFolder(folder) || IsFile(JoinPath(folder, kOutputMarker))) return {};
  DB_ASSIGN(const auto files, ListTree(folder));
  if (files.empty()) return {};
  return Error(codes::kFolderInUse,
               fmt::format("{} holds files that DataBuild did not write", folder),
               "choose a new or empty folder");
}

Diagnostic WouldReplace(const std::string& path) {
  return Error(codes::kFolderInUse,
               fmt::format("{} would be replaced, and is not as DataBuild wrote it", path),
               "move or delete that file, or choose another place");
}

}  // namespace

Status MarkAsOutput(const std::string& folder) {
  DB_TRY(RefuseFolderInUse(folder));
  const std::string marker = JoinPath(folder, kOutputMarker);
  return IsFile(marker) ? Status() : WriteFile(marker, "");
}

Status RefuseOthersFile(const std::string& path, std::string_view sign) {
  if (!IsFile(path)) return {};
  DB_ASSIGN(const File file, File::OpenToRead(path));
  DB_ASSIGN(const Bytes start, file.ReadAt(0, kSignWithin));
  return start.empty() || start.find(sign) != Bytes::npos ? Status() : WouldReplace(path);
}

void SettleFileNames(std::vector<std::pair<std::string, Guid>>& files, std::string_view reserved) {
  std::set<std::string, std::less<>> taken = {Fold(reserved)};
  for (auto& [name, guid] : files) {
    if (IsWithin(FolderOf(Fold(name)), reserved) && !reserved.empty())
      name.insert(reserved.size(), "_");
    const std::string folded = Fold(name = ShortenNames(name));
    for (std::string_view above = FolderOf(folded); !above.empty() && above != "/";
         above = FolderOf(above))
      taken.emplace(above);
  }
  for (auto& [name, guid] : files) {
    if (!taken.insert(Fold(name)).second) name = ShortenNames(name + "." + guid.ToString());
  }
}

Result<std::unique_ptr<OutputFolder>> OutputFolder::Open(const std::string& folder) {
  DB_TRY(RefuseFolderInUse(folder));
  DB_ASSIGN(auto update, FolderUpdate::Begin(folder));
  std::unique_ptr<OutputFolder> output(new OutputFolder(folder, std::move(update)));
  const std::string marker = JoinPath(folder, kOutputMarker);
  DB_ASSIGN(const Bytes records, IsFile(marker) ? ReadFile(marker) : Bytes());
  DB_TRY(RefuseNewerText(marker, records, kHeadingStart, kMarkerVersion));
  const size_t digits = records.starts_with(kHeadingStart) ? kDigits : 0;
  for (const std::string_view record : Split(records, kSeparator)) {
    const std::optional<Digest> digest = Digest::Parse(record.substr(0, digits));
    if (digest || digits == 0)
      output->earlier_.emplace(record.substr(digits), digest.value_or(Digest{}));
  }
  std::erase_if(output->earlier_, [](const auto& file) { return !StaysInside(file.first); });
  return output;
}

bool OutputFolder::IsOurs(const std::string& name, const Digest& on_disk) const {
  const auto found = earlier_.find(name);
  return found != earlier_.end() && (found->second == on_disk || found->second.is_zero());
}

Result<bool> OutputFolder::Put(const std::string& name, const Digest& digest,
                               const ByteSource& source, bool executable) {
  if (!StaysInside(name))
    return Error(codes::kBadPath, fmt::format("'{}' would lie outside {}", name, folder_),
                 "rename it");
  const std::string path = JoinPath(folder_, name);
  if (IsFile(path)) {
    DB_ASSIGN(const Digest on_disk, DigestOfFile(path));
    if (on_disk == digest && (!executable || !kHost.has_executable_bit || IsExecutable(path))) {
      const std::lock_guard lock(mutex_);
      if (earlier_.contains(name)) written_[name] = digest;
      return false;
    }
    if (!IsOurs(name, on_disk)) return WouldReplace(path);
  } else if (!IsFolder(path) && AliasOf(path) == Alias::kSymbolicLink) {
    return WouldReplace(path);
  }
  std::unique_lock lock(mutex_);
  written_[name] = digest;
  DB_ASSIGN(const std::string staged, update_->Stage(name));
  const bool synced = ++staged_ <= kMostSyncedAlone;
  lock.unlock();
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(staged));
  DB_TRY(source([&](ByteView piece) { return file.Append(piece); }));
  DB_TRY(file.Commit(synced ? Durability::kSynced : Durability::kLazy));
  if (executable) DB_TRY(SetExecutable(staged, true));
  return true;
}

Result<size_t> OutputFolder::Commit(Leftovers leftovers) {
  size_t removed = 0;
  for (const auto& [name, digest] : earlier_) {
    const std::string path = JoinPath(folder_, name);
    if (written_.contains(name) || !IsFile(path)) continue;
    DB_ASSIGN(const Digest on_disk, DigestOfFile(path));
    if (!IsOurs(name, on_disk)) continue;
    if (leftovers == Leftovers::kKeep) {
      written_[name] = on_disk;
    } else {
      update_->Remove(name);
      ++removed;
    }
  }
  Bytes records = fmt::format("{}{}\n", kHeadingStart, kMarkerVersion) + kSeparator;
  for (const auto& [name, digest] : written_) records += digest.Hex() + name + kSeparator;
  if (const Result<Bytes> old = ReadFile(JoinPath(folder_, kOutputMarker));
      !old.ok() || *old != records) {
    DB_ASSIGN(const std::string marker, update_->Stage(std::string(kOutputMarker)));
    DB_TRY(WriteFile(marker, records));
  }
  if (staged_ > kMostSyncedAlone) DB_TRY(update_->SyncStaged());
  DB_TRY(update_->Commit());
  return removed;
}

}  // namespace databuild
