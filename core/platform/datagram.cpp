#include "core/platform/datagram.h"

#include <array>
#include <utility>

#include "core/platform/file.h"
#include "core/platform/serving.h"
#include "core/platform/sockets.h"

namespace databuild {
namespace {

constexpr size_t kLargestDatagram = 2048;

Result<sockaddr_in> Numeric(const HostPort& address) {
  sockaddr_in numeric{.sin_family = AF_INET, .sin_port = htons(address.port)};
  if (inet_pton(AF_INET, address.host.c_str(), &numeric.sin_addr) == 1) return numeric;
  return Error(codes::kUsage, "'" + address.host + "' is not an IPv4 address",
               "write one such as 10.0.255.255");
}

}  // namespace

Result<DatagramSocket> DatagramSocket::Open() {
  const int descriptor = native::OpenDatagramSocket();
  if (descriptor < 0) return IoError("open", "a UDP socket");
  const int yes = 1;
  for (const int option : {SO_REUSEADDR, SO_BROADCAST})
    setsockopt(descriptor, SOL_SOCKET, option, reinterpret_cast<const char*>(&yes), sizeof yes);
  return DatagramSocket(descriptor);
}

DatagramSocket::DatagramSocket(DatagramSocket&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)) {}

DatagramSocket::~DatagramSocket() {
  if (descriptor_ >= 0) native::CloseSocket(descriptor_);
}

Status DatagramSocket::Bind(const HostPort& address) const {
  DB_ASSIGN(const sockaddr_in numeric, Numeric(address));
  if (bind(descriptor_, reinterpret_cast<const sockaddr*>(&numeric), sizeof numeric) == 0)
    return {};
  return IoError("listen on", address.ToString());
}

Status DatagramSocket::Send(const HostPort& to, ByteView bytes) const {
  DB_ASSIGN(const sockaddr_in numeric, Numeric(to));
  if (sendto(descriptor_, bytes.data(), bytes.size(), 0,
             reinterpret_cast<const sockaddr*>(&numeric), sizeof numeric) >= 0)
    return {};
  return IoError("send to", to.ToString());
}

std::optional<DatagramSocket::Received> DatagramSocket::Receive(
    std::chrono::milliseconds timeout) const {
  if (!AwaitSocket(descriptor_, false, timeout)) return std::nullopt;
  Bytes bytes(kLargestDatagram, '\0');
  sockaddr_in from{};
  socklen_t from_size = sizeof from;
  const auto size = recvfrom(descriptor_, bytes.data(), bytes.size(), 0,
                             reinterpret_cast<sockaddr*>(&from), &from_size);
  if (size < 0) return std::nullopt;
  bytes.resize(static_cast<size_t>(size));
  std::array<char, INET_ADDRSTRLEN> host{};
  inet_ntop(AF_INET, &from.sin_addr, host.data(), host.size());
  return Received{{host.data(), ntohs(from.sin_port)}, std::move(bytes)};
}

}  // namespace databuild
