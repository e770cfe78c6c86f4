#include "core/platform/windows/win32.h"

#include <algorithm>
#include <array>
#include <memory>

#include "core/platform/disk_path.h"
#include "core/platform/folder.h"
#include "core/text.h"

namespace databuild {

Handle::~Handle() {
  if (!is_open()) return;
  const DWORD error = GetLastError();
  CloseHandle(win32::Raw(*this));
  SetLastError(error);
}

namespace win32 {
namespace {

constexpr std::wstring_view kLongPrefix = LR"(\\?\)";
constexpr std::wstring_view kLongSharePrefix = LR"(\\?\UNC\)";

}  // namespace

std::wstring Wide(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  wide.resize(size == 0 ? 0
                        : MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string Narrow(std::wstring_view text) {
  std::string narrow(text.size() * 3, '\0');
  const auto size = static_cast<int>(text.size());
  narrow.resize(size == 0 ? 0
                          : WideCharToMultiByte(CP_UTF8, 0, text.data(), size, narrow.data(),
                                                size * 3, nullptr, nullptr));
  return narrow;
}

std::wstring Folded(std::string_view text) {
  std::wstring wide = Wide(text);
  const auto size = static_cast<int>(wide.size());
  LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, wide.data(), size, wide.data(), size);
  return wide;
}

std::wstring NativePath(const std::string& path) {
  if (path.empty()) return {};
  // A name must not become several, or a stream inside another file. Windows refuses a `|`.
  std::string absolute = AbsolutePath(path);
  std::replace_if(
      absolute.begin() + std::ssize(RootOf(absolute)), absolute.end(),
      [](char c) { return c == ':' || c == '\\'; }, '|');
  std::wstring wide = Wide(absolute);
  std::ranges::replace(wide, L'/', L'\\');
  return absolute.starts_with("//") ? std::wstring(kLongSharePrefix) + wide.substr(2)
                                    : std::wstring(kLongPrefix) + wide;
}

std::wstring PlainPath(const std::string& path) {
  std::wstring wide = Wide(AbsolutePath(path));
  std::ranges::replace(wide, L'/', L'\\');
  return wide;
}

std::string FromNativePath(std::wstring_view path) { return AbsolutePath(Narrow(path)); }

std::wstring TextFrom(const std::function<DWORD(wchar_t*, DWORD)>& fill) {
  for (std::wstring text(MAX_PATH, L'\0');; text.resize(text.size() * 2)) {
    const DWORD size = fill(text.data(), static_cast<DWORD>(text.size()));
    if (size < text.size()) return text.substr(0, size);
  }
}

std::string PathOfModule(HMODULE module) {
  return FromNativePath(
      TextFrom([&](wchar_t* text, DWORD size) { return GetModuleFileNameW(module, text, size); }));
}

std::string Explain(DWORD error) {
  std::array<wchar_t, 512> text{};
  FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, error, 0, text.data(), text.size(), nullptr);
  std::string said(Trim(Narrow(text.data())));
  if (said.ends_with('.')) said.pop_back();
  return said.empty() ? "error " + std::to_string(error) : said;
}

int64_t ToUnixTime(int64_t ticks) {
  return static_cast<int64_t>((static_cast<uint64_t>(ticks) - kTicksTo1970) * 100);
}

Handle Own(HANDLE handle) {
  return handle == nullptr ? Handle() : Handle(reinterpret_cast<intptr_t>(handle));
}

HANDLE Raw(const Handle& handle) { return LongToHandle(handle.get()); }

bool Patiently(const std::function<bool()>& attempt) {
  for (DWORD pause = 1; !attempt(); pause *= 2) {
    const DWORD error = GetLastError();
    // A deleted file stays in its folder, and denies access, until it is closed.
    const bool may_pass = error == ERROR_SHARING_VIOLATION || error == ERROR_LOCK_VIOLATION ||
                          error == ERROR_ACCESS_DENIED || error == ERROR_DELETE_PENDING ||
                          error == ERROR_DIR_NOT_EMPTY;
    if (!may_pass || pause > 1024) return false;
    Sleep(pause);
  }
  return true;
}

Handle Open(const std::string& path, DWORD access, DWORD disposition, DWORD flags) {
  return Own(CreateFileW(NativePath(path).c_str(), access,
                         FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                         disposition, flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

std::wstring UserSid() {
  HANDLE token = nullptr;
  OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
  struct {
    TOKEN_USER user;
    std::array<char, SECURITY_MAX_SID_SIZE> room;
  } found{};
  DWORD size = 0;
  wchar_t* text = nullptr;
  if (!GetTokenInformation(Raw(Own(token)), TokenUser, &found, sizeof found, &size) ||
      !ConvertSidToStringSidW(found.user.User.Sid, &text))
    return {};
  const std::unique_ptr<void, decltype(&LocalFree)> owner(text, LocalFree);
  return text;
}

bool ForUserAlone(const std::function<bool(SECURITY_ATTRIBUTES*)>& make) {
  SECURITY_ATTRIBUTES attributes{.nLength = sizeof attributes};
  if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(
          (L"D:P(A;OICI;FA;;;" + UserSid() + L")").c_str(), SDDL_REVISION_1,
          &attributes.lpSecurityDescriptor, nullptr))
    return false;
  const std::unique_ptr<void, decltype(&LocalFree)> owner(attributes.lpSecurityDescriptor,
                                                          LocalFree);
  return make(&attributes);
}

}  // namespace win32
}  // namespace databuild
