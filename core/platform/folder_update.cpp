#include "core/platform/folder_update.h"

#include <algorithm>
#include <set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/folder_sync.h"
#include "core/platform/hard_link.h"
#include "core/platform/native.h"
#include "core/wire.h"

namespace databuild {
namespace {

bool LinkTree(const std::string& from, const std::string& to) {
  if (!native::MakeStandIn(from, to)) return false;
  const auto entries = ListFolder(from);
  if (!entries.ok()) return false;
  for (const FolderEntry& entry : *entries) {
    const auto copy = entry.status.kind == FileKind::kFolder ? LinkTree : MakeHardLink;
    if (!copy(JoinPath(from, entry.name), JoinPath(to, entry.name))) return false;
  }
  return true;
}

// Of a symbolic link itself.
std::optional<FileKind> KindAt(const std::string& path) {
  const std::optional<FileStatus> status = native::OwnStatusOf(path);
  return status ? std::optional(status->kind) : std::nullopt;
}

// The first thing at or below `name`, besides folders, that is not among `removed`.
std::optional<std::string> FirstKept(const std::string& root, const std::string& name,
                                     const std::set<std::string>& removed) {
  const std::string path = JoinPath(root, name);
  if (KindAt(path) != FileKind::kFolder)
    return removed.contains(name) ? std::nullopt : std::optional(path);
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

// The names are fixed, so that the next run finds what a killed one left.
std::string StageInside(const std::string& folder) { return JoinPath(folder, ".databuild-stage"); }
std::string StageBeside(const std::string& folder) {
  return JoinPath(FolderOf(folder), ".databuild-stage-" + std::string(FileNameOf(folder)));
}

struct Journal {
  std::vector<std::string> leaving;
  std::vector<std::string> coming;
  DATABUILD_FIELDS(leaving, coming)
};

using Moves = std::vector<std::pair<std::string, std::string>>;
std::string JournalIn(const std::string& stage) { return stage + "/journal"; }

Moves MovesOf(const Journal& journal, const std::string& folder, const std::string& stage) {
  Moves moves;
  for (const std::string& name : journal.leaving)
    moves.emplace_back(JoinPath(folder, name), stage + "/old/" + std::to_string(moves.size()));
  for (const std::string& name : journal.coming)
    moves.emplace_back(stage + "/new/" + name, JoinPath(folder, name));
  return moves;
}

// Of a run that was killed among its renames, unless the folder has been deleted since.
Status FinishRenames(const std::string& folder, const std::string& stage, bool was_deleted) {
  if (!IsFile(JournalIn(stage))) return {};
  DB_ASSIGN(const Bytes bytes, ReadFile(JournalIn(stage)));
  const Journal journal = Decode<Journal>(bytes).value_or(Journal());
  const auto is_inside = [](const std::string& name) { return ResolveName("", name) == name; };
  if (!was_deleted && std::ranges::all_of(journal.leaving, is_inside) &&
      std::ranges::all_of(journal.coming, is_inside)) {
    for (const auto& [from, to] : MovesOf(journal, folder, stage)) {
      if (KindAt(from) && !KindAt(to)) DB_TRY(MovePath(from, to));
    }
    for (const std::string& name : journal.leaving) RemoveEmptiedFolders(folder, name);
    DB_TRY(SyncFolderAndAbove(folder));
  }
  DB_TRY(RemovePath(JournalIn(stage)));
  return RemovePath(stage);
}

}  // namespace

Result<std::unique_ptr<FolderUpdate>> FolderUpdate::Begin(const std::string& folder) {
  std::unique_ptr<FolderUpdate> update(new FolderUpdate);
  const bool absent = !IsFolder(folder);
  DB_TRY(MakeFolders(folder));
  update->folder_ = RealPath(folder).value_or(folder);
  DB_ASSIGN(update->lock_, native::TryLockFolder(update->folder_));
  if (!update->lock_) {
    return Error(codes::kFolderInUse, "another command is writing to " + folder,
                 "wait for it to finish");
  }
  update->made_folder_ = absent;
  for (const std::string& stage : {StageBeside(update->folder_), StageInside(update->folder_)})
    DB_TRY(FinishRenames(update->folder_, stage, absent));
  return update;
}

FolderUpdate::~FolderUpdate() {
  // The journal first, as it is wrong once any of the stage has gone.
  if (!stage_.empty() && RemovePath(JournalIn(stage_)).ok()) static_cast<void>(RemovePath(stage_));
  if (made_folder_) RemoveEmptyFolder(folder_);
}

Status FolderUpdate::MakeStage() {
  if (!stage_.empty()) return {};
  const std::string above(FolderOf(folder_));
  const std::string inside = StageInside(folder_);
  DB_TRY(RemovePath(inside));
  stage_ = StageBeside(folder_);
  if (!native::CanMoveBetween(above, folder_) || !RemovePath(stage_).ok() ||
      !MakeFolders(stage_).ok())
    stage_ = inside;
  DB_TRY(MakeFolders(stage_ + "/new"));
  return MakeFolders(stage_ + "/old");
}

Status FolderUpdate::SyncStaged() const { return stage_.empty() ? Status() : SyncTree(stage_); }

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
    if (!obstacle && KindAt(JoinPath(folder_, name)) == FileKind::kFolder)
      obstacle = FirstKept(folder_, name, removed);
    for (std::string_view above = FolderOf(name); !above.empty() && folders.insert(above).second;
         above = FolderOf(above)) {
      const std::optional<FileKind> kind = KindAt(JoinPath(folder_, above));
      if (kind && kind != FileKind::kFolder && !removed.contains(std::string(above)))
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
  const Result<std::optional<Handle>> stand_in = native::TryLockFolder(mirror);
  if (!stand_in.ok()) return false;
  if (!native::Exchange(mirror, folder_)) return false;
  // The update is done. The original, now out of sight, gets the same edits and goes back, for the
  // sake of its owner, its permissions and any shell that is in it.
  if (edit_mirror()) native::Exchange(mirror, folder_);
  return true;
}

Status FolderUpdate::CommitByRenames() {
  Journal journal{Touched(), staged_};
  std::erase_if(journal.leaving,
                [&](const std::string& name) { return !KindAt(JoinPath(folder_, name)); });
  DB_TRY(WriteFile(JournalIn(stage_), Encode(journal)));
  DB_TRY(SyncPath(stage_));
  const Moves moves = MovesOf(journal, folder_, stage_);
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
