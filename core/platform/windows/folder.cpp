#include "core/platform/folder.h"

#include <fmt/core.h>
#include <array>
#include <memory>
#include <vector>

#include "core/path.h"
#include "core/platform/disk_path.h"
#include "core/platform/folder_events.h"
#include "core/platform/hard_link.h"
#include "core/platform/native.h"
#include "core/platform/windows/win32.h"

namespace databuild {
namespace {

bool IsAbsent(DWORD error) {
  return error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND ||
         error == ERROR_INVALID_NAME || error == ERROR_DELETE_PENDING;
}

Handle OpenForStatus(const std::string& path, DWORD flags = 0) {
  return win32::Open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, flags);
}

std::optional<BY_HANDLE_FILE_INFORMATION> InformationOf(const Handle& handle) {
  BY_HANDLE_FILE_INFORMATION found{};
  if (!handle.is_open() || !GetFileInformationByHandle(win32::Raw(handle), &found)) return {};
  return found;
}

// Symbolic links and junctions are links. A file that OneDrive keeps is a reparse point too.
FileKind KindOf(DWORD attributes, DWORD reparse_tag) {
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(reparse_tag))
    return FileKind::kLink;
  return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileKind::kFolder : FileKind::kFile;
}

FileKind KindOfOpen(const Handle& handle, DWORD attributes) {
  FILE_ATTRIBUTE_TAG_INFO tag{};
  if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0)
    GetFileInformationByHandleEx(win32::Raw(handle), FileAttributeTagInfo, &tag, sizeof tag);
  return KindOf(attributes, tag.ReparseTag);
}

uint64_t Join(DWORD high, DWORD low) { return uint64_t{high} << 32 | low; }

FileStatus StatusOfRecord(const WIN32_FIND_DATAW& record) {
  const FILETIME& time = record.ftLastWriteTime;
  const int64_t written =
      win32::ToUnixTime(static_cast<int64_t>(Join(time.dwHighDateTime, time.dwLowDateTime)));
  return {.kind = KindOf(record.dwFileAttributes, record.dwReserved0),
          .size = Join(record.nFileSizeHigh, record.nFileSizeLow),
          .modified = written,
          .changed = written};
}

std::optional<FileStatus> StatusOfOpen(const Handle& handle) {
  const std::optional<BY_HANDLE_FILE_INFORMATION> found = InformationOf(handle);
  FILE_BASIC_INFO times{};
  if (!found ||
      !GetFileInformationByHandleEx(win32::Raw(handle), FileBasicInfo, &times, sizeof times))
    return std::nullopt;
  // FAT keeps no time of change.
  if (times.ChangeTime.QuadPart == 0) times.ChangeTime = times.LastWriteTime;
  return FileStatus{.kind = KindOfOpen(handle, found->dwFileAttributes),
                    .size = Join(found->nFileSizeHigh, found->nFileSizeLow),
                    .modified = win32::ToUnixTime(times.LastWriteTime.QuadPart),
                    .changed = win32::ToUnixTime(times.ChangeTime.QuadPart),
                    .inode = Join(found->nFileIndexHigh, found->nFileIndexLow)};
}

}  // namespace

std::optional<FileStatus> StatusOf(const std::string& path) {
  return StatusOfOpen(OpenForStatus(path));
}

std::optional<FileStatus> native::OwnStatusOf(const std::string& path) {
  return StatusOfOpen(OpenForStatus(path, FILE_FLAG_OPEN_REPARSE_POINT));
}

