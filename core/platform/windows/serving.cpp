#include "core/platform/serving.h"

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/sockets.h"
#include "core/platform/windows/win32.h"

namespace databuild {

bool AwaitSocket(int socket, bool or_write, std::chrono::milliseconds timeout) {
  WSAPOLLFD waiting{static_cast<SOCKET>(socket),
                    static_cast<short>(or_write ? POLLIN | POLLOUT : POLLIN)};
  return WSAPoll(&waiting, 1, static_cast<int>(timeout.count())) > 0;
}

void KeepPortToItself(int socket) {
  const BOOL yes = TRUE;
  setsockopt(socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, reinterpret_cast<const char*>(&yes),
             sizeof yes);
}

void SurviveBrokenPipes() {}

Result<DiskSpace> SpaceAround(const std::string& path) {
  ULARGE_INTEGER free{};
  ULARGE_INTEGER total{};
  const std::string folder = IsFile(path) ? std::string(FolderOf(AbsolutePath(path))) : path;
  if (!GetDiskFreeSpaceExW(win32::NativePath(folder).c_str(), &free, &total, nullptr))
    return IoError("find", path);
  return DiskSpace{total.QuadPart, free.QuadPart};
}

int native::OpenDatagramSocket() {
  WSADATA started{};
  WSAStartup(MAKEWORD(2, 2), &started);
  const SOCKET made = WSASocketW(AF_INET, SOCK_DGRAM, 0, nullptr, 0,
                                 WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
  u_long yes = 1;
  if (made != INVALID_SOCKET) ioctlsocket(made, FIONBIO, &yes);
  return static_cast<int>(made);
}

void native::CloseSocket(int socket) { closesocket(socket); }

}  // namespace databuild
