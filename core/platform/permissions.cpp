#include "core/platform/permissions.h"

namespace databuild {

Status RefuseReadOnly(const std::string& path) {
  if (!IsReadOnly(path)) return {};
  return Error(codes::kReadOnly, path + " is read-only", "check it out, or make it writable");
}

}  // namespace databuild
