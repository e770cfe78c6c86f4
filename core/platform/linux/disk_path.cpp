#include "core/platform/disk_path.h"

namespace databuild {

std::string_view RootOf(std::string_view path) {
  return path.substr(0, path.starts_with('/') ? 1 : 0);
}

std::string WithSlashes(std::string path) { return path; }

std::string PathForLibrary(const std::string& path) { return path; }

}  // namespace databuild
