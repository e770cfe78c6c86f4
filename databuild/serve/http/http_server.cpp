#include <fmt/core.h>
#include <httplib.h>

#include "core/diagnostic_json.h"
#include "core/platform/serving.h"
#include "core/text.h"
#include "core/token.h"
#include "core/trust.h"
#include "databuild/serve/http/http.h"

namespace databuild::serve {
namespace {

constexpr size_t kLargestBody = size_t{4} << 20;
constexpr size_t kMostConnections = 512;
constexpr int64_t kLongestWaitSeconds = 60;
// With no charset the library would compress it, at Brotli's slowest setting.
constexpr const char* kJson = "application/json; charset=utf-8";

// The decoder of compressed models is WebAssembly. JavaScript's eval stays forbidden.
constexpr const char* kPagePolicy =
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'";
// No script runs, and the document has an origin of its own.
constexpr const char* kSandboxPolicy =
    "sandbox; default-src 'none'; img-src data:; media-src 'self'; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'";

// A thread for each connection, as clients wait on theirs for changes.
class ThreadPerConnection final : public httplib::TaskQueue {
 public:
  // Later versions of the library ask whether it was taken.
  using Taken = decltype(std::declval<httplib::TaskQueue>().enqueue({}));

  Taken enqueue(std::function<void()> connection) override {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return running_ < kMostConnections; });
    ++running_;
    std::thread([this, connection = std::move(connection)] {
      connection();
      const std::lock_guard ending(mutex_);
      --running_;
      ended_.notify_all();
    }).detach();
    return static_cast<Taken>(true);
  }
  void shutdown() override {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return running_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable ended_;
  size_t running_ = 0;  // Guarded by mutex_.
};

int StatusFor(const std::string& code) {
  if (code == codes::kUsage || code == codes::kBadPath) return 400;
  if (code == codes::kBadToken) return 401;
  if (code == codes::kForbidden) return 403;
  if (code == kTooManyRequests) return 429;
  if (code.starts_with("no-") || code == codes::kMissingBlob) return 404;
  if (code == codes::kStale || code == codes::kCheckedOut || code == codes::kNothingToDo)
    return 409;
  if (code == codes::kInterrupted || code.ends_with("-unavailable")) return 503;
  return code == codes::kIo || code == codes::kDatabase || code == codes::kDatabaseDamaged ? 500
                                                                                           : 422;
}

HttpReply ReplyFor(const Diagnostic& error) {
  HttpReply reply = HttpReply::Of(Json::Object().Add("error", ToJson(error)));
  reply.status = StatusFor(error.code);
  return reply;
}

// Through a provider, which the library neither compresses nor cuts into ranges again.
void SendPart(const std::shared_ptr<const HttpReply>& reply, uint64_t first, uint64_t size,
              httplib::Response& response) {
  if (size == 0) return response.set_content("", reply->type);
  response.set_content_provider(
      size, reply->type, [reply, first, size](size_t, size_t, httplib::DataSink& out) {
        if (!reply->source) return out.write(reply->body.data() + first, size);
        uint64_t at = 0;
        static_cast<void>(reply->source([&](ByteView piece) -> Status {
          const uint64_t from = std::clamp(first, at, at + piece.size());
          const uint64_t to = std::clamp(first + size, at, at + piece.size());
          if (to > from && !out.write(piece.data() + (from - at), to - from))
            return Error(codes::kIo, "", "");
          at += piece.size();
          return at >= first + size && at < reply->source_size ? Error(codes::kIo, "", "")
                                                               : Status();
        }));
        return at >= first + size;
      });
}

// A policy binds documents alone. A script or a worker runs as the page that loads it.
bool WouldRunInOwnPage(const httplib::Request& request) {
  const std::string use = request.get_header_value("Sec-Fetch-Dest");
  return request.get_header_value("Sec-Fetch-Site") == "same-origin" &&
         (use == "script" || use.ends_with("worker") || use.ends_with("worklet"));
}

bool IsPreflight(const httplib::Request& request) {
  return request.method == "OPTIONS" && request.has_header("Origin") &&
         request.has_header("Access-Control-Request-Method");
}

// What lets another origin's page read the reply, whatever its status.
void ShareWithPage(const httplib::Request& request, httplib::Response& response) {
  response.set_header("Cross-Origin-Resource-Policy", "cross-origin");
  if (!request.has_header("Origin")) return;
  response.set_header("Access-Control-Allow-Origin", request.get_header_value("Origin"));
  response.set_header("Access-Control-Expose-Headers",
                      "ETag, Accept-Ranges, Content-Range, Retry-After");
  if (!IsPreflight(request)) return;
  response.set_header("Access-Control-Allow-Methods",
                      request.get_header_value("Access-Control-Request-Method"));
  response.set_header("Access-Control-Allow-Headers",
                      "Authorization, Cache-Control, Content-Type, If-None-Match, If-Range, Range");
  response.set_header("Access-Control-Allow-Private-Network", "true");
  response.set_header("Access-Control-Max-Age", "600");
}

void Send(HttpReply reply, const httplib::Request& request, httplib::Response& response) {
  // The library's own handling reads past the end for a range that does.
  const httplib::Ranges ranges = std::exchange(const_cast<httplib::Request&>(request).ranges, {});
  response.status = reply.status;
  response.set_header("Cache-Control", "no-cache");
  response.set_header("X-Content-Type-Options", "nosniff");
  response.set_header("Vary", "Origin");
  if (!response.has_header("Cross-Origin-Resource-Policy"))
    response.set_header("Cross-Origin-Resource-Policy", "same-origin");
  response.set_header("Content-Security-Policy", reply.sandboxed ? kSandboxPolicy : kPagePolicy);
  const std::string etag = "\"" + reply.etag + "\"";
  if (!reply.etag.empty()) {
    response.set_header("ETag", etag);
    response.set_header("Accept-Ranges", "bytes");
    if (request.get_header_value("If-None-Match").find(etag) != std::string::npos)
      response.status = 304;
  }
  if (response.status == 304 || response.status == 204) return;
  const auto size = static_cast<int64_t>(reply.source ? reply.source_size : reply.body.size());
  int64_t first = 0;
  int64_t last = size - 1;
  if (ranges.size() == 1 && !reply.etag.empty() &&
      (!request.has_header("If-Range") || request.get_header_value("If-Range") == etag)) {
    const auto [from, to] = ranges[0];
    first = from >= 0 ? from : std::max<int64_t>(0, size - std::max<int64_t>(to, 0));
    if (from >= 0 && to >= 0) last = std::min<int64_t>(last, to);
    response.status = first > last ? 416 : 206;
    response.set_header("Content-Range", first > last
                                             ? fmt::format("bytes */{}", size)
                                             : fmt::format("bytes {}-{}/{}", first, last, size));
  }
  SendPart(std::make_shared<HttpReply>(std::move(reply)), static_cast<uint64_t>(first),
           static_cast<uint64_t>(std::max<int64_t>(0, last + 1 - first)), response);
}

// The library keeps a connection whatever the reply's header says, and would take a body that was
// left unread for the next request. It does close one whose provider has failed.
void CloseAfter(httplib::Response& response) {
  response.set_header("Connection", "close");
  if (!response.content_provider_) return;
  response.content_provider_ = [send = std::move(response.content_provider_)](
                                   size_t first, size_t size, httplib::DataSink& out) {
    send(first, size, out);
    return false;
  };
}

// For what the library refuses by itself, such as a path that is too long.
httplib::Server::HandlerResponse ExplainRefusal(const httplib::Request& request,
                                                httplib::Response& response) {
  if (response.has_header("Content-Type")) return httplib::Server::HandlerResponse::Unhandled;
  HttpReply reply = ReplyFor(
      response.status < 500
          ? Error(codes::kUsage, "the request is malformed or too large", "see docs/limits.md")
          : Error(codes::kIo, "the server could not answer", "try again"));
  reply.status = response.status;
  Send(std::move(reply), request, response);
  CloseAfter(response);
  return httplib::Server::HandlerResponse::Handled;
}

class Server final : public HttpServer {
 public:
  Server(ListenOptions options, std::unique_ptr<httplib::Server> listener,
         std::optional<Certificate> certificate)
      : address_(std::move(options.address)),
        token_(std::move(options.token)),
        origins_(std::move(options.origins)),
        certificate_(std::move(certificate)),
        rate_(options.most_per_second),
        listener_(std::move(listener)) {
    listener_->new_task_queue = [] { return new ThreadPerConnection; };
    listener_->set_tcp_nodelay(true);
    listener_->set_keep_alive_max_count(SIZE_MAX);
    listener_->set_keep_alive_timeout(2);
    listener_->set_payload_max_length(kLargestBody);
    // The default lets a second server share the port.
    listener_->set_socket_options([this](socket_t socket) {
      socket_ = socket;
      KeepPortToItself(static_cast<int>(socket));
    });
    listener_->set_error_handler(httplib::Server::HandlerWithResponse(ExplainRefusal));
    // Before the library matches a regular expression against the path, or reads a body.
    listener_->set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          const Status admitted = Admit(request, response);
          if (admitted.ok() && request.method == "POST" && posts_.contains(request.path))
            return httplib::Server::HandlerResponse::Unhandled;
          Result<HttpReply> reply = admitted.ok() ? Dispatch(request) : admitted.error();
          Send(reply.ok() ? *std::move(reply) : ReplyFor(reply.error()), request, response);
          if (request.method != "GET") CloseAfter(response);
          return httplib::Server::HandlerResponse::Handled;
        });
    listener_->Post(".*", [this](const httplib::Request& request, httplib::Response& response) {
      Result<HttpReply> reply = Dispatch(request);
      Send(reply.ok() ? *std::move(reply) : ReplyFor(reply.error()), request, response);
    });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() override { Stop(); }

