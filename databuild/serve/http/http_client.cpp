#include <fmt/core.h>

#include "core/platform/module.h"
#include "databuild/serve/http/http.h"

namespace databuild::serve {

Result<std::unique_ptr<HttpClient>> HttpClient::To(const std::string& url, const std::string& token,
                                                   std::chrono::milliseconds timeout) {
  constexpr std::string_view kScheme = "http://";
  const Result<HostPort> server =
      HostPort::Parse(url.substr(0, url.find_last_not_of('/') + 1).erase(0, kScheme.size()));
  if (!url.starts_with(kScheme) || !server.ok())
    return Error(codes::kUsage, fmt::format("'{}' is not an asset server's address", url),
                 "write http://HOST:PORT");
  DB_ASSIGN(void* const make, LoadModuleFunction("http", "DataBuildHttpClient"));
  return std::unique_ptr<HttpClient>(
      reinterpret_cast<Maker>(make)("http://" + server->ToString(), token, timeout));
}

}  // namespace databuild::serve
