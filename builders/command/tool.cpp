#include "builders/command/tool.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/file.h"
#include "core/platform/host.h"
#include "core/platform/program.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr const char* kSystemFolders[] = {"/usr", "/lib",       "/lib64",  "/bin", "/sbin",
                                          "/etc", "/opt",       "/sys",    "/nix", "/snap",
                                          "/run", "/var/cache", "/var/lib"};
constexpr std::string_view kBytecodeFolder = "__pycache__";

bool IsCompiledProgram(const std::string& path) {
  const Result<File> file = File::OpenToRead(path);
  const Result<Bytes> start = file.ok() ? file->ReadAt(0, 4) : file.error();
  return start.ok() && *start == "\177ELF";
}

// Python reads `__pycache__/rules.cpython-311.pyc` in place of `rules.py`, while that is unchanged.
std::string SourceOf(const std::string& path) {
  const std::string_view folder = FolderOf(path);
  if (FileNameOf(folder) != kBytecodeFolder) return path;
  const std::string_view name = FileNameOf(path);
  return JoinPath(FolderOf(folder), name.substr(0, name.find('.'))) + ".py";
}

bool IsInAny(const std::vector<std::string>& folders, const std::string& path) {
  return std::ranges::any_of(folders,
                             [&](const std::string& folder) { return IsWithin(path, folder); });
}

}  // namespace

Result<std::vector<std::string>> ToolFilesIn(const std::string& folder) {
  DB_ASSIGN(std::vector<std::string> names, ListTree(folder));
  std::erase_if(names, [](const std::string& name) { return SourceOf(name) != name; });
  return names;
}

Tool::Tool(const std::string& project_root)
    : root_(RealPath(project_root).value_or(project_root)),
      installations_(std::begin(kSystemFolders), std::end(kSystemFolders)) {
  AddWorkFolder(root_);
  const std::string path = EnvironmentVariable("PATH");
  for (const std::string_view folder : Split(path, kHost.list_separator)) {
    if (IsAbsolute(WithSlashes(std::string(folder)))) AddInstallation(std::string(folder));
  }
}

void Tool::AddWorkFolder(const std::string& folder) {
  const auto is_below = [&](const char* system) { return IsWithin(system, folder); };
  if (std::ranges::none_of(kSystemFolders, is_below)) work_folders_.push_back(folder);
}

// PREFIX/bin stands for PREFIX, unless that is where people keep their work.
void Tool::AddInstallation(const std::string& folder) {
  const std::string real = RealPath(folder).value_or(folder);
  const std::string_view name = FileNameOf(real);
  const std::string home = EnvironmentVariable("HOME");
  for (const std::string_view candidate :
       {name == "bin" || name == "shims" ? FolderOf(real) : real, std::string_view(real)}) {
    if (IsWithin(root_, candidate) || IsWithin(home, candidate)) continue;
    installations_.emplace_back(candidate);
    return;
  }
}

Status Tool::Locate(std::vector<std::string>& command, KnownDigests& digests) {
  for (size_t i = 0; i < command.size(); ++i) {
    const bool on_path = i == 0 && IsBareName(command[i]);
    const std::string path = on_path
                                 ? FindProgram(command[i]).value_or(AbsolutePath(command[i], root_))
                                 : AbsolutePath(command[i], root_);
    if (i > 0 && !IsFile(path)) continue;
    DB_TRY(AddFile(command[i], path, digests));
    const std::string folder(FolderOf(RealPath(path).value_or(path)));
    if (i == 0 && IsCompiledProgram(path)) {
      AddInstallation(folder);
    } else if (!on_path && !IsWithin(folder, "/usr")) {
      AddWorkFolder(folder);
    }
    command[i] = path;
  }
  return {};
}

Status Tool::Add(const std::string& written, KnownDigests& digests) {
  const std::string path = AbsolutePath(written, root_);
  if (!IsFolder(path)) return AddFile(written, path, digests);
  DB_ASSIGN(const std::vector<std::string> names, ToolFilesIn(path));
  for (const std::string& name : names)
    DB_TRY(AddFile(JoinPath(written, name), JoinPath(path, name), digests));
  return {};
}

Status Tool::AddFile(const std::string& written, const std::string& path, KnownDigests& digests) {
  const std::optional<FileStatus> status = StatusOf(path);
  if (!status || status->kind != FileKind::kFile) {
    return Error(codes::kBadCommand, fmt::format("cannot find the tool's file '{}'", written),
                 "give a path from the project's folder, or a program on PATH");
  }
  if (!statuses_.emplace(path, *status).second) return {};
  DB_ASSIGN(const Digest digest, digests.Of(path));
  versions_["tool " + written] = digest.Hex();
  files_.insert(RealPath(path).value_or(path));
  return {};
}

bool Tool::HasChanged() const {
  return std::ranges::any_of(statuses_,
                             [](const auto& file) { return StatusOf(file.first) != file.second; });
}

bool Tool::MayRead(const std::string& path) const {
  if (files_.contains(path) || files_.contains(SourceOf(path))) return true;
  return !IsInAny(work_folders_, path) && IsInAny(installations_, path);
}

std::string Tool::Shown(const std::string& path) const {
  const std::string source = SourceOf(path);
  return IsWithin(source, root_) ? source.substr(JoinPath(root_, "_").size() - 1) : source;
}

}  // namespace databuild