  Status Listen() {
    const std::string host = address_.host.starts_with('[')
                                 ? address_.host.substr(1, address_.host.size() - 2)
                                 : address_.host;
    const int port = address_.port == 0 ? listener_->bind_to_any_port(host)
                     : listener_->bind_to_port(host, address_.port) ? address_.port
                                                                    : -1;
    if (port < 0)
      return Error(codes::kIo, fmt::format("cannot listen on {}", address_.ToString()),
                   "stop what uses that port, or pass another --listen");
    // The library's backlog of 5 would make a crowd of clients wait a second each.
    ::listen(socket_, SOMAXCONN);
    address_.port = static_cast<uint16_t>(port);
    return {};
  }

  void Get(std::string route, serve::Handler handler) override {
    gets_[std::move(route)] = std::move(handler);
  }
  void Post(std::string route, serve::Handler handler) override {
    posts_[std::move(route)] = std::move(handler);
  }
  const HostPort& address() const override { return address_; }
  const std::optional<Certificate>& certificate() const override { return certificate_; }

  void Start() override {
    thread_ = std::thread([this] { listener_->listen_after_bind(); });
    while (!listener_->is_running()) std::this_thread::yield();
  }
  void Stop() override {
    listener_->stop();
    if (thread_.joinable()) thread_.join();
  }

