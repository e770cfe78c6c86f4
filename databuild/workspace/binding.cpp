#include "databuild/workspace/binding.h"

#include <fmt/core.h>

#include "core/newer_format.h"
#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/wire.h"
#include "databuild/project/project.h"

namespace databuild {
namespace {

constexpr std::string_view kMagic = "databuild-workspace 1\n";

std::string PathIn(const std::string& root) {
  return JoinPath(root, kWorkspaceFolder) + "/binding";
}

}  // namespace

bool Binding::ExistsIn(const std::string& root) { return IsFile(PathIn(root)); }

Result<Binding> Binding::Find(const std::string& folder) {
  std::string root = RealPath(folder).value_or("/");
  for (; !ExistsIn(root); root = std::string(FolderOf(root))) {
    if (!IsTopFolder(root) && !IsFile(JoinPath(root, kProjectFile))) continue;
    return Error(codes::kNoWorkspace, fmt::format("{} is not in a workspace", AbsolutePath(folder)),
                 "run `databuild repo clone URL DIR`, or `databuild repo import URL`");
  }
  DB_ASSIGN(const Bytes bytes, ReadFile(PathIn(root)));
  DB_TRY(RefuseNewerText(PathIn(root), bytes, "databuild-workspace ", 1));
  std::optional<Binding> binding =
      bytes.starts_with(kMagic) ? Decode<Binding>(bytes.substr(kMagic.size())) : std::nullopt;
  if (!binding || binding->access.servers.empty()) {
    return Error(codes::kNoWorkspace, PathIn(root) + " is damaged",
                 "run `databuild repo init URL` there, which keeps your files");
  }
  binding->root = root;
  return *std::move(binding);
}

Status Binding::Save() const {
  DB_TRY(WriteFileIfChanged(Folder() + "/.gitignore", "*\n"));
  DB_TRY(WriteFile(PathIn(root), Bytes(kMagic) + Encode(*this)));
  return SyncPath(Folder());
}

}  // namespace databuild
