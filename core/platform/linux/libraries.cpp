#include "core/platform/libraries.h"

#include <dlfcn.h>
#include <link.h>

#include "core/path.h"
#include "core/platform/folder.h"

namespace databuild {
namespace {

// `name` is null for this program.
void AddNeeded(const char* name, std::set<std::string>& paths) {
  void* handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  link_map* map = nullptr;
  if (handle == nullptr) return;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && paths.insert(map->l_name).second) {
    ElfW(Addr) names = 0;
    for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    }
    for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag != DT_NEEDED) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader keeps addresses as numbers.
      AddNeeded(reinterpret_cast<const char*>(names + entry->d_un.d_val), paths);
    }
  }
  dlclose(handle);
}

}  // namespace

std::set<std::string> OwnLibrariesOf(const std::string& library) {
  std::set<std::string> programs;
  AddNeeded(nullptr, programs);
  std::set<std::string> all = programs;
  AddNeeded(library.c_str(), all);
  std::set<std::string> own;
  for (const std::string& name : all) {
    const std::string path = RealPath(name).value_or(name);
    if (!programs.contains(name) && path != RealPath(library) && !IsWithin(path, "/usr/lib") &&
        !IsWithin(path, "/usr/lib64") && !IsWithin(path, "/lib"))
      own.insert(path);
  }
  return own;
}

}  // namespace databuild
