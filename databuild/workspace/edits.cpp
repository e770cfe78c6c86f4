#include "databuild/workspace/edits.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/workspace/changes.h"
#include "databuild/workspace/disk.h"
#include "databuild/workspace/id_merge.h"
#include "databuild/workspace/pull.h"
#include "repository/merge.h"

namespace databuild {
namespace {

// A step for each file that the repository has or that has a local row.
Result<std::vector<Step>> StepsUnder(Workspace& copy, const Paths& paths) {
  std::set<std::string> files;
  for (const std::string& path : paths) {
    Paths found;
    for (Entry& entry : copy.HeadsUnder(path)) found.push_back(std::move(entry.path));
    for (auto row = copy.local().lower_bound(path);
         row != copy.local().end() && row->first.starts_with(path); ++row) {
      if (IsWithin(row->first, path)) found.push_back(row->first);
    }
    if (found.empty()) return NoSuchFile(copy, path);
    files.insert(found.begin(), found.end());
  }
  std::vector<Step> steps;
  for (const std::string& path : files) {
    DB_ASSIGN(steps.emplace_back(), BeginStep(copy, path));
  }
  return steps;
}

bool IsEdited(const FileState& state) {
  return state.local.mark != Mark::kNone ||
         (state.disk && state.disk != ContentOf(state.local.base));
}

bool IsStale(Workspace& copy, const Step& step) {
  return CommitOf(step.before.local.base) != CommitOf(copy.Head(step.path));
}

Diagnostic WouldOverwrite(const std::string& path) {
  return Error(codes::kLocalChanges, "this would overwrite a local change",
               "commit, shelve or revert it first")
      .In(path);
}

// A move is reverted at both ends or not at all, and gives back the id that it kept.
Status RevertMoves(Workspace& copy, Operation& operation) {
  DB_ASSIGN(Step ids_step, BeginStep(copy, std::string(kIdFile)));
  if (ids_step.before.disk == ContentOf(ids_step.before.local.base)) return {};
  std::map<std::string, size_t> reverted;
  for (size_t i = 0; i < operation.steps.size(); ++i) reverted[operation.steps[i].path] = i;
  bool any_move = false;
  for (const Operation& move : OperationsCalled(copy, "move")) {
    const auto is_reverted_end = [&](const Step& step) {
      return step.before.local.mark != step.after.local.mark && reverted.contains(step.path);
    };
    if (std::ranges::none_of(move.steps, is_reverted_end)) continue;
    any_move = true;
    for (const Step& moved : move.steps) {
      if (moved.path == kIdFile) {
        DB_ASSIGN(ids_step.after.disk,
                  MergeIdFiles(copy, moved.after.disk, ids_step.after.disk, moved.before.disk));
      } else if (reverted.contains(moved.path)) {
        if (moved.after.local.mark == Mark::kAdded)
          operation.steps[reverted[moved.path]].after.disk.reset();
      } else if (moved.before.local.mark != moved.after.local.mark) {
        return Error(codes::kLocalChanges, "this is the other end of a move that is being reverted",
                     "revert both ends, or run `databuild asset undo`")
            .In(moved.path);
      }
    }
  }
  if (any_move && !reverted.contains(std::string(kIdFile)))
    operation.steps.push_back(std::move(ids_step));
  return {};
}

}  // namespace

Diagnostic NoSuchFile(Workspace& copy, const std::string& path) {
  if (IsFile(copy.OnDisk(path))) {
    return Error(codes::kNoSuchAsset,
                 fmt::format("'{}' is not in the repository", copy.Shown(path)),
                 "run `databuild asset add PATH`");
  }
  std::vector<std::string> names;
  for (const Entry& entry : copy.snapshot().InFolder(FolderOf(path))) {
    if (!entry.deleted) names.push_back(copy.Shown(entry.path));
  }
  const std::string nearest = Nearest(copy.Shown(path), names);
  return Error(
      codes::kNoSuchAsset, fmt::format("there is no asset '{}'", copy.Shown(path)),
      nearest.empty() ? "see `databuild asset list`" : fmt::format("did you mean '{}'?", nearest));
}

std::optional<Content> SeenBefore(const Step& step) {
  if (step.before.disk || step.before.local.removes()) return step.before.disk;
  return ContentOf(step.before.local.base);
}

void EditTo(Step& step, const std::optional<Content>& content) {
  LocalAsset& local = step.after.local;
  step.after.disk = content;
  local.mark = local.base ? (content ? Mark::kNone : Mark::kDeleted)
                          : (content ? Mark::kAdded : Mark::kNone);
  // The id file is merged, so nobody needs to hold it.
  local.checked_out = local.base && step.path != kIdFile;
}

Result<Performed> GetFiles(Workspace& copy, const Paths& paths) {
  DB_TRY(Settle(copy));
  DB_ASSIGN(const std::vector<Step> steps, StepsUnder(copy, paths));
  Performed performed{"get"};
  std::vector<DiskWrite> writes;
  for (const Step& step : steps) {
    if (step.before.disk || !SeenBefore(step)) continue;
    writes.push_back({step.path, std::nullopt, SeenBefore(step)});
    performed.paths.push_back(step.path);
  }
  DB_TRY(WriteDisk(copy, std::move(writes)));
  return performed;
}

Result<Performed> CheckOut(Workspace& copy, const Paths& paths) {
  DB_ASSIGN(std::vector<Step> steps, StepsUnder(copy, paths));
  std::erase_if(steps, [](const Step& step) { return !step.before.local.base; });
  for (Step& step : steps) {
    step.after.disk = SeenBefore(step);
    step.after.local.checked_out = true;
  }
  DB_ASSIGN(Performed performed, Perform(copy, {"checkout", std::move(steps)}, true));
  // Someone may have committed one just before it was held.
  DB_ASSIGN(PullReport pulled, PullCommits(copy));
  performed.warnings = std::move(pulled.warnings);
  return performed;
}

Result<Performed> AddFiles(Workspace& copy, const Project& project, const Paths& paths) {
  std::set<std::string> files;
  Paths folders;
  for (const std::string& path : paths) {
    if (!StatusOf(copy.OnDisk(path)))
      return Error(codes::kNoSuchAsset, "there is no such file to add", "check the path").In(path);
    if (IsFolder(copy.OnDisk(path))) {
      folders.push_back(path);
    } else {
      files.insert(path);
    }
  }
  if (!folders.empty()) {
    DB_ASSIGN(const std::vector<LocalChange> changes, FindChanges(copy, project));
    for (const LocalChange& change : changes) {
      if (change.kind == ChangeKind::kUntracked && IsChosen(change.path, folders))
        files.insert(change.path);
    }
  }
  Operation operation{"add"};
  for (const std::string& path : files) {
    DB_ASSIGN(Step step, BeginStep(copy, path));
    step.after.local.mark = step.before.local.base ? Mark::kNone : Mark::kAdded;
    operation.steps.push_back(std::move(step));
  }
  return Perform(copy, std::move(operation));
}

Result<Performed> DeleteFiles(Workspace& copy, const Paths& paths, bool archive) {
  DB_ASSIGN(std::vector<Step> steps, StepsUnder(copy, paths));
  for (Step& step : steps) {
    if (step.path == kProjectFile)
      return Error(codes::kBadPath, "a project needs this file", "keep it").In(step.path);
    EditTo(step, std::nullopt);
    if (archive && step.after.local.base) step.after.local.mark = Mark::kArchived;
  }
  return Perform(copy, {archive ? "archive" : "delete", std::move(steps)});
}

Result<Performed> RevertFiles(Workspace& copy, const Paths& paths) {
  Operation operation{"revert"};
  DB_ASSIGN(operation.steps, StepsUnder(copy, paths));
  for (Step& step : operation.steps) {
    const std::optional<Entry> head = copy.Head(step.path);
    step.after.local = {head};
    const bool belongs_on_disk =
        step.before.disk || step.before.local.removes() || (head && head->project_file);
    if (head || step.before.local.base)
      step.after.disk = belongs_on_disk ? ContentOf(head) : std::nullopt;
  }
  DB_TRY(RevertMoves(copy, operation));
  return Perform(copy, std::move(operation));
}

Result<Performed> RestoreFile(Workspace& copy, const std::string& path, int64_t commit) {
  DB_ASSIGN(repository::Repository* const server, copy.downloads().Server());
  DB_ASSIGN(const repository::HistoryReply history, server->History({copy.binding().branch, path}));
  if (history.versions.empty()) return NoSuchFile(copy, path);
  const auto found =
      std::ranges::find_if(history.versions, [&](const repository::Version& version) {
        return commit == 0 ? !version.entry.deleted || version.entry.archived
                           : version.entry.commit <= commit;
      });
  if (found == history.versions.end() || (found->entry.deleted && !found->entry.archived) ||
      commit > copy.Pulled().commit) {
    return Error(codes::kNoSuchAsset, fmt::format("it has no version as of commit {}", commit),
                 "see `databuild asset history PATH`")
        .In(path);
  }
  DB_ASSIGN(Step step, BeginStep(copy, path));
  if (step.before.disk && IsEdited(step.before)) return WouldOverwrite(path);
  step.after.local.base = copy.Head(path);
  EditTo(step, found->entry.content);
  return Perform(copy, {"restore", {std::move(step)}});
}

Result<Performed> ResolveFiles(Workspace& copy, const Paths& paths, Resolving how) {
  DB_ASSIGN(std::vector<Step> steps, StepsUnder(copy, paths));
  std::erase_if(steps, [&](const Step& step) { return !IsStale(copy, step); });
  const repository::MergeFiles files{
      [&](const repository::FileId& file) { return copy.Read(file); },
      [&](ByteView bytes) -> Status {
        DB_TRY(KeepBytes(copy, bytes));
        return {};
      }};
  for (Step& step : steps) {
    const std::optional<Entry> head = copy.Head(step.path);
    Result<std::optional<Content>> merged =
        how == Resolving::kOurs ? SeenBefore(step) : ContentOf(head);
    if (how == Resolving::kMerge) {
      DB_TRY(KeepFile(copy, step.path, step.before));
      merged = MergeContent(step.path, ContentOf(step.before.local.base), SeenBefore(step),
                            ContentOf(head), files);
    }
    if (!merged.ok()) {
      Diagnostic error = merged.error().In(step.path);
      if (error.code == codes::kConflict)
        error.fix = "merge it by hand and add `--keep ours`, or add `--keep theirs`";
      return error;
    }
    step.after.local.base = head;
    EditTo(step, *merged);
    step.after.local.checked_out = step.before.local.checked_out && head;
  }
  return Perform(copy, {"resolve", std::move(steps)});
}

Result<Performed> Unshelve(Workspace& copy, const repository::Shelf& shelf) {
  DB_ASSIGN(repository::Repository* const server, copy.downloads().Server());
  Operation operation{"unshelve"};
  for (const repository::Change& change : shelf.changes) {
    const Entry& entry = change.entry;
    DB_ASSIGN(Step step, BeginStep(copy, entry.path));
    std::optional<Entry> base = change.base == 0 ? std::nullopt : copy.Head(entry.path);
    if (change.base != 0 && (CommitOf(base) != change.base)) {
      DB_ASSIGN(const auto history, server->History({shelf.branch, entry.path, change.base, 1}));
      const Entry old = history.versions.empty() ? Entry{.path = entry.path, .commit = change.base}
                                                 : history.versions[0].entry;
      if (ContentOf(base) != old.content) base = old;
    }
    std::optional<Content> content = entry.deleted ? std::nullopt : std::optional(entry.content);
    if (entry.path == kIdFile) {
      DB_ASSIGN(content, MergeIdFiles(copy, ContentOf(base), step.before.disk, content));
    } else if (IsEdited(step.before) && SeenBefore(step) != content) {
      return WouldOverwrite(entry.path);
    } else {
      step.after.local.base = base;
    }
    EditTo(step, content);
    if (entry.archived && base) step.after.local.mark = Mark::kArchived;
    // Whoever shelved it may still hold it.
    step.after.local.checked_out = step.before.local.checked_out;
    operation.steps.push_back(std::move(step));
  }
  DB_ASSIGN(Performed performed, Perform(copy, std::move(operation)));
  DB_ASSIGN(performed.warnings, Settle(copy));
  return performed;
}

Result<Bytes> ReadView(Workspace& copy, const std::string& path) {
  DB_TRY(CheckInside(copy, path));
  if (IsFile(copy.OnDisk(path))) return ReadFile(copy.OnDisk(path));
  const std::optional<Entry> head = copy.Head(path);
  if (!head || copy.Local(path).removes()) return NoSuchFile(copy, path);
  return copy.Read(head->content.file);
}

Result<Performed> WriteView(Workspace& copy, const std::string& path, ByteView bytes) {
  if (IsFolder(copy.OnDisk(path)))
    return Error(codes::kBadPath, "this is a folder", "name a file").In(path);
  DB_ASSIGN(Step step, BeginStep(copy, path));
  Content content = SeenBefore(step).value_or(Content{});
  DB_ASSIGN(content.file, KeepBytes(copy, bytes));
  EditTo(step, content);
  return Perform(copy, {"edit", {std::move(step)}});
}

Result<Bytes> ReadSidecarView(Workspace& copy, const std::string& path) {
  DB_ASSIGN(const Step step, BeginStep(copy, path));
  const std::optional<Content> content = SeenBefore(step);
  if (!content) return NoSuchFile(copy, path);
  return content->sidecar;
}

Result<Performed> WriteSidecarView(Workspace& copy, const std::string& path, ByteView bytes) {
  DB_ASSIGN(Step step, BeginStep(copy, path));
  std::optional<Content> content = SeenBefore(step);
  if (!content) return NoSuchFile(copy, path);
  content->sidecar = bytes;
  EditTo(step, content);
  return Perform(copy, {"edit", {std::move(step)}});
}

}  // namespace databuild
