#include "core/platform/leftovers.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>

#include "core/path.h"
#include "core/platform/folder.h"

namespace databuild {

constexpr std::string_view kPrefix = ".databuild-";

bool HasOwnPrefix(std::string_view name) { return name.starts_with(kPrefix); }

std::string TemporaryPath(const std::string& folder) {
  static std::atomic<uint64_t> serial;
  return JoinPath(folder, fmt::format("{}{}-{}.tmp", kPrefix, getpid(), ++serial));
}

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
