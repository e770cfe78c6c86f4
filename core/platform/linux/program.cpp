#include "core/platform/program.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>
#include <mutex>

#include "core/platform/native.h"
#include "core/platform/system.h"

namespace databuild {
namespace {

std::string Variable(const char* name, const char* fallback) {
  const std::string value = EnvironmentVariable(name);
  return value.empty() ? fallback : value;
}

}  // namespace

std::string ProgramFolders() { return Variable("PATH", "/usr/bin:/bin"); }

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

std::string native::FolderForTemporaries() { return Variable("TMPDIR", "/tmp"); }

std::vector<std::string> native::OwnEnvironment() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  return environment;
}

bool native::IsSameVariable(std::string_view name, std::string_view other) { return name == other; }

std::vector<std::string> native::ScratchEnvironment(const std::string& folder) {
  return {"HOME=" + folder, "TMPDIR=" + folder};
}

std::optional<std::string> native::ProgramAt(const std::string& path) {
  return IsFile(path) && access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
}

}  // namespace databuild
