// The `asset` commands that are a method of the local API, and the table of all of them.
#include "databuild/cli/commands/asset_commands.h"

#include <fmt/core.h>

#include <iostream>

#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/commands/commands.h"
#include "databuild/cli/output.h"
#include "databuild/cli/repository_session.h"
#include "databuild/cli/session.h"
#include "databuild/workspace/workflow/local_api.h"

namespace databuild {
namespace {

Result<Json> Call(const Options& options, const std::string& method, Json params = Json::Object()) {
  DB_ASSIGN(Binding binding, FindBinding(options));
  CatchInterrupts();
  params.Add("paths", Json::Array(options.arguments));
  if (!options.arguments.empty()) params.Add("path", options.arguments[0]);
  return LocalApi(std::move(binding), EngineOf(options)).Call(method, params);
}

Result<int> Edit(const Options& options, const std::string& method, std::string_view done,
                 Json params = Json::Object()) {
  DB_ASSIGN(const Json result, Call(options, method, std::move(params)));
  for (const Json& warning : result["diagnostics"].items)
    PrintDiagnostics({Warning(warning["code"].text, warning["message"].text, warning["fix"].text)
                          .In(warning["path"].text)});
  const std::string what =
      method == "undo" || method == "redo" ? " the " + result["operation"].text + " of" : "";
  std::string text;
  for (const Json& path : result["paths"].items)
    text += fmt::format("{}{} {}\n", done, what, Printable(path.text));
  return Answer(options, result, text.empty() ? "Nothing to do\n" : text);
}

Result<int> Restore(const Options& options) {
  DB_ASSIGN(const int64_t commit, options.Number("--commit", 0));
  return Edit(options, "restore", "Restored", Json::Object().Add("commit", commit));
}

Result<int> ShowStatus(const Options& options) {
  DB_ASSIGN(const Json result, Call(options, "status"));
  std::string text =
      fmt::format("On '{}', at commit {}\n", result["branch"].text, result["commit"].text);
  for (const Json& change : result["changes"].items) {
    text += fmt::format("{:<10} {}{}{}\n", change["state"].text, Printable(change["path"].text),
                        change["checked_out"].boolean ? " (checked out)" : "",
                        change["stale"].boolean ? " (stale)" : "");
  }
  return Answer(options, result, text);
}

Result<int> ListAssets(const Options& options) {
  DB_ASSIGN(const Json result, Call(options, options.Has("--name") ? "find" : "list",
                                    Json::Object()
                                        .Add("name", options.Value("--name"))
                                        .Add("archived", options.Has("--archived"))));
  std::string text;
  for (const Json& asset : result["assets"].items)
    text += fmt::format("{:<18} {:>6} {}\n", asset["guid"].text, asset["commit"].text,
                        Printable(asset["path"].text));
  return Answer(options, result, text);
}

Result<int> Uses(const Options& options) {
  DB_ASSIGN(const Json result, Call(options, "uses"));
  std::string text;
  for (const Json& user : result["users"].items)
    text += fmt::format("{} ({})\n", Printable(user["path"].text), user["how"].text);
  return Answer(options, result, text);
}

Result<int> ServeApi(const Options& options) {
  DB_ASSIGN(Binding binding, FindBinding(options));
  const LocalApi api(std::move(binding), EngineOf(options));
  for (std::string line; !Interrupted() && std::getline(std::cin, line);) {
    const std::string reply = Trim(line).empty() ? "" : api.Answer(line);
    if (!reply.empty()) DB_TRY(WriteOutput(reply + "\n"));
  }
  return kSucceeded;
}

}  // namespace

std::vector<Subcommand> AssetSubcommands() {
  const std::string sword = "items/sword.item.json";
  return {
      {"asset", "", "Work on a repository's assets"},
      {"asset list",
       "[FOLDER]",
       "List assets, whether or not they are on the disk",
       ListAssets,
       "items",
       {{"--name", "START", "Those whose file name starts so, in any folder"},
        {"--archived", "", "Those that are archived"}}},
      {"asset uses", "PATH", "List what uses an asset", Uses, "icons/sword.png"},
      {"asset get", "PATH...", "Download files, to look at",
       [](const Options& options) { return Edit(options, "get", "Got"); }, "items"},
      {"asset checkout", "PATH...", "Download files, and hold them against everyone else",
       [](const Options& options) { return Edit(options, "checkout", "Checked out"); }, sword},
      {"asset checkouts", "", "List who holds what", RunCheckouts},
      {"asset unlock", "PATH...", "End another's checkout, as an administrator", RunUnlock, sword},
      {"asset add", "PATH...", "Add new files to the next commit",
       [](const Options& options) { return Edit(options, "add", "Added"); }, "items"},
      {"asset delete",
       "PATH...",
       "Delete files with the next commit",
       [](const Options& options) {
         return Edit(options, "delete", "Deleted",
                     Json::Object().Add("archive", options.Has("--archive")));
       },
       sword,
       {{"--archive", "", "Keep their last version from being pruned"}}},
      {"asset move", "OLD NEW", "The same as `databuild mv`", RunMove, "items weapons"},
      {"asset revert", "PATH...", "Drop local changes and checkouts",
       [](const Options& options) { return Edit(options, "revert", "Reverted"); }, sword},
      {"asset restore",
       "PATH",
       "Bring back an earlier or deleted version, as a local change",
       Restore,
       sword + " --commit 12",
       {{"--commit", "N", "Default: the last version"}}},
      {"asset resolve",
       "PATH...",
       "Merge a stale edit with the newest version",
       [](const Options& options) {
         return Edit(options, "resolve", "Resolved",
                     Json::Object().Add("keep", options.Value("--keep")));
       },
       sword,
       {{"--keep", "ours|theirs", "Take one side instead"}}},
      {"asset undo", "", "Undo the last local operation",
       [](const Options& options) { return Edit(options, "undo", "Undid"); }},
      {"asset redo", "", "Do again what was undone",
       [](const Options& options) { return Edit(options, "redo", "Redid"); }},
      {"asset status", "[PATH...]", "List local changes", ShowStatus},
      {"asset diff", "[PATH...]", "Show local changes", RunDiff},
      {"asset commit",
       "[PATH...]",
       "Build what the changes affect, and commit them if it is clean",
       RunCommit,
       "-m 'Sharpen the sword'",
       {{"-m,--message", "TEXT", "What changed, and why", true}}},
      {"asset history",
       "[PATH]",
       "List a file's versions, or the branch's commits",
       RunHistory,
       sword,
       {{"--limit", "N", "Default: 100"}, {"--branch", "NAME", "Default: the workspace's"}}},
      {"asset shelve",
       "NAME [PATH...]",
       "Share local changes without committing them",
       RunShelve,
       "new-sword",
       {{"-m,--message", "TEXT", "What they are"}, {"--drop", "", "Remove the shelf instead"}}},
      {"asset unshelve", "NAME", "Make a shelf's changes local ones", RunUnshelve, "new-sword"},
      {"asset shelves", "", "List the shelves", RunShelves},
      {"asset api", "", "Answer an editor's JSON-RPC on standard input and output", ServeApi}};
}

}  // namespace databuild
