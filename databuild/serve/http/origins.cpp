#include "databuild/serve/http/origins.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/address.h"
#include "core/text.h"

namespace databuild::serve {
namespace {

constexpr std::string_view kSchemeEnd = "://";

// Whatever is in neither list is for the server's own page and for programs.
constexpr std::string_view kReadByGames[] = {"/assets/",   "/blobs/",        "/manifest",
                                             "/packages/", "/packages.json", "/status"};
constexpr std::string_view kRestOfProtocol[] = {"/assertions", "/build", "/load-times",
                                                "/playtest.json"};

struct ParsedOrigin {
  std::string scheme;
  HostPort server;

  std::string ToString() const { return scheme + "://" + server.ToString(); }
};

std::optional<ParsedOrigin> ParseOrigin(std::string_view text) {
  const size_t mark = text.find(kSchemeEnd);
  const std::string scheme = AsciiLower(text.substr(0, mark));
  if (mark == std::string_view::npos || (scheme != "http" && scheme != "https"))
    return std::nullopt;
  std::string host(text.substr(mark + kSchemeEnd.size()));
  if (host.ends_with(']') || host.find(':') == std::string::npos)
    host += scheme == "http" ? ":80" : ":443";
  const Result<HostPort> server = HostPort::Parse(host);
  if (!server.ok() || server->port == 0) return std::nullopt;
  return ParsedOrigin{scheme, *server};
}

}  // namespace

Status Origins::Allow(std::string_view url) {
  const std::optional<ParsedOrigin> origin =
      ParseOrigin(url.substr(0, url.size() - (url.ends_with('/') ? 1 : 0)));
  if (!origin) {
    return Error(codes::kUsage, fmt::format("--allow-origin '{}' is not an origin", url),
                 "write http://HOST[:PORT] or https://HOST[:PORT], with no path and no wildcard");
  }
  allowed_.insert(origin->ToString());
  return {};
}

Status Origins::Admit(std::string_view origin, std::string_view method,
                      std::string_view path) const {
  const auto leads_here = [&](std::string_view route) {
    return route.ends_with('/') ? path.starts_with(route) : path == route;
  };
  const bool reads = method == "GET" || method == "HEAD";
  const bool game_reads = reads && std::ranges::any_of(kReadByGames, leads_here);
  const bool in_protocol = game_reads || ((reads || method == "POST") &&
                                          std::ranges::any_of(kRestOfProtocol, leads_here));
  const std::optional<ParsedOrigin> page = ParseOrigin(origin);
  if (page && in_protocol &&
      (allowed_.contains(page->ToString()) || (game_reads && page->server.IsLoopback())))
    return {};
  return Error(codes::kForbidden, "the request comes from another site's page",
               page && in_protocol ? fmt::format("start the server with --allow-origin {}", origin)
                                   : "use the server's own page");
}

std::string OriginOf(std::string_view url) {
  const size_t mark = url.find(kSchemeEnd);
  if (mark == std::string_view::npos) return "";
  return std::string(url.substr(0, url.find('/', mark + kSchemeEnd.size())));
}

}  // namespace databuild::serve
