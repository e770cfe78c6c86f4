#include "core/platform/disk_path.h"

#include <algorithm>
#include <cctype>

#include "core/platform/windows/win32.h"

namespace databuild {

std::string_view RootOf(std::string_view path) {
  if (path.size() > 2 && path[1] == ':' && path[2] == '/') return path.substr(0, 3);
  if (!path.starts_with("//")) return path.substr(0, path.starts_with('/') ? 1 : 0);
  const size_t share = path.find('/', 2);
  const size_t end = share == std::string_view::npos ? share : path.find('/', share + 1);
  return end == std::string_view::npos ? path : path.substr(0, end + 1);
}

std::string WithSlashes(std::string path) {
  // In a path that is already in our form, a backslash is in a name that somebody has sent.
  if (RootOf(path).size() <= 1) std::ranges::replace(path, '\\', '/');
  if (path.starts_with("//?/UNC/")) path.erase(2, 6);
  if (path.starts_with("//?/") || path.starts_with("/?\?/")) path.erase(0, 4);
  if (path.size() > 1 && path[1] == ':') {
    // Each drive has a current folder of its own, which only a shell knows.
    if (path.size() == 2 || path[2] != '/') path.insert(2, "/");
    path[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(path[0])));
  }
  if (IsTopFolder(path) && !path.empty() && !path.ends_with('/')) path += '/';
  return path;
}

std::string PathForLibrary(const std::string& path) {
  // It may add a suffix.
  return path.size() < MAX_PATH - 32 ? path : win32::Narrow(win32::NativePath(path));
}

}  // namespace databuild
