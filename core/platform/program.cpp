#include "core/platform/program.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <utility>

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/running_program.h"
#include "core/platform/system.h"
#include "core/text.h"

namespace databuild {
namespace {

std::string Variable(const char* name, const char* fallback) {
  const std::string value = EnvironmentVariable(name);
  return value.empty() ? fallback : value;
}

}  // namespace

Result<ProgramExit> RunProgram(const std::vector<std::string>& arguments, const std::string& folder,
                               std::chrono::seconds timeout) {
  DB_ASSIGN(const auto program, RunningProgram::Start(arguments, folder, {}));
  return program->Wait(timeout);
}

std::string SearchPath() { return Variable("PATH", "/usr/bin:/bin"); }

std::optional<std::string> FindProgram(const std::string& name) {
  const std::string folders = SearchPath();
  for (const std::string_view folder : Split(folders, ':')) {
    const std::string path = AbsolutePath(JoinPath(folder, name));
    if (IsFile(path) && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

Result<TemporaryFolder> TemporaryFolder::Create(const std::string& parent) {
  std::string path = AbsolutePath(
      JoinPath(parent.empty() ? Variable("TMPDIR", "/tmp") : parent, ".databuild-XXXXXX"));
  if (mkdtemp(path.data()) == nullptr) return IoError("make the folder", path);
  return TemporaryFolder(path);
}

TemporaryFolder::TemporaryFolder(TemporaryFolder&& other) noexcept
    : path_(std::exchange(other.path_, "")) {}

TemporaryFolder::~TemporaryFolder() {
  if (!path_.empty()) static_cast<void>(RemovePath(path_));
}

Result<void*> LoadFunction(const std::string& library, const char* name) {
  // The loader's own lock is one that TSan cannot see.
  static std::mutex loading;
  const std::lock_guard lock(loading);
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function != nullptr) return function;
  const char* cause = dlerror();
  return Error(codes::kBadPlugin,
               fmt::format("cannot load the plug-in: {}", cause != nullptr ? cause : name),
               "build it against this DataBuild's SDK, with DATABUILD_PLUGIN as its entry point");
}

}  // namespace databuild
