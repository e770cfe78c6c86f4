#include "core/platform/program.h"

#include <fmt/core.h>

#include "core/platform/native.h"
#include "core/platform/system.h"
#include "core/platform/windows/win32.h"

namespace databuild {

std::string ProgramFolders() { return EnvironmentVariable("PATH"); }

Result<void*> LoadFunction(const std::string& library, const char* name) {
  // What it needs is beside it or beside this program, and never in the current folder.
  const HMODULE module =
      LoadLibraryExW(win32::PlainPath(library).c_str(), nullptr,
                     LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  const FARPROC function = module != nullptr ? GetProcAddress(module, name) : nullptr;
  if (function != nullptr) return reinterpret_cast<void*>(function);
  return Error(
      codes::kBadPlugin,
      fmt::format("cannot load the plug-in: {}: {}", library, win32::Explain(GetLastError())),
      "build it against this DataBuild's SDK, with DATABUILD_PLUGIN as its entry point");
}

std::string native::FolderForTemporaries() {
  return win32::FromNativePath(
      win32::TextFrom([](wchar_t* text, DWORD size) { return GetTempPathW(size, text); }));
}

std::vector<std::string> native::OwnEnvironment() {
  std::vector<std::string> environment;
  wchar_t* const block = GetEnvironmentStringsW();
  for (const wchar_t* entry = block; *entry != L'\0'; entry += wcslen(entry) + 1)
    environment.push_back(win32::Narrow(entry));
  FreeEnvironmentStringsW(block);
  return environment;
}

bool native::IsSameVariable(std::string_view name, std::string_view other) {
  return win32::Folded(name) == win32::Folded(other);
}

std::vector<std::string> native::ScratchEnvironment(const std::string& folder) {
  std::vector<std::string> environment;
  for (const std::string name : {"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"})
    environment.push_back(name + "=" + win32::Narrow(win32::PlainPath(folder)));
  for (const std::string name : {"SystemRoot", "SystemDrive", "windir", "ComSpec", "PATHEXT"})
    environment.push_back(name + "=" + EnvironmentVariable(name.c_str()));
  return environment;
}

std::optional<std::string> native::ProgramAt(const std::string& path) {
  for (const char* suffix : {".exe", ".com", ".bat", ".cmd"}) {
    std::string program =
        win32::Folded(path).ends_with(win32::Folded(suffix)) ? path : path + suffix;
    if (IsFile(program)) return program;
  }
  return std::nullopt;
}

}  // namespace databuild
