#include <fmt/core.h>

#include "core/platform/program.h"
#include "core/platform/system.h"
#include "core/platform/user_program.h"
#include "core/text.h"
#include "databuild/cli/commands/asset_commands.h"
#include "databuild/cli/repository_session.h"
#include "databuild/workspace/changes.h"

namespace databuild {
namespace {

constexpr uint64_t kLargestCompared = uint64_t{16} << 20;

Result<std::string> UnifiedDiff(const std::string& name, ByteView before, ByteView after) {
  if (before == after) return "";
  DB_ASSIGN(const TemporaryFolder folder, TemporaryFolder::Create());
  DB_TRY(WriteFile(folder.path() + "/a", before, Durability::kLazy));
  DB_TRY(WriteFile(folder.path() + "/b", after, Durability::kLazy));
  const std::optional<std::string> diff = FindProgram("diff");
  if (!diff)
    return Error(codes::kIo, "there is no `diff` on the PATH",
                 "install diffutils; on Windows, add Git's usr/bin to the PATH");
  DB_ASSIGN(UserProgramExit exit,
            UserProgram::Run({.arguments = {*diff, "-u", "--label", "a/" + Printable(name),
                                            "--label", "b/" + Printable(name), "a", "b"},
                              .folder = folder.path(),
                              .inherits_environment = false}));
  if (exit.status.value_or(2) > 1)
    return Error(codes::kIo, "`diff` failed: " + exit.Complaint(), "install diffutils");
  return std::move(exit.output);
}

Result<std::string> DiffOf(Workspace& copy, const LocalChange& change) {
  const Content before = ContentOf(change.base).value_or(Content{});
  const Content after = change.content.value_or(Content{});
  const std::string name = copy.Shown(change.path);
  DB_ASSIGN(const std::string sidecar, UnifiedDiff(name + ".meta", before.sidecar, after.sidecar));
  if (before.file == after.file) return sidecar;
  if (std::max(before.file.size, after.file.size) > kLargestCompared)
    return fmt::format("{}: {} bytes, and now {}\n{}", Printable(name), before.file.size,
                       after.file.size, sidecar);
  DB_ASSIGN(const Bytes old_bytes, change.base ? copy.Read(before.file) : Bytes());
  DB_ASSIGN(const Bytes new_bytes, change.content ? ReadFile(copy.OnDisk(change.path)) : Bytes());
  DB_ASSIGN(const std::string file, UnifiedDiff(name, old_bytes, new_bytes));
  return file + sidecar;
}

}  // namespace

Result<int> RunDiff(const Options& options) {
  DB_ASSIGN(const auto copy, OpenWorkingCopy(options));
  DB_ASSIGN(const std::vector<std::string> paths, copy->PathsOf(options.arguments));
  DB_ASSIGN(const Project project, LoadProject(copy->binding().root));
  DB_ASSIGN(const std::vector<LocalChange> changes, FindChanges(*copy, project));
  Json list = Json::Array();
  std::string text;
  for (const LocalChange& change : changes) {
    if (!change.is_pending() || !IsChosen(change.path, paths)) continue;
    DB_ASSIGN(const std::string diff, DiffOf(*copy, change));
    list.Push(Json::Object()
                  .Add("path", copy->Shown(change.path))
                  .Add("state", NameOf(change.kind))
                  .Add("diff", diff));
    text += diff;
  }
  return Answer(options, Json::Object().Add("changes", std::move(list)), text);
}

}  // namespace databuild
