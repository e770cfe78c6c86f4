#pragma once
#include <chrono>
#include <optional>

#include "core/address.h"
#include "core/bytes.h"

namespace databuild {

/// UDP over IPv4, with numeric hosts. It may broadcast, and share its port.
class DatagramSocket {
 public:
  struct Received {
    HostPort from;
    Bytes bytes;
  };

  static Result<DatagramSocket> Open();
  DatagramSocket(DatagramSocket&& other) noexcept;
  ~DatagramSocket();

  Status Bind(const HostPort& address) const;
  Status Send(const HostPort& to, ByteView bytes) const;
  std::optional<Received> Receive(std::chrono::milliseconds timeout) const;

 private:
  explicit DatagramSocket(int descriptor) : descriptor_(descriptor) {}
  int descriptor_;
};

}  // namespace databuild
