#include "core/platform/socket_traffic.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <linux/tcp.h>
#include <sys/socket.h>

#include <charconv>
#include <cstring>
#include <functional>
#include <memory>

namespace databuild {
namespace {

void ForEachConnectionTo(uint16_t port, const std::function<void(int, const tcp_info&)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> descriptors(opendir("/proc/self/fd"), closedir);
  while (const dirent* entry = descriptors ? readdir(descriptors.get()) : nullptr) {
    int descriptor = -1;
    std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), descriptor);
    // Both families have the port in the same place.
    sockaddr_in6 peer{};
    socklen_t peer_size = sizeof peer;
    tcp_info info{};
    socklen_t info_size = sizeof info;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &peer_size) == 0 &&
        ntohs(peer.sin6_port) == port &&
        getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &info_size) == 0) {
      visit(descriptor, info);
    }
  }
}

}  // namespace

uint64_t BytesExchangedWith(uint16_t port) {
  uint64_t bytes = 0;
  ForEachConnectionTo(port, [&](int, const tcp_info& info) {
    bytes += info.tcpi_bytes_acked + info.tcpi_bytes_received;
  });
  return bytes;
}

void BreakBlockedConnectionsTo(uint16_t port) {
  ForEachConnectionTo(port, [](int descriptor, const tcp_info& info) {
    if (info.tcpi_notsent_bytes > 0) shutdown(descriptor, SHUT_RDWR);
  });
}

}  // namespace databuild