 private:
  std::string CookieName() const { return fmt::format("databuild{}=", address_.port); }

  // Anyone may send a proxy's header, but it only makes the server stricter.
  bool CameOverTls(const httplib::Request& request) const {
    return certificate_ || request.get_header_value("X-Forwarded-Proto").starts_with("https");
  }

  bool HasToken(const httplib::Request& request, bool takes_cookie,
                httplib::Response& response) const {
    const auto is_token = [&](std::string_view given) { return Sha256(given) == Sha256(token_); };
    const std::string cookie = CookieName() + Sha256("cookie" + token_).Hex();
    if (request.path == "/" && is_token(request.get_param_value("token"))) {
      response.set_header("Set-Cookie", cookie + "; HttpOnly; SameSite=Strict; Path=/" +
                                            (CameOverTls(request) ? "; Secure" : ""));
      return true;
    }
    const std::string cookies = takes_cookie ? request.get_header_value("Cookie") : "";
    return is_token(BearerToken(request.get_header_value("Authorization"))) ||
           std::ranges::any_of(Split(cookies, ';'), [&](std::string_view given) {
             return Sha256(Trim(given)) == Sha256(cookie);
           });
  }

  Status Admit(const httplib::Request& request, httplib::Response& response) const {
    const std::string host = request.get_header_value("Host");
    // An <img> or an <audio> sends no Origin.
    const std::string page = request.has_header("Origin")
                                 ? request.get_header_value("Origin")
                                 : OriginOf(request.get_header_value("Referer"));
    // A proxy may have taken the TLS off without saying so.
    const bool own =
        page == "https://" + host || (page == "http://" + host && !CameOverTls(request));
    const std::string method = IsPreflight(request)
                                   ? request.get_header_value("Access-Control-Request-Method")
                                   : request.method;
    Status page_admitted = own ? Status() : origins_.Admit(page, method, request.path);
    const bool shared = !own && page_admitted.ok();
    if (shared) ShareWithPage(request, response);

    if (Status counted = rate_.Admit(request.remote_addr); !counted.ok()) {
      response.set_header("Retry-After", "1");
      return counted;
    }
    const Result<HostPort> named = HostPort::Parse(
        host.ends_with(']') || host.find(':') == std::string::npos ? host + ":80" : host);
    // A page whose own name has been made to resolve here still sends that name.
    if (token_.empty() && !(named.ok() && named->IsLoopback()))
      return Error(codes::kForbidden, "the Host is not a loopback name",
                   "use 127.0.0.1, or give the server a token");
    if (request.has_header("Origin") && !page_admitted.ok()) return page_admitted;
    // A preflight cannot carry a token. The cookie is the own page's, though a browser sends it
    // from the host's other ports too.
    if (!token_.empty() && !IsPreflight(request) && !HasToken(request, !shared, response))
      return Error(codes::kBadToken, "the token is missing or wrong",
                   "send it as `Authorization: Bearer`, or open /?token=TOKEN");
    if (request.method != "POST") return {};
    if (!request.get_header_value("Content-Type").starts_with("application/json") ||
        request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding"))
      return Error(codes::kUsage, "a POST is plain JSON with a Content-Length",
                   "send `Content-Type: application/json`");
    return {};
  }

  Result<HttpReply> Dispatch(const httplib::Request& request) const {
    if (IsPreflight(request)) return HttpReply{.status = 204};
    const bool reads = request.method == "GET" || request.method == "HEAD";
    for (const auto& [route, handler] : reads ? gets_ : posts_) {
      const std::string_view start = std::string_view(route).substr(0, route.find('*'));
      if ((!reads && request.method != "POST") ||
          (route.ends_with('*') ? !request.path.starts_with(start) : request.path != route))
        continue;
      HttpRequest plain{request.path.substr(start.size()),
                        {request.params.begin(), request.params.end()}};
      if (!reads) {
        Result<Json> body = ParseJson(request.body);
        if (!body.ok() || !body->is_object())
          return Error(codes::kUsage, body.ok() ? "the body is not an object" : body.error().cause,
                       "send a JSON object");
        plain.body = *std::move(body);
      }
      Result<HttpReply> reply = handler(plain);
      if (reply.ok() && reply->sandboxed && WouldRunInOwnPage(request))
        return Error(codes::kForbidden, "an asset cannot run as the server's own page",
                     "load it from the game's page");
      return reply;
    }
    return Error(codes::kNoSuchRoute,
                 fmt::format("there is no {} {}", request.method, request.path),
                 "see docs/serve.md");
  }

  HostPort address_;
  const std::string token_;
  const Origins origins_;
  const std::optional<Certificate> certificate_;
  mutable RateLimit rate_;
  std::map<std::string, serve::Handler> gets_;
  std::map<std::string, serve::Handler> posts_;
  const std::unique_ptr<httplib::Server> listener_;
  socket_t socket_ = INVALID_SOCKET;
  std::thread thread_;
};

Status CheckExposure(const ListenOptions& options) {
  const HostPort& address = options.address;
  if (options.token.empty() && !address.IsLoopback()) {
    return Error(codes::kUsage,
                 fmt::format("{} is beyond loopback, and so needs a token", address.ToString()),
                 "set $DATABUILD_SERVE_TOKEN, or pass --token-file FILE");
  }
  if (MaySendSecret(address, !options.key_file.empty(), options.insecure)) return {};
  return Error(codes::kInsecure,
               fmt::format("{} is beyond loopback, where the token and the assets would cross the "
                           "network unencrypted",
                           address.ToString()),
               "give --tls-cert and --tls-key, or pass --insecure");
}

}  // namespace

