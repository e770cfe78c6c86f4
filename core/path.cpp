#include "core/path.h"

#include <algorithm>

#include "core/platform/disk_path.h"

namespace databuild {

std::string JoinPath(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path += folder;
  if (!folder.empty() && !name.empty() && !folder.ends_with('/')) path += '/';
  return path += name;
}

std::string_view FolderOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return "";
  return path.substr(0, std::max(slash, RootOf(path).size()));
}

std::string_view FileNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsWithin(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (folder.empty() || folder.ends_with('/') ||
                                      path.size() == folder.size() || path[folder.size()] == '/');
}

std::optional<std::string> ResolveName(std::string_view folder, std::string_view name) {
  const auto is_separator = [](char c) { return c == '/' || c == '\\'; };
  if (name.size() > 2 && name[1] == ':' && is_separator(name[2])) return std::nullopt;
  std::string path(!name.empty() && is_separator(name.front()) ? "" : folder);
  while (!name.empty()) {
    const size_t length = std::ranges::find_if(name, is_separator) - name.begin();
    const std::string_view segment = name.substr(0, length);
    name.remove_prefix(std::min(length + 1, name.size()));
    if (segment == "..") {
      if (path.empty()) return std::nullopt;
      path.resize(FolderOf(path).size());
    } else if (!segment.empty() && segment != ".") {
      if (!path.empty()) path += '/';
      path += segment;
    }
  }
  return path;
}

std::string RelativeName(std::string_view folder, std::string_view path) {
  std::string name;
  for (; !IsWithin(FolderOf(path), folder); folder = FolderOf(folder)) name += "../";
  return name += path.substr(folder.empty() ? 0 : folder.size() + 1);
}

}  // namespace databuild
