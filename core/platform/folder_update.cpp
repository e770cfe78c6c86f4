#include "core/platform/folder_update.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/folder_sync.h"

namespace databuild {
namespace {

bool Exchange(const std::string& one, const std::string& other) {
  return renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0;
}

// Of a symbolic link itself, not of its target.
bool Link(const std::string& from, const std::string& to) {
  return linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), 0) == 0;
}

bool LinkTree(const std::string& from, const std::string& to) {
  struct stat status {};
  const auto entries = ListFolder(from);
  if (!entries.ok() || stat(from.c_str(), &status) != 0 ||
      mkdir(to.c_str(), (status.st_mode & 07777) | S_IRWXU) != 0)
    return false;
  for (const FolderEntry& entry : *entries) {
    const auto copy = entry.status.kind == FileKind::kFolder ? LinkTree : Link;
    if (!copy(JoinPath(from, entry.name), JoinPath(to, entry.name))) return false;
  }
  return true;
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
    return Error("folder-in-use", "another command is writing to " + folder,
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

Status FolderUpdate::Commit(Method method) {
  if (staged_.empty() && removed_.empty()) return {};
  for (const std::string& name : Touched()) {
    if (!IsFolder(JoinPath(folder_, name))) continue;
    errno = EISDIR;
    return IoError("replace", JoinPath(folder_, name));
  }
  DB_TRY(MakeStage());
  if (method != Method::kExchange || !CommitByExchange()) DB_TRY(CommitByRenames());
  return SyncFolderAndAbove(folder_);
}

bool FolderUpdate::CommitByExchange() {
  const std::string mirror = stage_ + "/mirror";
  const auto edit_mirror = [&] {
    for (const std::string& name : Touched()) {
      if (unlink(JoinPath(mirror, name).c_str()) != 0 && errno != ENOENT) return false;
    }
    for (const std::string& name : staged_) {
      if (!Link(stage_ + "/new/" + name, JoinPath(mirror, name))) return false;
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
    if (StatusOf(path)) moves.emplace_back(path, stage_ + "/old/" + name);
  }
  for (const std::string& name : staged_)
    moves.emplace_back(stage_ + "/new/" + name, JoinPath(folder_, name));
  for (size_t done = 0; done < moves.size(); ++done) {
    const Status status = MovePath(moves[done].first, moves[done].second);
    if (status.ok()) continue;
    while (done-- > 0) static_cast<void>(MovePath(moves[done].second, moves[done].first));
    return status;
  }
  return {};
}

}  // namespace databuild
