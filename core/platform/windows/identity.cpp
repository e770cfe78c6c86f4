#include "core/platform/identity.h"

#include <array>
#include <cstdlib>

#include "core/platform/native.h"
#include "core/platform/windows/win32.h"

namespace databuild {

std::string native::LoginName() {
  std::array<wchar_t, 257> name{};
  DWORD size = name.size();
  return GetUserNameW(name.data(), &size) ? win32::Narrow(name.data()) : "user" + UserId();
}

std::string HostName() {
  std::array<wchar_t, 256> name{};
  DWORD size = name.size();
  GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size);
  return win32::Narrow(name.data());
}

std::string RandomHex(size_t bytes) {
  Bytes random(bytes, '\0');
  // No caller could go on with a token that can be guessed.
  if (BCryptGenRandom(nullptr, reinterpret_cast<unsigned char*>(random.data()), bytes,
                      BCRYPT_USE_SYSTEM_PREFERRED_RNG) != 0)
    std::abort();
  return ToHex(random);
}

std::string native::UserId() { return win32::Narrow(win32::UserSid()); }

std::string native::MachineId() {
  std::array<wchar_t, 64> id{};
  DWORD size = sizeof id;
  RegGetValueW(HKEY_LOCAL_MACHINE, LR"(SOFTWARE\Microsoft\Cryptography)", L"MachineGuid",
               RRF_RT_REG_SZ, nullptr, id.data(), &size);
  return win32::Narrow(id.data());
}

std::string native::BootId() { return ""; }
uint32_t native::ProcessId() { return GetCurrentProcessId(); }
uint64_t native::ProcessSpace() { return 0; }

bool native::IsProcessGone(uint32_t id) {
  const Handle process = win32::Own(OpenProcess(SYNCHRONIZE, FALSE, id));
  return process.is_open() ? WaitForSingleObject(win32::Raw(process), 0) == WAIT_OBJECT_0
                           : GetLastError() == ERROR_INVALID_PARAMETER;
}

}  // namespace databuild
