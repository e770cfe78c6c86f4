#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "databuild/cli/output.h"
#include "databuild/cli/repository_session.h"
#include "databuild/workspace/workflow/json_forms.h"

namespace databuild {
namespace {

using repository::BranchState;

std::vector<Diagnostic> Described(const std::vector<repository::Conflict>& conflicts) {
  std::vector<Diagnostic> diagnostics;
  diagnostics.reserve(conflicts.size());
  for (const repository::Conflict& conflict : conflicts) diagnostics.push_back(Describe(conflict));
  return diagnostics;
}

Result<int> Create(const Options& options) {
  DB_ASSIGN(const auto session, RepositorySession::Open(options));
  const std::string parent = options.Value("--from", session.branch);
  DB_ASSIGN(const auto made,
            session.repository->CreateBranch({options.arguments[0], parent,
                                              !options.Has("--no-follow"), options.Has("--feed")}));
  return Answer(options,
                Json::Object()
                    .Add("branch", made.branch.name)
                    .Add("parent", parent)
                    .Add("commit", made.branch.head),
                fmt::format("Made '{}' from '{}'\n", made.branch.name, parent));
}

Result<int> ListBranches(const Options& options) {
  DB_ASSIGN(const auto session, RepositorySession::Open(options));
  DB_ASSIGN(const auto overview, session.repository->Overview({}));
  const Json json = ToJson(overview);
  std::string text;
  for (const Json& branch : json["branches"].items) {
    text +=
        fmt::format("{} {:<32} {:<8} commit {}", branch["name"].text == session.branch ? '*' : ' ',
                    branch["name"].text, branch["state"].text, branch["commit"].text);
    if (branch["parent"].is_string()) {
      text += fmt::format(", {} {}{}", branch["follows"].boolean ? "follows" : "from",
                          branch["parent"].text, branch["feeds"].boolean ? ", and feeds it" : "");
    }
    text += '\n';
  }
  PrintDiagnostics(Described(overview.conflicts));
  return Answer(options, json, text);
}

template <BranchState kState>
Result<int> SetState(const Options& options) {
  DB_ASSIGN(const auto session, RepositorySession::Open(options));
  DB_TRY(session.repository->SetBranch({options.arguments[0], kState}));
  return Answer(options,
                Json::Object().Add("branch", options.arguments[0]).Add("state", NameOf(kState)),
                fmt::format("'{}' is {}\n", options.arguments[0], NameOf(kState)));
}

Result<int> Integrate(const Options& options) {
  DB_ASSIGN(const auto session, RepositorySession::Open(options));
  const std::string target = options.arguments.size() > 1 ? options.arguments[1] : session.branch;
  DB_ASSIGN(const auto reply, session.repository->Integrate({options.arguments[0], target}));
  const std::vector<Diagnostic> held = Described(reply.conflicts);
  PrintDiagnostics(held);
  DB_TRY(Answer(
      options, Json::Object().Add("commits", reply.commits.size()).Add("diagnostics", ToJson(held)),
      fmt::format("Integrated {} into '{}'{}\n", Counted(reply.commits.size(), "commit"), target,
                  held.empty() ? "" : ", and held " + Counted(held.size(), "file"))));
  return held.empty() ? kSucceeded : kFailed;
}

Result<int> Resolve(const Options& options) {
  DB_ASSIGN(const auto session, RepositorySession::Open(options));
  std::string path = options.arguments[0];
  if (const auto copy = OpenWorkingCopy(options); copy.ok()) {
    DB_ASSIGN(path, (*copy)->PathOf(path));
  }
  DB_TRY(session.repository->Resolve({session.branch, path, options.Value("--keep") == "theirs"}));
  return Answer(options, Json::Object().Add("resolved", path),
                fmt::format("Resolved {} on '{}'\n", Printable(path), session.branch));
}

}  // namespace

std::vector<Subcommand> BranchSubcommands() {
  return {
      {"branch", "", "Manage the repository's branches"},
      {"branch create",
       "NAME",
       "Make a branch, which takes its parent's commits by itself",
       Create,
       "winter-event --from main",
       {{"--from", "NAME", "Default: the workspace's branch, or main"},
        {"--no-follow", "", "Take the parent's commits only on `branch integrate`"},
        {"--feed", "", "Give its own commits to the parent by itself, as a release branch does"}}},
      {"branch list", "", "List the branches, and the conflicts that are held", ListBranches},
      {"branch lock", "NAME", "Refuse commits to a branch", SetState<BranchState::kLocked>,
       "release"},
      {"branch unlock", "NAME", "Take commits again", SetState<BranchState::kOpen>, "release"},
      {"branch retire", "NAME", "Close a branch for good", SetState<BranchState::kRetired>,
       "winter-event"},
      {"branch integrate", "FROM [TO]", "Carry commits between a branch and its parent", Integrate,
       "winter-event main"},
      {"branch resolve",
       "PATH",
       "Settle a conflict that is held",
       Resolve,
       "items/sword.item.json --keep theirs",
       {{"--keep", "ours|theirs", "The branch's own version, or the incoming one", true},
        {"--branch", "NAME", "Default: the workspace's"}}}};
}

}  // namespace databuild
