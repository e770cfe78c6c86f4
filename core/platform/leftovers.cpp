#include "core/platform/leftovers.h"

#include <cerrno>
#include <charconv>
#include <csignal>

#include "core/platform/folder.h"

namespace databuild {

constexpr std::string_view kPrefix = ".databuild-";

bool HasOwnPrefix(std::string_view name) { return name.starts_with(kPrefix); }

void RemoveHalfWritten(const std::string& folder) {
  const Result<std::vector<FolderEntry>> entries = ListFolder(folder);
  if (!entries.ok()) return;
  for (const auto& [name, status] : *entries) {
    if (!HasOwnPrefix(name) || !name.ends_with(".tmp")) continue;
    pid_t writer = 0;
    std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), writer);
    if (writer > 0 && kill(writer, 0) != 0 && errno == ESRCH)
      static_cast<void>(RemovePath(folder + "/" + name));
  }
}

}  // namespace databuild
