#include "databuild/move/move_journal.h"

#include <set>

#include "core/newer_format.h"
#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/leftovers.h"
#include "core/wire.h"
#include "databuild/project/read_only.h"
#include "formats/lfs_pointer.h"

namespace databuild {
namespace {

constexpr std::string_view kMagic = "databuild-move 1\n";

// Paths are from the project's folder. Each step can be made twice.
struct Journal {
  struct Write {
    std::string path;
    /// None when the file is absent.
    std::optional<Bytes> before;
    std::optional<Bytes> after;
    DATABUILD_FIELDS(path, before, after)
  };
  struct Rename {
    std::string from;
    std::string to;
    DATABUILD_FIELDS(from, to)
  };

  std::vector<Write> writes;
  std::vector<Rename> renames;
  DATABUILD_FIELDS(writes, renames)
};

std::optional<Bytes> Held(const std::string& path) {
  Result<Bytes> bytes = ReadFile(path);
  return bytes.ok() ? std::optional(*std::move(bytes)) : std::nullopt;
}

// A file that holds something else has been saved since, or has moved already.
Status Replace(const std::string& path, const std::optional<Bytes>& from,
               const std::optional<Bytes>& to, std::set<std::string>& tidied_folders) {
  const std::string real = RealPath(path).value_or(path);
  if (const auto [folder, is_new] = tidied_folders.emplace(FolderOf(real)); is_new)
    RemoveHalfWritten(*folder);
  if (Held(real) != from) return {};
  return to ? WriteFile(real, *to) : RemovePath(real);
}

Status RenameOnce(const std::string& from, const std::string& to) {
  return StatusOf(from) && !StatusOf(to) ? MovePath(from, to) : Status();
}

// A Git LFS pointer gives way to the real file, rewritten.
Bytes HeldFor(const std::string& path, const Bytes& read) {
  const Bytes held = Held(path).value_or("");
  const std::optional<LfsPointer> pointer = LfsPointer::Parse(held);
  return pointer && pointer->digest == Sha256(read) ? held : read;
}

void AddFilesAt(const std::string& path, std::vector<std::string>& files) {
  const Result<std::vector<FolderEntry>> entries = ListFolder(path);
  if (!entries.ok()) return files.push_back(path);
  for (const FolderEntry& entry : *entries) {
    if (entry.status.kind != FileKind::kLink) AddFilesAt(JoinPath(path, entry.name), files);
  }
}

// Also what is only renamed, which version control would otherwise find missing.
Status MakeStepsWritable(const Project& project, const Journal& journal) {
  std::vector<std::string> files;
  for (const Journal::Write& write : journal.writes) {
    const std::string path = AbsolutePath(write.path, project.root);
    if (Held(path) == write.before) files.push_back(path);
  }
  for (const Journal::Rename& rename : journal.renames)
    AddFilesAt(AbsolutePath(rename.from, project.root), files);
  return MakeWritable(project, std::move(files));
}

Status Play(const Project& project, const Journal& journal, bool backwards) {
  const auto at = [&](const std::string& path) { return AbsolutePath(path, project.root); };
  if (backwards) {
    for (const Journal::Rename& rename : journal.renames)
      DB_TRY(RenameOnce(at(rename.to), at(rename.from)));
  }
  std::set<std::string> tidied;
  for (const Journal::Write& write : journal.writes)
    DB_TRY(backwards ? Replace(at(write.path), write.after, write.before, tidied)
                     : Replace(at(write.path), write.before, write.after, tidied));
  if (!backwards) {
    // A file must not reach its new name without its new bytes.
    DB_TRY(SyncTree(project.assets_folder));
    for (const Journal::Rename& rename : journal.renames)
      DB_TRY(RenameOnce(at(rename.from), at(rename.to)));
  }
  DB_TRY(SyncTree(project.assets_folder));
  DB_TRY(SyncPath(project.root));
  DB_TRY(RemovePath(project.state().MoveJournal()));
  return SyncPath(project.state().folder());
}

}  // namespace

Status MakeMove(const Project& project, const MovePlan& plan, const std::optional<Bytes>& ids) {
  const auto named = [&](const std::string& path) {
    return RelativeName(project.root.substr(1), JoinPath(project.assets_folder, path).substr(1));
  };
  Journal journal;
  for (const auto& [path, rewrite] : plan.rewrites)
    journal.writes.push_back({named(path),
                              HeldFor(JoinPath(project.assets_folder, path), rewrite.before),
                              rewrite.after});
  if (ids)
    journal.writes.push_back({std::string(kIdFile), Held(JoinPath(project.root, kIdFile)), ids});
  for (const auto& [from, to] : plan.renames) journal.renames.push_back({named(from), named(to)});
  DB_TRY(MakeStepsWritable(project, journal));
  DB_TRY(WriteFile(project.state().MoveJournal(), Bytes(kMagic) + Encode(journal)));
  Status made = SyncPath(project.state().folder());
  if (made.ok()) made = Play(project, journal, false);
  // If this fails too, the journal stays, and the next command finishes the move.
  if (!made.ok() && IsFile(project.state().MoveJournal()))
    static_cast<void>(Play(project, journal, true));
  return made;
}

Status FinishInterruptedMove(const Project& project, std::vector<Diagnostic>& warnings) {
  if (!IsFile(project.state().MoveJournal())) return {};
  DB_ASSIGN(const Bytes bytes, ReadFile(project.state().MoveJournal()));
  DB_TRY(RefuseNewerText(project.state().MoveJournal(), bytes, "databuild-move ", 1));
  const std::optional<Journal> journal =
      bytes.starts_with(kMagic) ? Decode<Journal>(bytes.substr(kMagic.size())) : std::nullopt;
  if (!journal) {
    return Error(codes::kDamagedFile,
                 project.state().MoveJournal() + " records an unfinished move, and is damaged",
                 "delete that file, and check the files that were being moved");
  }
  DB_TRY(MakeStepsWritable(project, *journal));
  DB_TRY(Play(project, *journal, false));
  warnings.push_back(
      Warning(codes::kMoveFinished, "an interrupted `databuild mv` has now been finished", "none"));
  return {};
}

}  // namespace databuild
