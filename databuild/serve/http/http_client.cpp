#include <fmt/core.h>
#include <httplib.h>

#include "databuild/serve/http/http.h"

namespace databuild::serve {
namespace {

class Client final : public HttpClient {
 public:
  Client(const HostPort& server, const std::string& token, std::chrono::milliseconds timeout)
      : url_("http://" + server.ToString()), client_(url_) {
    client_.set_keep_alive(true);
    client_.set_tcp_nodelay(true);
    client_.set_connection_timeout(timeout);
    client_.set_read_timeout(timeout);
    client_.set_write_timeout(timeout);
    if (!token.empty()) client_.set_bearer_token_auth(token);
  }

  Status Get(const std::string& path, const ByteSink& sink) override {
    int status = 0;
    Bytes refusal;
    Status sunk;
    const httplib::Result result = client_.Get(
        path, [&](const httplib::Response& response) { return (status = response.status) > 0; },
        [&](const char* data, size_t size) {
          sunk = (status == 200 ? sink : AppendTo(refusal))({data, size});
          return sunk.ok();
        });
    DB_TRY(sunk);
    return Check(result, refusal);
  }

  Result<Json> Post(const std::string& path, const Json& body) override {
    const httplib::Result result = client_.Post(path, WriteJson(body), "application/json");
    DB_TRY(Check(result, result ? result->body : ""));
    return ParseJson(result->body);
  }

 private:
  Status Check(const httplib::Result& result, ByteView body) const {
    if (result && result->status == 200) return {};
    if (const Result<Json> reply = ParseJson(body);
        result && reply.ok() && (*reply)["error"]["code"].is_string()) {
      const Json& error = (*reply)["error"];
      return Error(error["code"].text, error["message"].text, error["fix"].text);
    }
    return Error("server-unavailable", fmt::format("{} does not answer as an asset server", url_),
                 "check the address, and that it still runs");
  }

  const std::string url_;
  httplib::Client client_;
};

}  // namespace

Result<std::unique_ptr<HttpClient>> HttpClient::To(const std::string& url, const std::string& token,
                                                   std::chrono::milliseconds timeout) {
  constexpr std::string_view kScheme = "http://";
  const Result<HostPort> server =
      HostPort::Parse(url.substr(0, url.find_last_not_of('/') + 1).erase(0, kScheme.size()));
  if (!url.starts_with(kScheme) || !server.ok())
    return Error("usage", fmt::format("'{}' is not an asset server's address", url),
                 "write http://HOST:PORT");
  return std::unique_ptr<HttpClient>(std::make_unique<Client>(*server, token, timeout));
}

}  // namespace databuild::serve
