#include "core/platform/module.h"

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/host.h"
#include "core/platform/program.h"
#include "core/platform/system.h"

namespace databuild {

Result<void*> LoadModuleFunction(std::string_view module, const char* name) {
  const std::string file = "libdatabuild_" + std::string(module).append(kHost.library_suffix);
  // Beside the program in a build folder, and among the libraries once installed.
  std::string path = JoinPath(OwnFolder(), file);
  if (!IsFile(path)) path = AbsolutePath(JoinPath(DATABUILD_MODULE_FOLDER, file), OwnFolder());
  Result<void*> function = LoadFunction(path, name);
  if (function.ok()) return function;
  return Error(codes::kMissingModule, function.error().cause, "install DataBuild whole");
}

}  // namespace databuild
