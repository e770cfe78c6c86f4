#include "core/platform/leftovers.h"

#include <fmt/core.h>
#include <atomic>
#include <charconv>
#include <chrono>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/identity.h"
#include "core/platform/native.h"

namespace databuild {

namespace {

constexpr std::string_view kPrefix = ".databuild-";
constexpr std::chrono::hours kLongestWrite(24);

// A process's id means something only on its machine, and in its container.
const std::string& SuffixOfThisMachine() {
  static const std::string kSuffix = [] {
    const std::string machine = fmt::format("{} {}", HostName(), native::ProcessSpace());
    return fmt::format("@{:x}.tmp", std::hash<std::string>()(machine));
  }();
  return kSuffix;
}

bool IsAbandoned(const FolderEntry& file) {
  if (file.name.find('@') != std::string::npos && !file.name.ends_with(SuffixOfThisMachine())) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return now - std::chrono::nanoseconds(file.status.modified) > kLongestWrite;
  }
  int32_t writer = 0;
  std::from_chars(file.name.data() + kPrefix.size(), file.name.data() + file.name.size(), writer);
  return writer > 0 && native::IsProcessGone(writer);
}

}  // namespace

bool HasOwnPrefix(std::string_view name) { return name.starts_with(kPrefix); }

std::string TemporaryPath(const std::string& folder) {
  // Each module has a count of its own, and Windows soon gives a process's id to another.
  static std::atomic<uint64_t> serial = std::stoull(RandomHex(4), nullptr, 16);
  return JoinPath(folder, fmt::format("{}{}-{}{}", kPrefix, native::ProcessId(), ++serial,
                                      SuffixOfThisMachine()));
}

void RemoveHalfWritten(const std::string& folder) {
  const Result<std::vector<FolderEntry>> entries = ListFolder(folder);
  if (!entries.ok()) return;
  for (const FolderEntry& entry : *entries) {
    if (HasOwnPrefix(entry.name) && entry.name.ends_with(".tmp") && IsAbandoned(entry))
      static_cast<void>(RemovePath(folder + "/" + entry.name));
  }
}

}  // namespace databuild
