#include "core/address.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/text.h"

namespace databuild {
namespace {

template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool IsHost(std::string_view host) {
  if (host.size() > 2 && host.front() == '[' && host.back() == ']') {
    return host.find_first_not_of("0123456789abcdef:.", 1) == host.size() - 1;
  }
  return !host.empty() &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos;
}

}  // namespace

Result<HostPort> HostPort::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::string host = AsciiLower(text.substr(0, colon));
  const std::optional<uint16_t> port = colon == std::string_view::npos
                                           ? std::nullopt
                                           : ParseNumber<uint16_t>(text.substr(colon + 1));
  if (port && IsHost(host)) return HostPort{host, *port};
  return Error(codes::kBadAddress, fmt::format("'{}' is not a host and a port", text),
               "write, for example, 127.0.0.1:8980");
}

std::string HostPort::ToString() const { return fmt::format("{}:{}", host, port); }

bool HostPort::IsLoopback() const {
  const std::vector<std::string_view> parts = Split(host, '.');
  const auto is_byte = [](std::string_view part) { return ParseNumber<uint8_t>(part).has_value(); };
  return host == "localhost" || host == "[::1]" ||
         (parts.size() == 4 && parts[0] == "127" && std::ranges::all_of(parts, is_byte));
}

Result<Address> Address::Parse(std::string_view text) {
  text = Trim(text);
  const size_t mark = std::min(text.find("://"), text.size());
  const std::string scheme = AsciiLower(text.substr(0, mark));
  const std::string_view rest = text.substr(std::min(mark + 3, text.size()));
  const size_t slash = std::min(rest.find('/'), rest.size());
  const Result<HostPort> server = HostPort::Parse(rest.substr(0, slash));
  std::string instance(rest.substr(std::min(slash + 1, rest.size())));
  while (instance.ends_with('/')) instance.pop_back();
  if ((scheme != "grpc" && scheme != "grpcs") || !server.ok() || server->port == 0 ||
      Printable(instance) != instance) {
    return Error(codes::kBadAddress, fmt::format("'{}' is not a server's address", text),
                 "write grpc://HOST:PORT, or grpcs://HOST:PORT for TLS");
  }
  return Address{*server, scheme == "grpcs", instance};
}

std::string Address::ToString() const {
  return fmt::format("{}://{}{}{}", tls ? "grpcs" : "grpc", server.ToString(),
                     instance.empty() ? "" : "/", instance);
}

}  // namespace databuild
