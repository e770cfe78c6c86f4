#include "databuild/workspace/git_branch.h"

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/source/source_provider.h"

namespace databuild {
namespace {

std::optional<std::string> ReadAfter(const std::string& path, std::string_view prefix) {
  const Result<Bytes> text = ReadFile(path);
  if (!text.ok() || !text->starts_with(prefix)) return std::nullopt;
  return std::string(Trim(ByteView(*text).substr(prefix.size())));
}

}  // namespace

std::string CurrentBranch(std::string folder) {
  while (!StatusOf(JoinPath(folder, ".git"))) {
    if (folder == "/") return "";
    folder = std::string(FolderOf(folder));
  }
  // In a worktree or a submodule, .git is a file that names the real folder.
  const std::string git = ReadAfter(JoinPath(folder, ".git"), "gitdir:").value_or(".git");
  return ReadAfter(AbsolutePath(git, folder) + "/HEAD", "ref: refs/heads/").value_or(kNoBranch);
}

}  // namespace databuild
