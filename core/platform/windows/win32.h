// Between the platform layer's types and those of Windows.
#pragma once
#include <windows.h>
// These need it first.
#include <aclapi.h>
#include <bcrypt.h>
#include <sddl.h>
#include <shellapi.h>
#include <wincrypt.h>
#include <winioctl.h>

#include <functional>
#include <string>
#include <string_view>

#include "core/platform/folder.h"
#include "core/platform/handle.h"

namespace databuild::win32 {

std::wstring Wide(std::string_view text);
std::string Narrow(std::wstring_view text);
/// As names of files and variables are compared.
std::wstring Folded(std::string_view text);
/// Absolute and behind `\\?\`, so that it may be long, and `aux.png` or `name.` is only a name.
std::wstring NativePath(const std::string& path);
/// Absolute and without that prefix, which many programs do not take.
std::wstring PlainPath(const std::string& path);
/// The reverse of both.
std::string FromNativePath(std::wstring_view path);

/// Of a function that fills a buffer, or else returns the size that it needs.
std::wstring TextFrom(const std::function<DWORD(wchar_t*, DWORD)>& fill);
/// Null is this program.
std::string PathOfModule(HMODULE module);
/// What Windows says of an error.
std::string Explain(DWORD error);
/// Windows counts ticks of 100 nanoseconds, from 1601.
inline constexpr int64_t kTicksTo1970 = 116'444'736'000'000'000;
/// In nanoseconds.
int64_t ToUnixTime(int64_t ticks);

/// Takes either kind of failed handle, and keeps the last error.
Handle Own(HANDLE handle);
HANDLE Raw(const Handle& handle);

/// Tries again for two seconds while an editor, an indexer or a virus scanner has the file open.
bool Patiently(const std::function<bool()>& attempt);
/// Never in the way of another program that would write, move or delete the file. Opens folders
/// too.
Handle Open(const std::string& path, DWORD access, DWORD disposition = OPEN_EXISTING,
            DWORD flags = 0);
/// As the folder itself has them, which needs no right to a file, and gives no file's ID.
Result<std::vector<FolderEntry>> ListRecords(const std::string& path);

/// This process's user, as "S-1-5-...".
std::wstring UserSid();
/// Calls `make` with attributes that admit that user alone, to it and to what is made in it.
bool ForUserAlone(const std::function<bool(SECURITY_ATTRIBUTES*)>& make);

}  // namespace databuild::win32
