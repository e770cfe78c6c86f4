#include "databuild/workspace/workflow/commit.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/platform/identity.h"
#include "databuild/driver/build.h"
#include "databuild/project/configurations.h"
#include "databuild/workspace/checkout.h"
#include "databuild/workspace/disk.h"
#include "databuild/workspace/disk_scan.h"
#include "databuild/workspace/pull.h"
#include "databuild/workspace/repository_provider.h"
#include "databuild/workspace/workflow/outgoing.h"
#include "repository/transfer.h"

namespace databuild {
namespace {

// The id file goes with any other change, as it may name what is added.
Result<std::vector<LocalChange>> Choose(const std::vector<LocalChange>& changes, const Paths& paths,
                                        std::string_view verb) {
  std::vector<LocalChange> chosen;
  bool any_named = false;
  for (const LocalChange& change : changes) {
    const bool named = IsChosen(change.path, paths);
    if (!change.is_pending() || (!named && change.path != kIdFile)) continue;
    any_named |= named;
    chosen.push_back(change);
  }
  if (any_named) return chosen;
  const bool untracked = std::ranges::any_of(changes, [&](const LocalChange& change) {
    return change.kind == ChangeKind::kUntracked && IsChosen(change.path, paths);
  });
  return Error(
      codes::kNothingToDo, fmt::format("there is nothing to {}", verb),
      untracked ? "run `databuild asset add PATH` for new files" : "see `databuild asset status`");
}

class Committer {
 public:
  Committer(Engine& engine, const OpenProject& open, Workspace& copy)
      : engine_(engine), open_(open), copy_(copy) {}

  Result<Committed> Run(const Paths& paths, const std::string& message) {
    DB_ASSIGN(changes_, FindChanges(copy_, open_.project()));
    DB_ASSIGN(chosen_, Choose(changes_, paths, "commit"));
    for (const LocalChange& change : chosen_) chosen_paths_.insert(change.path);
    DB_TRY(CheckWhole());
    Committed committed;
    DB_TRY(Validate(committed));
    if (HasErrors(committed.diagnostics)) return committed;
    DB_TRY(TakeIdFile());
    DB_ASSIGN(const std::string prefix, AssetsPrefix(open_.project()));
    const EntryNamer namer(open_, prefix);
    DB_ASSIGN(std::vector<repository::Change> outgoing, SendFiles(copy_, namer, chosen_));
    if (ChangesProject()) AddRenamed(namer, outgoing);
    DB_ASSIGN(repository::Repository* const server, copy_.downloads().Server());
    DB_ASSIGN(const repository::CommitReply reply,
              SendCommit(*server, {.workspace = copy_.binding().id,
                                   .token = RandomHex(16),
                                   .message = message,
                                   .changes = std::move(outgoing)}));
    committed.commit = reply.commit;
    for (const std::string& path : chosen_paths_) committed.paths.push_back(copy_.Shown(path));
    // The commit stands whatever happens now, and the next pull would finish this.
    if (const Status noted = Note(reply); !noted.ok())
      committed.diagnostics.push_back(
          Warning(noted.error().code, noted.error().cause, "run `databuild --sourcepull`"));
    return committed;
  }

 private:
  bool ChangesProject() const {
    return std::ranges::any_of(chosen_, [](const LocalChange& change) {
      return change.project_file && change.path != kIdFile;
    });
  }

  Status CheckWhole() {
    for (const LocalChange& change : changes_) {
      const bool chosen = chosen_paths_.contains(change.path);
      if (chosen && change.stale && change.path != kIdFile) {
        return Error(codes::kStale, "it has been committed by someone else since this change began",
                     "run `databuild asset resolve PATH`, or `databuild asset revert PATH`")
            .In(change.path);
      }
      if (!chosen && change.project_file && change.is_pending()) {
        return Error(
                   codes::kLocalChanges,
                   "a commit cannot be checked without this change, as every build reads the file",
                   "commit it too, or revert it")
            .In(change.path);
      }
    }
    for (const Operation& move : OperationsCalled(copy_, "move")) {
      for (const Step& step : move.steps) {
        const bool left_out = step.after.local.removes() && copy_.Local(step.path).removes() &&
                              !chosen_paths_.contains(step.path);
        if (left_out && chosen_paths_.contains(std::string(kIdFile))) {
          return Error(codes::kLocalChanges,
                       "this has been moved, and its id cannot be in two places",
                       "commit both ends of the move too")
              .In(step.path);
        }
      }
    }
    return {};
  }