std::string HttpRequest::Query(const std::string& name) const {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

std::chrono::milliseconds HttpRequest::Wait() const {
  const Result<Json> seconds = ParseJson(Query("wait"));
  const double asked = seconds.ok() ? seconds->AsDouble().value_or(0) : 0;
  return std::chrono::milliseconds(
      static_cast<int64_t>(std::clamp<double>(asked, 0, kLongestWaitSeconds) * 1000));
}

HttpReply HttpReply::Of(const Json& json) { return {kJson, WriteJson(json) + "\n"}; }

std::string HttpServer::Url() const {
  if (!certificate()) return "http://" + address().ToString();
  return fmt::format("https://{}:{}", NameInCertificate(address().host, certificate()->names),
                     address().port);
}

Result<std::unique_ptr<HttpServer>> HttpServer::Bind(ListenOptions options) {
  DB_TRY(CheckExposure(options));
  std::unique_ptr<httplib::Server> listener;
  std::optional<Certificate> certificate;
  if (options.key_file.empty()) {
    listener = std::make_unique<httplib::Server>();
  } else {
    Result<Certificate> loaded =
        Error(codes::kIo, "OpenSSL could not start TLS", "check OpenSSL's configuration");
    listener = std::make_unique<httplib::SSLServer>([&](SSL_CTX& context) {
      loaded = SetUpTls(context, options.chain_file, options.key_file);
      return loaded.ok();
    });
    DB_ASSIGN(certificate, std::move(loaded));
  }
  auto server =
      std::make_unique<Server>(std::move(options), std::move(listener), std::move(certificate));
  DB_TRY(server->Listen());
  return std::unique_ptr<HttpServer>(std::move(server));
}

}  // namespace databuild::serve
