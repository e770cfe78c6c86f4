#include "core/platform/program.h"

#include <fmt/core.h>

#include <utility>

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/host.h"
#include "core/platform/identity.h"
#include "core/platform/native.h"
#include "core/platform/running_program.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {

Result<ProgramExit> RunProgram(const std::vector<std::string>& arguments, const std::string& folder,
                               std::chrono::seconds timeout) {
  DB_ASSIGN(const auto program, RunningProgram::Start(arguments, folder, {}));
  return program->Wait(timeout);
}

std::vector<std::string> FixedEnvironment(const std::string& folder) {
  std::vector<std::string> environment = native::ScratchEnvironment(folder);
  environment.insert(environment.end(), {"PATH=" + ProgramFolders(), "LC_ALL=C.UTF-8", "TZ=UTC",
                                         "SOURCE_DATE_EPOCH=0"});
  // So that `databuild compare` fills a wrapped tool's memory too.
  for (const std::string name : {"MALLOC_PERTURB_", "GLIBC_TUNABLES"}) {
    if (const std::string value = EnvironmentVariable(name.c_str()); !value.empty())
      environment.push_back(fmt::format("{}={}", name, value));
  }
  return environment;
}

bool IsBareName(const std::string& program) {
  return WithSlashes(program).find('/') == std::string::npos;
}

std::optional<std::string> FindProgram(const std::string& name) {
  const std::string folders = ProgramFolders();
  for (const std::string_view folder : Split(folders, kHost.list_separator)) {
    // An empty entry stands for the current folder, but PATH on Windows often ends in one.
    if (folder.empty()) continue;
    if (auto program = native::ProgramAt(AbsolutePath(JoinPath(folder, name)))) return program;
  }
  return std::nullopt;
}

Result<TemporaryFolder> TemporaryFolder::Create(const std::string& parent) {
  std::string path = AbsolutePath(JoinPath(parent.empty() ? native::FolderForTemporaries() : parent,
                                           ".databuild-" + RandomHex(6)));
  if (!native::MakePrivateFolder(path)) return IoError("make the folder", path);
  return TemporaryFolder(path);
}

TemporaryFolder::TemporaryFolder(TemporaryFolder&& other) noexcept
    : path_(std::exchange(other.path_, "")) {}

TemporaryFolder::~TemporaryFolder() {
  if (!path_.empty()) static_cast<void>(RemovePath(path_));
}

}  // namespace databuild
