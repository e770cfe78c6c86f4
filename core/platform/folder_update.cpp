#include "core/platform/folder_update.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/folder_sync.h"
#include "core/platform/hard_link.h"

namespace databuild {
namespace {

bool Exchange(const std::string& one, const std::string& other) {
  return renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0;
}

bool LinkTree(const std::string& from, const std::string& to) {
  struct stat status {};
  const auto entries = ListFolder(from);
  if (!entries.ok() || stat(from.c_str(), &status) != 0 ||
      mkdir(to.c_str(), (status.st_mode & 07777) | S_IRWXU) != 0)
    return false;
  for (const FolderEntry& entry : *entries) {
    const auto copy = entry.status.kind == FileKind::kFolder ? LinkTree : MakeHardLink;
    if (!copy(JoinPath(from, entry.name), JoinPath(to, entry.name))) return false;
  }
  return true;
}

// Of a symbolic link itself. 0 when there is nothing at the path.
mode_t KindAt(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

// The first thing at or below `name`, besides folders, that is not among `removed`.
std::optional<std::string> FirstKept(const std::string& root, const std::string& name,
                                     const std::set<std::string>& removed) {
  const std::string path = JoinPath(root, name);
  if (KindAt(path) != S_IFDIR) return removed.contains(name) ? std::nullopt : std::optional(path);
  const auto entries = ListFolder(path);
  if (!entries.ok()) return path;
  for (const FolderEntry& entry : *entries) {
    if (auto kept = FirstKept(root, JoinPath(name, entry.name), removed)) return kept;
  }
  return std::nullopt;
}

void RemoveEmptiedFolders(const std::string& root, std::string_view name) {
  std::string_view above = FolderOf(name);
  while (!above.empty() && RemoveEmptyFolder(JoinPath(root, above))) above = FolderOf(above);
}

// Fails where a rename would: across mounts, even of one file system.
bool CanMoveBetween(const std::string& one, const std::string& other) {
  const std::string absent = "/.databuild-absent";
  return rename((one + absent).c_str(), (other + absent).c_str()) == 0 || errno != EXDEV;
}

}  // namespace

Result<std::unique_ptr<FolderUpdate>> FolderUpdate::Begin(const std::string& folder) {
  std::unique_ptr<FolderUpdate> update(new FolderUpdate);
  const bool absent = !IsFolder(folder);
  DB_TRY(MakeFolders(folder));
  update->folder_ = RealPath(folder).value_or(folder);
  DB_ASSIGN(update->lock_, File::OpenToRead(update->folder_));
  // Some network file systems cannot lock a folder.
  if (const Result<bool> locked = update->lock_->TryLock(); locked.ok() && !*locked) {
    return Error(codes::kFolderInUse, "another command is writing to " + folder,
                 "wait for it to finish");
  }
  update->made_folder_ = absent;
  return update;
}

FolderUpdate::~FolderUpdate() {
  if (!stage_.empty()) static_cast<void>(RemovePath(stage_));
  if (made_folder_) RemoveEmptyFolder(folder_);
}

// The names are fixed, so that what a killed run left is cleared by the next.
Status FolderUpdate::MakeStage() {
  if (!stage_.empty()) return {};
  const std::string above = AbsolutePath("..", folder_);
  const std::string inside = JoinPath(folder_, ".databuild-stage");
  DB_TRY(RemovePath(inside));
  stage_ = JoinPath(above, ".databuild-stage-" + std::string(FileNameOf(folder_)));
  if (!CanMoveBetween(above, folder_) || !RemovePath(stage_).ok() || !MakeFolders(stage_).ok())
    stage_ = inside;
  DB_TRY(MakeFolders(stage_ + "/new"));
  return MakeFolders(stage_ + "/old");
}

Result<std::string> FolderUpdate::Stage(const std::string& name) {
  DB_TRY(MakeStage());
  staged_.push_back(name);
  return stage_ + "/new/" + name;
}

std::vector<std::string> FolderUpdate::Touched() const {
  std::vector<std::string> names = removed_;
  names.insert(names.end(), staged_.begin(), staged_.end());
  return names;
}

Status FolderUpdate::CheckWayIsClear() const {
  const std::set<std::string> removed(removed_.begin(), removed_.end());
  std::set<std::string_view> folders;
  std::optional<std::string> obstacle;
  for (const std::string& name : Touched()) {
    if (!obstacle && KindAt(JoinPath(folder_, name)) == S_IFDIR)
      obstacle = FirstKept(folder_, name, removed);
    for (std::string_view above = FolderOf(name); !above.empty() && folders.insert(above).second;
         above = FolderOf(above)) {
      const mode_t kind = KindAt(JoinPath(folder_, above));
      if (kind != 0 && kind != S_IFDIR && !removed.contains(std::string(above)))
        obstacle = JoinPath(folder_, above);
    }
  }
  if (!obstacle) return {};
  return Error(codes::kFolderInUse, *obstacle + " is in the way, and DataBuild did not write it",
               "move it away, or choose another folder");
}

Status FolderUpdate::Commit(Method method) {
  if (staged_.empty() && removed_.empty()) return {};
  DB_TRY(CheckWayIsClear());
  DB_TRY(MakeStage());
  if (method != Method::kExchange || !CommitByExchange()) DB_TRY(CommitByRenames());
  return SyncFolderAndAbove(folder_);
}

bool FolderUpdate::CommitByExchange() {
  const std::string mirror = stage_ + "/mirror";
  const auto edit_mirror = [&] {
    for (const std::string& name : removed_) {
      if (!RemovePath(JoinPath(mirror, name)).ok()) return false;
      RemoveEmptiedFolders(mirror, name);
    }
    for (const std::string& name : staged_) {
      const std::string path = JoinPath(mirror, name);
      if (!RemovePath(path).ok() || !MakeFolders(std::string(FolderOf(path))).ok() ||
          !MakeHardLink(stage_ + "/new/" + name, path))
        return false;
    }
    return SyncPath(mirror).ok();
  };
  if (IsWithin(stage_, folder_) || !LinkTree(folder_, mirror) || !edit_mirror()) return false;
  // The mirror stands in for the folder, so it needs the lock too.
  Result<File> stand_in = File::OpenToRead(mirror);
  if (!stand_in.ok()) return false;
  static_cast<void>(stand_in->TryLock());
  if (!Exchange(mirror, folder_)) return false;
  // The update is done. The original, now out of sight, gets the same edits and goes back, for the
  // sake of its owner, its permissions and any shell that is in it.
  if (edit_mirror()) Exchange(mirror, folder_);
  return true;
}

Status FolderUpdate::CommitByRenames() {
  std::vector<std::pair<std::string, std::string>> moves;
  for (const std::string& name : Touched()) {
    const std::string path = JoinPath(folder_, name);
    if (KindAt(path) != 0)
      moves.emplace_back(path, stage_ + "/old/" + std::to_string(moves.size()));
  }
  for (const std::string& name : staged_)
    moves.emplace_back(stage_ + "/new/" + name, JoinPath(folder_, name));
  for (size_t done = 0; done < moves.size(); ++done) {
    const Status status = MovePath(moves[done].first, moves[done].second);
    if (status.ok()) continue;
    while (done-- > 0) {
      const auto& [from, to] = moves[done];
      // A folder that was made for a new file may be where an old one belongs.
      if (MovePath(to, from).ok() && !IsWithin(to, stage_))
        RemoveEmptiedFolders(folder_, to.substr(JoinPath(folder_, "_").size() - 1));
    }
    return status;
  }
  for (const std::string& name : removed_) RemoveEmptiedFolders(folder_, name);
  return {};
}

}  // namespace databuild