Result<std::vector<FolderEntry>> win32::ListRecords(const std::string& path) {
  WIN32_FIND_DATAW found{};
  const HANDLE search =
      FindFirstFileExW(NativePath(JoinPath(AbsolutePath(path), "*")).c_str(), FindExInfoBasic,
                       &found, FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
  std::vector<FolderEntry> entries;
  if (search == INVALID_HANDLE_VALUE) {
    // An empty drive has not even `.`.
    if (GetLastError() == ERROR_FILE_NOT_FOUND && IsFolder(path)) return entries;
    return IoError("list", path);
  }
  const std::unique_ptr<void, decltype(&FindClose)> closer(search, FindClose);
  do {
    std::string name = Narrow(found.cFileName);
    if (name != "." && name != "..") entries.push_back({std::move(name), StatusOfRecord(found)});
  } while (FindNextFileW(search, &found));
  if (GetLastError() != ERROR_NO_MORE_FILES) return IoError("list", path);
  return entries;
}

// Each file is asked for its status. A folder's own record of it is out of date while an editor has
// the file open, and after a save through another hard link.
Result<std::vector<FolderEntry>> ListFolder(const std::string& path) {
  DB_ASSIGN(std::vector<FolderEntry> records, win32::ListRecords(path));
  const std::string folder = AbsolutePath(path);
  std::vector<FolderEntry> entries;
  for (FolderEntry& record : records) {
    const std::optional<FileStatus> status = native::OwnStatusOf(JoinPath(folder, record.name));
    if (!status && IsAbsent(GetLastError())) continue;
    // One that denies even this is still there, and whoever reads it gets the error.
    entries.push_back({std::move(record.name), status.value_or(record.status)});
  }
  return entries;
}

std::optional<std::string> RealPath(const std::string& path) {
  const Handle handle = OpenForStatus(path);
  if (!handle.is_open()) return std::nullopt;
  const std::wstring real = win32::TextFrom([&](wchar_t* text, DWORD size) {
    return GetFinalPathNameByHandleW(win32::Raw(handle), text, size, 0);
  });
  // Some drives in memory cannot say.
  return real.empty() ? AbsolutePath(path) : win32::FromNativePath(real);
}

Status MakeFolders(const std::string& path) {
  if (path.empty() || IsFolder(path)) return {};
  const std::string folder = AbsolutePath(path);
  if (!IsTopFolder(folder)) DB_TRY(MakeFolders(std::string(FolderOf(folder))));
  if (CreateDirectoryW(win32::NativePath(folder).c_str(), nullptr)) return {};
  const Diagnostic error = IoError("make the folder", path);
  return IsFolder(folder) ? Status() : error;
}

Status RemovePath(const std::string& path) {
  const std::optional<FileStatus> status = native::OwnStatusOf(path);
  if (!status) return IsAbsent(GetLastError()) ? Status() : IoError("remove", path);
  if (status->kind == FileKind::kFolder) {
    DB_ASSIGN(const std::vector<FolderEntry> entries, ListFolder(path));
    for (const FolderEntry& entry : entries) DB_TRY(RemovePath(JoinPath(path, entry.name)));
  }
  const bool removed = status->kind == FileKind::kFolder
                           ? win32::Patiently([&] { return RemoveEmptyFolder(path); })
                           : native::RemoveFile(path);
  return removed || IsAbsent(GetLastError()) ? Status() : IoError("remove", path);
}

bool RemoveEmptyFolder(const std::string& path) {
  return RemoveDirectoryW(win32::NativePath(path).c_str());
}

bool MakeHardLink(const std::string& from, const std::string& to) {
  return CreateHardLinkW(win32::NativePath(to).c_str(), win32::NativePath(from).c_str(), nullptr);
}

Alias AliasOf(const std::string& path) {
  const Handle handle = OpenForStatus(path, FILE_FLAG_OPEN_REPARSE_POINT);
  const std::optional<BY_HANDLE_FILE_INFORMATION> found = InformationOf(handle);
  if (!found) return Alias::kNone;
  const FileKind kind = KindOfOpen(handle, found->dwFileAttributes);
  if (kind == FileKind::kLink) return Alias::kSymbolicLink;
  return kind == FileKind::kFile && found->nNumberOfLinks > 1 ? Alias::kHardLink : Alias::kNone;
}

std::optional<std::string> LinkText(const std::string& path) {
  // REPARSE_DATA_BUFFER, which only the headers for drivers have.
  struct {
    DWORD tag;
    WORD size, reserved, name_offset, name_size, shown_offset, shown_size;
    std::array<wchar_t, MAXIMUM_REPARSE_DATA_BUFFER_SIZE / sizeof(wchar_t)> text;
  } link{};
  DWORD size = 0;
  if (!DeviceIoControl(win32::Raw(OpenForStatus(path, FILE_FLAG_OPEN_REPARSE_POINT)),
                       FSCTL_GET_REPARSE_POINT, nullptr, 0, &link, sizeof link, &size, nullptr) ||
      (link.tag != IO_REPARSE_TAG_SYMLINK && link.tag != IO_REPARSE_TAG_MOUNT_POINT))
    return std::nullopt;
  const size_t flags = link.tag == IO_REPARSE_TAG_SYMLINK ? sizeof(DWORD) : 0;
  const std::wstring_view text(link.text.data(), link.text.size());
  return WithSlashes(win32::Narrow(
      text.substr((flags + link.name_offset) / sizeof(wchar_t), link.name_size / sizeof(wchar_t))));
}

std::optional<uint64_t> native::DeviceOf(const std::string& path) {
  const std::optional<BY_HANDLE_FILE_INFORMATION> found = InformationOf(OpenForStatus(path));
  return found ? std::optional<uint64_t>(found->dwVolumeSerialNumber) : std::nullopt;
}

std::string native::CurrentFolder() {
  return WithSlashes(win32::Narrow(
      win32::TextFrom([](wchar_t* text, DWORD size) { return GetCurrentDirectoryW(size, text); })));
}

// Windows locks no folder. An event stands for it, and goes with the last process that has it.
Result<std::optional<Handle>> native::TryLockFolder(const std::string& path) {
  const std::optional<FileStatus> status = StatusOf(path);
  if (!status) return IoError("open", path);
  const std::wstring name = win32::Wide(
      fmt::format("Global\\databuild-folder-{}-{}", DeviceOf(path).value_or(0), status->inode));
  Handle event = win32::Own(CreateEventW(nullptr, TRUE, FALSE, name.c_str()));
  const bool taken =
      GetLastError() == ERROR_ALREADY_EXISTS || GetLastError() == ERROR_ACCESS_DENIED;
  return taken ? std::nullopt : std::optional(std::move(event));
}

bool native::CanMoveBetween(const std::string& one, const std::string& other) {
  return DeviceOf(one) == DeviceOf(other);
}

bool native::MakeStandIn(const std::string&, const std::string&) { return false; }

bool native::Exchange(const std::string&, const std::string&) { return false; }

bool native::MakePrivateFolder(const std::string& path) {
  return win32::ForUserAlone([&](SECURITY_ATTRIBUTES* attributes) {
    return CreateDirectoryW(win32::NativePath(path).c_str(), attributes);
  });
}

}  // namespace databuild
