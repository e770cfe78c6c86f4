#include "core/platform/folder_events.h"

#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/native.h"
#include "core/platform/network_drive.h"
#include "core/platform/windows/win32.h"

namespace databuild {
namespace {

using Kind = FolderEvent::Kind;
using namespace std::chrono_literals;

constexpr DWORD kChanges = FILE_NOTIFY_CHANGE_FILE_NAME | FILE_NOTIFY_CHANGE_DIR_NAME |
                           FILE_NOTIFY_CHANGE_ATTRIBUTES | FILE_NOTIFY_CHANGE_SIZE |
                           FILE_NOTIFY_CHANGE_LAST_WRITE | FILE_NOTIFY_CHANGE_SECURITY;
constexpr auto kBetweenLooks = 10ms;
// Windows does not say when a file is closed, so a save is taken to end when its notices do.
constexpr auto kSaveEnded = 30ms;

// One open folder. Nobody can rename a folder that has an open one below it, so a tree has one.
struct Listener {
  Listener(std::string path, bool whole_tree)
      : folder(std::move(path)),
        and_below(whole_tree),
        inode(StatusOf(folder).value_or(FileStatus{}).inode),
        handle(win32::Open(folder, FILE_LIST_DIRECTORY, OPEN_EXISTING, FILE_FLAG_OVERLAPPED)) {}
  Listener(const Listener&) = delete;
  ~Listener() {
    DWORD size = 0;
    if (CancelIoEx(win32::Raw(handle), &request))
      GetOverlappedResult(win32::Raw(handle), &request, &size, TRUE);
  }

  bool Listen() {
    request = {.hEvent = win32::Raw(finished)};
    return ReadDirectoryChangesW(win32::Raw(handle), notices.data(), notices.size() * sizeof(DWORD),
                                 and_below, kChanges, nullptr, &request, nullptr);
  }
  bool Hears(const std::string& other, bool whole_tree) const {
    return (and_below ? IsWithin(other, folder) : other == folder && !whole_tree) &&
           StatusOf(folder).value_or(FileStatus{}).inode == inode;
  }

  const std::string folder;
  const bool and_below;
  const uint64_t inode;
  const Handle handle;
  const Handle finished = win32::Own(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  OVERLAPPED request{};
  std::vector<DWORD> notices = std::vector<DWORD>(and_below ? 262144 : 16384);
};

}  // namespace

struct FolderEvents::State {
  std::mutex mutex;
  std::list<Listener> listeners;
  /// By the folded real path.
  std::map<std::wstring, int> watches;
  std::vector<FolderEvent> events;

  std::optional<int> WatchOf(std::string_view folder) const {
    const auto found = watches.find(win32::Folded(folder));
    return found != watches.end() ? std::optional(found->second) : std::nullopt;
  }

  void Note(const std::string& path, DWORD action) {
    const std::optional<int> watch = WatchOf(FolderOf(path));
    // A program that uses short names, such as `TEXTUR~1`, is reported by them.
    if (!watch && path.find('~') != std::string::npos) events.push_back({Kind::kOverflow});
    if (!watch) return;
    const std::optional<FileStatus> status = native::OwnStatusOf(path);
    const bool is_folder = status ? status->kind == FileKind::kFolder : WatchOf(path).has_value();
    // A folder is modified whenever a file in it is.
    if (is_folder && action == FILE_ACTION_MODIFIED) return;
    events.push_back(
        {is_folder ? Kind::kFolder : Kind::kFile, *watch, std::string(FileNameOf(path))});
  }

  // False once its folder has gone.
  bool Hear(Listener& listener) {
    while (HasOverlappedIoCompleted(&listener.request)) {
      DWORD size = 0;
      const bool heard =
          GetOverlappedResult(win32::Raw(listener.handle), &listener.request, &size, FALSE);
      // A request ends with the thread that made it, and the notices wait for the next.
      if (size == 0 && (heard || GetLastError() != ERROR_OPERATION_ABORTED))
        events.push_back({Kind::kOverflow});
      // Each costs a look at the file, and a program that writes in pieces makes thousands.
      std::set<std::pair<std::string, DWORD>> noted;
      for (ByteView rest(reinterpret_cast<const char*>(listener.notices.data()), size);
           !rest.empty();) {
        // The fields of FILE_NOTIFY_INFORMATION, which Wine does not align.
        const auto [next, action, name_size] = LoadRaw<std::array<DWORD, 3>>(rest, 0);
        std::string name =
            win32::Narrow({reinterpret_cast<const wchar_t*>(rest.data() + 3 * sizeof(DWORD)),
                           name_size / sizeof(wchar_t)});
        std::ranges::replace(name, '\\', '/');
        if (noted.emplace(name, action).second) Note(JoinPath(listener.folder, name), action);
        rest.remove_prefix(next != 0 ? next : rest.size());
      }
      if (!IsFolder(listener.folder) || !listener.Listen()) {
        events.push_back({Kind::kGone, WatchOf(listener.folder).value_or(0)});
        return false;
      }
    }
    return true;
  }

  size_t Collect() {
    const std::lock_guard lock(mutex);
    listeners.remove_if([&](Listener& listener) { return !Hear(listener); });
    return events.size();
  }
};

FolderEvents::FolderEvents() : state_(std::make_unique<State>()) {}

FolderEvents::~FolderEvents() = default;

std::optional<int> FolderEvents::Watch(const std::string& folder, bool and_below) const {
  const std::optional<std::string> real = RealPath(folder);
  if (!real) return std::nullopt;
  const std::lock_guard lock(state_->mutex);
  std::list<Listener>& listeners = state_->listeners;
  if (std::ranges::none_of(listeners,
                           [&](const auto& one) { return one.Hears(*real, and_below); })) {
    if (IsOnNetworkDrive(*real)) return std::nullopt;
    if (!listeners.emplace_back(*real, and_below).Listen()) {
      listeners.pop_back();
      return std::nullopt;
    }
  }
  const auto next = static_cast<int>(state_->watches.size() + 1);
  return state_->watches.try_emplace(win32::Folded(*real), next).first->second;
}

void FolderEvents::Wait(std::chrono::milliseconds timeout) const {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (size_t before = 0; std::chrono::steady_clock::now() < deadline;) {
    const size_t count = state_->Collect();
    if (count > 0 && std::exchange(before, count) == count) return;
    std::this_thread::sleep_for(count > 0 ? kSaveEnded : kBetweenLooks);
  }
}

std::vector<FolderEvent> FolderEvents::Take() const {
  state_->Collect();
  const std::lock_guard lock(state_->mutex);
  return std::exchange(state_->events, {});
}

}  // namespace databuild
