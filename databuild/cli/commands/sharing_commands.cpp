// The `asset` commands that give to the repository, or ask it about others' work.
#include <fmt/chrono.h>

#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/commands/asset_commands.h"
#include "databuild/cli/output.h"
#include "databuild/cli/progress.h"
#include "databuild/cli/repository_session.h"
#include "databuild/cli/session.h"
#include "databuild/workspace/pull.h"
#include "databuild/workspace/workflow/commit.h"
#include "databuild/workspace/workflow/json_forms.h"

namespace databuild {
namespace {

std::string When(int64_t time) { return fmt::format("{:%Y-%m-%d %H:%M}", fmt::gmtime(time)); }

Result<int> Listed(const Options& options, Workspace& copy, std::string_view done,
                   const Paths& paths) {
  Json list = Json::Array();
  std::string text;
  for (const std::string& path : paths) {
    list.Push(copy.Shown(path));
    text += fmt::format("{} {}\n", done, Printable(copy.Shown(path)));
  }
  return Answer(options, Json::Object().Add("paths", std::move(list)), text);
}

}  // namespace

Result<int> RunCommit(const Options& options) {
  const std::string message = options.Value("--message");
  if (Trim(message).empty())
    return Error(codes::kUsage, "the message is empty", "say what changed, after -m");
  {
    DB_ASSIGN(const auto copy, OpenWorkingCopy(options));
    DB_TRY(PullCommits(*copy));
  }
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(Engine* const engine, session.Lock(progress));
  DB_ASSIGN(const Committed done,
            CommitChanges(*engine, *session.open, options.arguments, message));
  DB_TRY(session.Report(done.diagnostics));
  const bool refused = done.commit.id == 0;
  if (refused)
    WriteError("Nothing was committed, as the build of these changes has errors or warnings\n");
  DB_TRY(Answer(options,
                Json::Object()
                    .Add("commit", refused ? Json() : Json(done.commit.id))
                    .Add("paths", Json::Array(done.paths))
                    .Add("compiled", done.compiled)
                    .Add("diagnostics", ToJson(done.diagnostics)),
                refused ? ""
                        : fmt::format("Committed {} as commit {} of '{}'\n",
                                      Counted(done.paths.size(), "file"), done.commit.id,
                                      done.commit.branch)));
  return refused ? kFailed : kSucceeded;
}

Result<int> RunHistory(const Options& options) {
  DB_ASSIGN(const int64_t limit, options.Number("--limit", 100));
  DB_ASSIGN(const auto session, RepositorySession::Open(options));
  repository::HistoryRequest request{.branch = session.branch,
                                     .limit = static_cast<uint64_t>(limit)};
  std::unique_ptr<Workspace> copy;
  if (!options.arguments.empty()) {
    DB_ASSIGN(copy, OpenWorkingCopy(options));
    DB_ASSIGN(request.path, copy->PathOf(options.arguments[0]));
  }
  DB_ASSIGN(const auto history, session.repository->History(request));
  if (copy != nullptr && history.versions.empty()) return NoSuchFile(*copy, request.path);
  Json list = Json::Array();
  std::string text;
  for (const auto& [entry, commit] : history.versions) {
    Json json = Json::Object()
                    .Add("commit", commit.id)
                    .Add("branch", commit.branch)
                    .Add("user", commit.user)
                    .Add("time", commit.time)
                    .Add("message", commit.message)
                    .Add("files", commit.changes);
    std::string what = Counted(commit.changes, "file");
    if (copy != nullptr) {
      const std::string path = copy->Shown(entry.path);
      json.Add("path", path)
          .Add("guid", entry.guid.ToString())
          .Add("digest", entry.content.file.digest.Hex())
          .Add("deleted", entry.deleted)
          .Add("archived", entry.archived);
      what = Printable(path) + (entry.archived ? " archived" : entry.deleted ? " deleted" : "");
    }
    list.Push(std::move(json));
    text += fmt::format("{:>6} {} {} on {}: {} ({})\n", commit.id, When(commit.time),
                        Printable(commit.user), commit.branch, Printable(commit.message), what);
  }
  return Answer(options, Json::Object().Add("history", std::move(list)), text);
}

Result<int> RunShelve(const Options& options) {
  const std::string& name = options.arguments[0];
  if (options.Has("--drop")) {
    DB_ASSIGN(const auto session, RepositorySession::Open(options));
    DB_TRY(session.repository->Shelve({{name}}));
    return Answer(options, Json::Object().Add("dropped", name),
                  fmt::format("Dropped '{}'\n", name));
  }
  DB_ASSIGN(const auto copy, OpenWorkingCopy(options));
  DB_ASSIGN(const auto open, OpenProject::Load(copy->binding().root));
  DB_ASSIGN(const Paths paths,
            copy->PathsOf({options.arguments.begin() + 1, options.arguments.end()}));
  const Result<Paths> shelved = Shelve(*copy, *open, paths, name, options.Value("--message"));
  return shelved.ok() ? Listed(options, *copy, "Shelved", *shelved) : copy->Shown(shelved.error());
}

Result<int> RunUnshelve(const Options& options) {
  DB_TRY(repository::CheckName("shelf", options.arguments[0]));
  DB_ASSIGN(const auto copy, OpenWorkingCopy(options));
  DB_TRY(PullCommits(*copy));
  DB_ASSIGN(repository::Repository* const server, copy->downloads().Server());
  DB_ASSIGN(const auto found, server->Shelves({options.arguments[0]}));
  const Result<Performed> performed = Unshelve(*copy, found.shelves.at(0));
  if (!performed.ok()) return copy->Shown(performed.error());
  PrintDiagnostics(performed->warnings);
  return Listed(options, *copy, "Unshelved", performed->paths);
}

Result<int> RunShelves(const Options& options) {
  DB_ASSIGN(const auto session, RepositorySession::Open(options));
  DB_ASSIGN(const auto found, session.repository->Shelves({}));
  Json list = Json::Array();
  std::string text;
  for (const repository::Shelf& shelf : found.shelves) {
    list.Push(Json::Object()
                  .Add("name", shelf.name)
                  .Add("user", shelf.user)
                  .Add("branch", shelf.branch)
                  .Add("time", shelf.time)
                  .Add("message", shelf.message));
    text += fmt::format("{:<32} {} {} on {}: {}\n", shelf.name, When(shelf.time),
                        Printable(shelf.user), shelf.branch, Printable(shelf.message));
  }
  return Answer(options, Json::Object().Add("shelves", std::move(list)), text);
}

Result<int> RunCheckouts(const Options& options) {
  DB_ASSIGN(const auto session, RepositorySession::Open(options));
  DB_ASSIGN(const auto overview, session.repository->Overview({}));
  std::string text;
  for (const repository::Hold& hold : overview.checkouts) {
    text += Printable(fmt::format("{} on {}: {}, in {}, since {}", hold.path, hold.branch,
                                  hold.user, hold.place, When(hold.time))) +
            "\n";
  }
  return Answer(options, Json::Object().Add("checkouts", ToJson(overview)["checkouts"]), text);
}

Result<int> RunUnlock(const Options& options) {
  DB_ASSIGN(const auto copy, OpenWorkingCopy(options));
  DB_ASSIGN(const Paths paths, copy->PathsOf(options.arguments));
  for (const std::string& path : paths) {
    if (!copy->Head(path)) return NoSuchFile(*copy, path);
  }
  DB_ASSIGN(repository::Repository* const server, copy->downloads().Server());
  DB_TRY(server->Checkout({copy->binding().id, {}, paths, true}));
  return Listed(options, *copy, "Unlocked", paths);
}

}  // namespace databuild
