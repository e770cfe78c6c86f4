#include "core/platform/socket_traffic.h"

#include <bit>
#include <functional>

#include "core/platform/sockets.h"
#include "core/platform/windows/win32.h"

namespace databuild {
namespace {

// SIO_TCP_INFO and its TCP_INFO_v0, of Windows 10 1703, which MinGW's headers lack.
constexpr DWORD kAskTcpInfo = _WSAIORW(IOC_VENDOR, 39);
struct TcpInfo {
  ULONG state, largest_segment;
  ULONG64 age;
  BOOLEAN has_timestamps;
  ULONG round_trip, least_round_trip, bytes_in_flight, congestion_window, send_window,
      receive_window, receive_buffer;
  ULONG64 bytes_out, bytes_in;
  ULONG bytes_reordered, bytes_sent_again, fast_repeats, repeated_acks, timeouts;
  UCHAR repeated_syns;
};

// Handles are small multiples of four, and nothing lists them.
void ForEachConnectionTo(uint16_t port, const std::function<void(SOCKET, const TcpInfo&)>& visit) {
  DWORD handles = 0;
  GetProcessHandleCount(GetCurrentProcess(), &handles);
  for (SOCKET socket = 4; socket < 8 * SOCKET{handles}; socket += 4) {
    // Both families have the port in the same place.
    sockaddr_in6 peer{};
    int peer_size = sizeof peer;
    DWORD version = 0;
    TcpInfo info{};
    DWORD info_size = 0;
    if (getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &peer_size) == 0 &&
        ntohs(peer.sin6_port) == port &&
        WSAIoctl(socket, kAskTcpInfo, &version, sizeof version, &info, sizeof info, &info_size,
                 nullptr, nullptr) == 0)
      visit(socket, info);
  }
}

}  // namespace

uint64_t BytesExchangedWith(uint16_t port) {
  uint64_t bytes = 0;
  ForEachConnectionTo(port, [&](SOCKET, const TcpInfo& info) {
    bytes += info.bytes_out - info.bytes_sent_again - info.bytes_in_flight + info.bytes_in;
  });
  return bytes;
}

void BreakBlockedConnectionsTo(uint16_t port) {
  ForEachConnectionTo(port, [](SOCKET socket, const TcpInfo& info) {
    if (info.bytes_in_flight > 0 || info.send_window == 0)
      CancelIoEx(std::bit_cast<HANDLE>(socket), nullptr);
  });
}

}  // namespace databuild
