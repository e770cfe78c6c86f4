#include "core/platform/native.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/path.h"
#include "core/platform/leftovers.h"
#include "core/platform/windows/win32.h"

namespace databuild {
namespace {

// Of FileRenameInfoEx: replace a file that is there, even one that is open or read-only.
constexpr auto kRenameWithFlags = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);
constexpr DWORD kReplaceAsPosixDoes = 0x01 | 0x02 | 0x40;

// NTFS does this since Windows 10 1809.
bool RenameAsPosixDoes(const std::string& from, const std::string& to) {
  const Handle moved = win32::Open(from, DELETE, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT);
  const std::wstring name = win32::NativePath(to);
  std::vector<FILE_RENAME_INFO> request(2 +
                                        name.size() * sizeof(wchar_t) / sizeof(FILE_RENAME_INFO));
  std::memcpy(request.data(), &kReplaceAsPosixDoes, sizeof kReplaceAsPosixDoes);
  request[0].FileNameLength = name.size() * sizeof(wchar_t);
  std::memcpy(reinterpret_cast<char*>(request.data()) + offsetof(FILE_RENAME_INFO, FileName),
              name.data(), request[0].FileNameLength);
  return moved.is_open() &&
         SetFileInformationByHandle(win32::Raw(moved), kRenameWithFlags, request.data(),
                                    request.size() * sizeof(FILE_RENAME_INFO));
}

bool Move(const std::string& from, const std::string& to, DWORD flags = 0) {
  return MoveFileExW(win32::NativePath(from).c_str(), win32::NativePath(to).c_str(), flags);
}

std::string TemporaryBeside(const std::string& path) {
  return TemporaryPath(std::string(FolderOf(AbsolutePath(path))));
}

// Elsewhere a file that is open, mapped or read-only cannot be replaced, but it can be moved. Its
// new name is not one that RemoveHalfWritten knows, so a crash between the moves loses nothing.
bool ReplaceInTwoMoves(const std::string& from, const std::string& to) {
  const std::string aside = TemporaryBeside(to) + ".old";
  if (!Move(to, aside)) return false;
  if (Move(from, to)) {
    native::RemoveFile(aside);
    return true;
  }
  const DWORD error = GetLastError();
  Move(aside, to);
  SetLastError(error);
  return false;
}

// Wine and some file servers take a change of case alone as no change.
bool SettleCase(const std::string& path) {
  const auto records = win32::ListRecords(std::string(FolderOf(path)));
  const bool is_listed =
      records.ok() && std::ranges::count(*records, FileNameOf(path), &FolderEntry::name) > 0;
  const std::string aside = TemporaryBeside(path) + ".old";
  return is_listed || (Move(path, aside) && Move(aside, path));
}

bool Delete(const std::string& path) {
  const std::wstring name = win32::NativePath(path);
  if (DeleteFileW(name.c_str())) return true;
  if (GetLastError() != ERROR_ACCESS_DENIED) return false;
  const DWORD attributes = GetFileAttributesW(name.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return false;
  if ((attributes & FILE_ATTRIBUTE_READONLY) != 0)
    SetFileAttributesW(name.c_str(), attributes & ~FILE_ATTRIBUTE_READONLY);
  constexpr DWORD kLinkToFolder = FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT;
  return (attributes & kLinkToFolder) == kLinkToFolder ? RemoveDirectoryW(name.c_str())
                                                       : DeleteFileW(name.c_str());
}

}  // namespace

bool native::Rename(const std::string& from, const std::string& to) {
  const bool renamed = win32::Patiently([&] {
    if (RenameAsPosixDoes(from, to) || Move(from, to, MOVEFILE_REPLACE_EXISTING)) return true;
    if (GetLastError() != ERROR_ACCESS_DENIED) return false;
    if (IsFile(to)) return ReplaceInTwoMoves(from, to);
    SetLastError(ERROR_ACCESS_DENIED);
    return false;
  });
  return renamed && (win32::Folded(from) != win32::Folded(to) || SettleCase(AbsolutePath(to)));
}

// A file that another has open may keep its name until it is closed, and one that is mapped cannot
// be deleted at all. So it gives up its name first, for one that RemoveHalfWritten knows.
bool native::RemoveFile(const std::string& path) {
  if (HasOwnPrefix(FileNameOf(path)) && path.ends_with(".tmp")) return Delete(path);
  const std::string doomed = TemporaryBeside(path);
  if (!win32::Patiently([&] { return Move(path, doomed); })) return false;
  Delete(doomed);
  return true;
}

}  // namespace databuild
