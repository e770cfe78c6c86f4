#include "core/platform/file.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <mutex>

#include "core/path.h"
#include "core/platform/identity.h"
#include "core/platform/native.h"
#include "core/platform/network_drive.h"
#include "core/platform/system.h"
#include "core/platform/windows/win32.h"

namespace databuild {
namespace {

// Locks on Windows also bar reads and writes, so this is a byte that no file has.
constexpr uint64_t kLockedByte = uint64_t{1} << 62;
constexpr size_t kLargestTransfer = size_t{1} << 30;

OVERLAPPED At(uint64_t offset) {
  OVERLAPPED at{};
  at.Offset = static_cast<DWORD>(offset);
  at.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return at;
}

Result<File> OpenFile(const std::string& path, DWORD access, DWORD disposition, const char* verb) {
  Handle handle;
  const auto open = [&] { return (handle = win32::Open(path, access, disposition)).is_open(); };
  if (!win32::Patiently(open)) return IoError(verb, path);
  return File(std::move(handle), path);
}

const char* FixFor(DWORD error) {
  switch (error) {
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return "free some disk space";
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
      return "check the path";
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
      return "close the program that has it open";
    case ERROR_BAD_EXE_FORMAT:
      return "name the program that runs it first, as in `python tool.py`";
    default:
      return "check the path and its permissions, and close any program that has it open";
  }
}

Status SyncChangedSince(int64_t time, const std::string& folder) {
  DB_ASSIGN(const std::vector<FolderEntry> entries, ListFolder(folder));
  for (const FolderEntry& entry : entries) {
    const std::string path = JoinPath(folder, entry.name);
    Status synced;
    if (entry.status.kind == FileKind::kFolder) synced = SyncChangedSince(time, path);
    if (entry.status.kind == FileKind::kFile && entry.status.changed >= time)
      synced = SyncPath(path);
    if (!synced.ok() && StatusOf(path)) return synced;
  }
  return StatusOf(folder).value_or(FileStatus{}).changed >= time ? SyncPath(folder) : Status();
}

}  // namespace

Diagnostic IoError(std::string_view verb, const std::string& path) {
  const DWORD error = GetLastError();
  return Error(codes::kIo, fmt::format("cannot {} {}: {}", verb, path, win32::Explain(error)),
               FixFor(error));
}

Result<File> File::OpenToRead(const std::string& path) {
  return OpenFile(path, GENERIC_READ, OPEN_EXISTING, "open");
}

Result<File> File::OpenToWrite(const std::string& path) {
  return OpenFile(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, "write");
}

Result<uint64_t> File::Size() const {
  LARGE_INTEGER size{};
  if (!GetFileSizeEx(win32::Raw(handle_), &size)) return IoError("read", path_);
  return static_cast<uint64_t>(size.QuadPart);
}

Result<size_t> File::ReadSome(uint64_t offset, char* buffer, size_t size) const {
  OVERLAPPED at = At(offset);
  DWORD count = 0;
  if (!::ReadFile(win32::Raw(handle_), buffer, std::min(size, kLargestTransfer), &count, &at) &&
      GetLastError() != ERROR_HANDLE_EOF)
    return IoError("read", path_);
  return size_t{count};
}

Result<size_t> File::WriteSome(uint64_t offset, ByteView bytes) {
  OVERLAPPED at = At(offset);
  DWORD count = 0;
  if (!::WriteFile(win32::Raw(handle_), bytes.data(), std::min(bytes.size(), kLargestTransfer),
                   &count, &at))
    return IoError("write", path_);
  return size_t{count};
}

// Windows writes behind within seconds, unasked.
void File::StartSync() {}

Status File::Sync() {
  // Some file systems cannot sync a folder.
  if (FlushFileBuffers(win32::Raw(handle_)) || GetLastError() == ERROR_INVALID_FUNCTION) return {};
  return IoError("write", path_);
}

Result<bool> File::TryLock(Lock kind) const {
  Unlock();
  OVERLAPPED at = At(kLockedByte);
  const DWORD flags =
      LOCKFILE_FAIL_IMMEDIATELY | (kind == Lock::kShared ? 0 : LOCKFILE_EXCLUSIVE_LOCK);
  if (LockFileEx(win32::Raw(handle_), flags, 0, 1, 0, &at)) return true;
  if (GetLastError() == ERROR_LOCK_VIOLATION) return false;
  return IoError("lock", path_);
}

void File::Unlock() const {
  OVERLAPPED at = At(kLockedByte);
  UnlockFileEx(win32::Raw(handle_), 0, 1, 0, &at);
}

Status SyncPath(const std::string& path) {
  Handle handle = win32::Open(path, GENERIC_WRITE);
  if (handle.is_open()) return File(std::move(handle), path).Sync();
  // Only who may write a file can sync it, and what this user cannot write is not its work.
  return StatusOf(path) ? Status() : IoError("open", path);
}

// Only an administrator may sync a volume, so this syncs what has changed since it last did.
Status SyncTree(const std::string& folder) {
  // For the clock of a file server, and for what a killed run has just written.
  constexpr int64_t kMargin = 60 * kNanosecondsPerSecond;
  static std::mutex mutex;
  static std::map<std::string, int64_t> synced_at;
  const std::lock_guard lock(mutex);
  std::array<FILETIME, 4> times{};
  GetProcessTimes(GetCurrentProcess(), &times[0], &times[1], &times[2], &times[3]);
  const int64_t started = win32::ToUnixTime(std::bit_cast<int64_t>(times[0]));
  int64_t& since = synced_at.try_emplace(folder, started - kMargin).first->second;
  const int64_t now = WallClock();
  DB_TRY(SyncChangedSince(since, folder));
  since = now - (IsOnNetworkDrive(folder) ? kMargin : 2 * kNanosecondsPerSecond);
  return {};
}

void TouchFile(const std::string& path, std::optional<int64_t> nanoseconds) {
  const auto time =
      std::bit_cast<FILETIME>(nanoseconds.value_or(WallClock()) / 100 + win32::kTicksTo1970);
  SetFileTime(win32::Raw(win32::Open(path, FILE_WRITE_ATTRIBUTES)), nullptr, nullptr, &time);
}

// A file takes its folder's permissions, unless it has had its own set apart from them.
void native::CopyPermissions(const std::string& from, const File& to) {
  const Handle old = win32::Open(from, READ_CONTROL);
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  ACL* list = nullptr;
  if (!old.is_open() || GetSecurityInfo(win32::Raw(old), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION,
                                        nullptr, nullptr, &list, nullptr, &descriptor) != 0)
    return;
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision = 0;
  GetSecurityDescriptorControl(descriptor, &control, &revision);
  if ((control & SE_DACL_PROTECTED) != 0) {
    const Handle own =
        win32::Own(ReOpenFile(win32::Raw(to.handle()), READ_CONTROL | WRITE_DAC,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, 0));
    SetSecurityInfo(win32::Raw(own), SE_FILE_OBJECT,
                    DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, nullptr,
                    nullptr, list, nullptr);
  }
  LocalFree(descriptor);
}

Result<File> native::NamelessFile(ByteView bytes) {
  const std::string path = JoinPath(FolderForTemporaries(), ".databuild-" + RandomHex(8));
  Handle handle = win32::Open(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                              FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
  if (!handle.is_open()) return IoError("write", path);
  File file(std::move(handle), path);
  DB_TRY(file.WriteAt(0, bytes));
  SetFilePointer(win32::Raw(file.handle()), 0, nullptr, FILE_BEGIN);
  return file;
}

}  // namespace databuild
