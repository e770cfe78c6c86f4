#include "core/platform/folder_events.h"

#include <linux/magic.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "core/bytes.h"
#include "core/platform/handle.h"

namespace databuild {
namespace {

constexpr int64_t kZfsMagic = 0x2fc12fc1;
constexpr int64_t kLocalFileSystems[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                         F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC,
                                         kZfsMagic};

FolderEvent::Kind KindOf(uint32_t mask) {
  using Kind = FolderEvent::Kind;
  if ((mask & IN_Q_OVERFLOW) != 0) return Kind::kOverflow;
  if ((mask & (IN_DELETE_SELF | IN_MOVE_SELF | IN_UNMOUNT | IN_IGNORED)) != 0) return Kind::kGone;
  if ((mask & IN_ISDIR) != 0) return Kind::kFolder;
  return (mask & (IN_CREATE | IN_MODIFY)) != 0 ? Kind::kWriting : Kind::kFile;
}

}  // namespace

struct FolderEvents::State {
  Handle inotify{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
};

FolderEvents::FolderEvents() : state_(std::make_unique<State>()) {}

FolderEvents::~FolderEvents() = default;

std::optional<int> FolderEvents::Watch(const std::string& folder, bool /*and_below*/) const {
  struct statfs system {};
  if (statfs(folder.c_str(), &system) != 0 ||
      std::ranges::count(kLocalFileSystems, system.f_type) == 0)
    return std::nullopt;
  const int watch =
      inotify_add_watch(state_->inotify.get(), folder.c_str(),
                        IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_DELETE_SELF |
                            IN_MODIFY | IN_MOVE | IN_MOVE_SELF | IN_ONLYDIR);
  return watch < 0 ? std::nullopt : std::optional(watch);
}

void FolderEvents::Wait(std::chrono::milliseconds timeout) const {
  pollfd readable{state_->inotify.get(), POLLIN, 0};
  poll(&readable, 1, static_cast<int>(timeout.count()));
}

std::vector<FolderEvent> FolderEvents::Take() const {
  std::vector<FolderEvent> events;
  std::array<char, 65536> buffer;
  for (ssize_t size = 0; (size = read(state_->inotify.get(), buffer.data(), buffer.size())) > 0;) {
    for (size_t at = 0; at < static_cast<size_t>(size);) {
      const auto event = LoadRaw<std::array<uint32_t, 4>>({buffer.data(), buffer.size()}, at);
      const auto [watch, mask, cookie, length] = event;
      at += sizeof event;
      events.push_back({KindOf(mask), static_cast<int>(watch), length > 0 ? &buffer[at] : ""});
      at += length;
    }
  }
  return events;
}

Alias AliasOf(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return Alias::kNone;
  if (S_ISLNK(status.st_mode)) return Alias::kSymbolicLink;
  return S_ISREG(status.st_mode) && status.st_nlink > 1 ? Alias::kHardLink : Alias::kNone;
}

std::optional<std::string> LinkText(const std::string& path) {
  std::array<char, PATH_MAX> text;
  const ssize_t size = readlink(path.c_str(), text.data(), text.size());
  return size < 0 ? std::nullopt : std::optional(std::string(text.data(), size));
}

}  // namespace databuild