  Status Validate(Committed& committed) {
    RepositoryProvider::Pins pins;
    Paths affected;
    for (const LocalChange& change : changes_) {
      const bool chosen = chosen_paths_.contains(change.path);
      pins[change.path] = chosen ? change.content : ContentOf(copy_.Head(change.path));
      if (chosen) affected.push_back(copy_.Shown(change.path));
    }
    auto& provider = *RepositoryOf(engine_);
    provider.Pin(copy_, std::move(pins));
    BuildRequest request{.compile = {"all"},
                         .strict = true,
                         .links = false,
                         .farm = {.pull = !engine_.farm.settings().caches.empty()}};
    DB_ASSIGN(request.configurations, EveryConfiguration(open_.project()));
    if (!ChangesProject()) {
      request.select = [&](Engine& pulled) -> Result<Selection> {
        return Selection::AffectedBy(pulled.graph, affected);
      };
    }
    DB_ASSIGN(BuildReport report, Build(engine_, request));
    committed.compiled = report.compiled;
    committed.diagnostics = std::move(report.diagnostics);
    return {};
  }

  // The build may have recorded a newcomer.
  Status TakeIdFile() {
    LocalChange ids{
        .path = std::string(kIdFile), .kind = ChangeKind::kModified, .project_file = true};
    ids.base = copy_.Local(ids.path).base;
    DB_ASSIGN(ids.content, ReadDisk(copy_, ids.path, true));
    std::erase_if(chosen_, [&](const LocalChange& change) { return change.path == ids.path; });
    if (ids.content == ContentOf(ids.base)) return {};
    chosen_paths_.insert(ids.path);
    chosen_.push_back(std::move(ids));
    return {};
  }

  // A new platform or schema changes what other files are.
  void AddRenamed(const EntryNamer& namer, std::vector<repository::Change>& outgoing) {
    for (const Entry& head : copy_.HeadsUnder("")) {
      Entry entry = head;
      namer.Name(entry);
      if ((entry.name != head.name || entry.guid != head.guid) &&
          !chosen_paths_.contains(head.path))
        outgoing.push_back({std::move(entry), head.commit});
    }
  }

  // Each file is now based on what was sent, so a save made since is a new edit.
  Status Note(const repository::CommitReply& reply) {
    for (const Entry& entry : reply.entries) {
      if (!chosen_paths_.contains(entry.path)) {
        LocalAsset local = copy_.Local(entry.path);
        if (local.base && entry.path != kIdFile && local.base->content == entry.content)
          local.base = entry;
        copy_.PinLocal(entry.path, local);
      }
      copy_.AddCommitted(entry);
    }
    for (const LocalChange& change : chosen_) {
      LocalAsset local;
      if (change.content)
        local.base = Entry{.path = change.path,
                           .commit = -1,
                           .project_file = change.project_file,
                           .content = *change.content};
      const std::optional<Entry> head = copy_.Head(change.path);
      if (change.content && ContentOf(head) == change.content) local.base = head;
      copy_.PinLocal(change.path, local);
    }
    ForgetSteps(copy_, chosen_paths_);
    copy_.Announce({chosen_paths_.begin(), chosen_paths_.end()});
    if (reply.entries.empty()) {
      DB_TRY(PullCommits(copy_));
    } else {
      DB_TRY(Settle(copy_));
    }
    return {};
  }

  Engine& engine_;
  const OpenProject& open_;
  Workspace& copy_;
  std::vector<LocalChange> changes_;
  std::vector<LocalChange> chosen_;
  std::set<std::string> chosen_paths_;
};

}  // namespace

Result<Committed> CommitChanges(Engine& engine, const OpenProject& open, const Paths& words,
                                const std::string& message) {
  DB_ASSIGN(const auto copy, Workspace::Open(RepositoryOf(engine)->binding()));
  DB_ASSIGN(const Paths paths, copy->PathsOf(words));
  Result<Committed> committed = Committer(engine, open, *copy).Run(paths, message);
  RepositoryOf(engine)->Unpin();
  return committed.ok() ? std::move(committed) : copy->Shown(committed.error());
}

Result<Paths> Shelve(Workspace& copy, const OpenProject& open, const Paths& paths,
                     const std::string& name, const std::string& message) {
  DB_TRY(repository::CheckName("shelf", name));
  DB_ASSIGN(const std::vector<LocalChange> changes, FindChanges(copy, open.project()));
  DB_ASSIGN(const std::vector<LocalChange> chosen, Choose(changes, paths, "shelve"));
  DB_ASSIGN(const std::string prefix, AssetsPrefix(open.project()));
  repository::Shelf shelf{.name = name, .branch = copy.binding().branch, .message = message};
  DB_ASSIGN(shelf.changes, SendFiles(copy, EntryNamer(open, prefix), chosen));
  DB_ASSIGN(repository::Repository* const server, copy.downloads().Server());
  DB_TRY(server->Shelve({std::move(shelf)}));
  Paths shelved;
  for (const LocalChange& change : chosen) shelved.push_back(change.path);
  return shelved;
}

}  // namespace databuild
