#include "core/platform/libraries.h"

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/windows/win32.h"

namespace databuild {
namespace {

void AddImported(HMODULE module, std::set<HMODULE>& modules) {
  if (module == nullptr || !modules.insert(module).second) return;
  const auto* base = reinterpret_cast<const char*>(module);
  const auto* headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(
      base + reinterpret_cast<const IMAGE_DOS_HEADER*>(base)->e_lfanew);
  const DWORD table =
      headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  for (const auto* entry = reinterpret_cast<const IMAGE_IMPORT_DESCRIPTOR*>(base + table);
       table != 0 && entry->Name != 0; ++entry)
    AddImported(GetModuleHandleA(base + entry->Name), modules);
}

}  // namespace

std::set<std::string> OwnLibrariesOf(const std::string& library) {
  std::set<HMODULE> programs;
  AddImported(GetModuleHandleW(nullptr), programs);
  const HMODULE loaded = GetModuleHandleW(win32::PlainPath(library).c_str());
  std::set<HMODULE> all = programs;
  AddImported(loaded, all);
  const std::string system =
      RealPath(win32::Narrow(win32::TextFrom(GetSystemWindowsDirectoryW))).value_or("");
  std::set<std::string> own;
  for (const HMODULE module : all) {
    const std::optional<std::string> path = RealPath(win32::PathOfModule(module));
    if (path && module != loaded && !programs.contains(module) && !IsWithin(*path, system))
      own.insert(*path);
  }
  return own;
}

}  // namespace databuild
