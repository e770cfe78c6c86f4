#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "core/fields.h"
#include "core/result.h"

namespace databuild {

struct HostPort {
  /// An IPv6 address keeps its brackets.
  std::string host;
  uint16_t port = 0;

  /// `HOST:PORT`. Port 0 is for a server, which then takes any free one.
  static Result<HostPort> Parse(std::string_view text);
  std::string ToString() const;
  /// By its spelling alone, as a name could come to resolve elsewhere.
  bool IsLoopback() const;

  bool operator==(const HostPort&) const = default;
  DATABUILD_FIELDS(host, port)
};

/// Where a gRPC server is.
struct Address {
  HostPort server;
  bool tls = false;
  /// A cluster's name for one of its partitions.
  std::string instance;

  /// `grpc://HOST:PORT` or `grpcs://HOST:PORT`, and optionally `/INSTANCE`.
  static Result<Address> Parse(std::string_view text);
  std::string ToString() const;

  bool operator==(const Address&) const = default;
  DATABUILD_FIELDS(server, tls, instance)
};

}  // namespace databuild
