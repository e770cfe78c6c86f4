#include "runtime/client/http.h"

#include "core/curl/server_check.h"
#include "runtime/client/errors.h"

namespace databuild::client {
namespace {

constexpr size_t kLargestRefusal = 64 << 10;

struct Transfer {
  CURL* handle;
  const HttpRequest& request;
  HttpReply& reply;
  Counters& counters;
  Bytes refusal;
  bool started = false;
  bool too_large = false;
  Clock::time_point heard = Clock::now();

  int Code() const {
    long code = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  bool Receive(ByteView piece) {
    heard = Clock::now();
    const int code = Code();
    if (code != 200 && code != 206) return (refusal += piece).size() < kLargestRefusal;
    if (!std::exchange(started, true) && code == 200) reply.body.clear();
    if (request.is_blob) counters.bytes_downloaded += piece.size();
    too_large = reply.body.size() + piece.size() > request.largest;
    if (!too_large) reply.body += piece;
    return !too_large;
  }
};

size_t OnData(char* data, size_t, size_t size, void* transfer) {
  return static_cast<Transfer*>(transfer)->Receive({data, size}) ? size : 0;
}

std::string EtagOf(CURL* handle) {
  curl_header* header = nullptr;
  if (curl_easy_header(handle, "ETag", 0, CURLH_HEADER, -1, &header) != CURLHE_OK) return "";
  std::string etag = header->value;
  std::erase(etag, '"');
  return etag;
}

Diagnostic Unavailable(const std::string& url, const std::string& why) {
  return Error(codes::kServerUnavailable, url + " does not answer: " + why, FixForSilence(url));
}

// A plain web server, or a proxy, sends no diagnostic.
Diagnostic Refusal(const std::string& url, int code, ByteView body) {
  const Result<Json> json = ParseJsonText(body);
  if (code < 500 && json.ok() && (*json)["error"]["code"].is_string())
    return DiagnosticFrom((*json)["error"]);
  if (code == 404) return Error(codes::kMissingBlob, url + " is not there", "check the address");
  if (code == 401 || code == 403)
    return Error(codes::kBadToken, url + " is refused", "check the token");
  return Unavailable(url, "status " + std::to_string(code) +
                              (json.ok() ? " " + (*json)["error"]["message"].text : ""));
}

}  // namespace

// A multi handle for one transfer at a time, as only that kind can be woken from another thread.
class Http::Connection {
 public:
  explicit Connection(const Bytes& authorities)
      : check_(authorities, "databuild_trust's `ca_file`, or $DATABUILD_SERVE_CA") {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    curl_easy_cleanup(easy_);
    curl_multi_cleanup(multi_);
  }

  CURL* handle() const { return easy_; }
  ServerCheck& check() { return check_; }

  CURLcode Run(const Transfer& transfer, Milliseconds silence, const std::stop_token& stop) {
    if (curl_multi_add_handle(multi_, easy_) != CURLM_OK) return CURLE_FAILED_INIT;
    const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_); });
    int running = 0;
    while (curl_multi_perform(multi_, &running) == CURLM_OK && running > 0 &&
           !stop.stop_requested() && Clock::now() - transfer.heard < silence)
      curl_multi_poll(multi_, nullptr, 0, 1000, nullptr);
    const CURLMsg* done = curl_multi_info_read(multi_, &running);
    const CURLcode code = done != nullptr ? done->data.result : CURLE_OPERATION_TIMEDOUT;
    curl_multi_remove_handle(multi_, easy_);
    return code;
  }

 private:
  ServerCheck check_;
  CURLM* multi_ = curl_multi_init();
  CURL* easy_ = curl_easy_init();
};

bool IsUrl(std::string_view text) {
  return text.starts_with("http://") || text.starts_with("https://");
}

Diagnostic DiagnosticFrom(const Json& error) {
  const auto number = [&](std::string_view name) {
    return static_cast<uint32_t>(error[name].AsUint().value_or(0));
  };
  return Error(error["code"].text, error["message"].text, error["fix"].text,
               {number("line"), number("column")})
      .In(error["path"].text);
}

Http::Http(const std::string& url, std::string token, Bytes authorities, Milliseconds timeout,
           Counters& counters)
    : url_(url.ends_with('/') ? url : url + "/"),
      token_(std::move(token)),
      authorities_(std::move(authorities)),
      timeout_(timeout),
      counters_(counters) {
  [[maybe_unused]] static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
}

Http::~Http() = default;

Result<HttpReply> Http::Send(const HttpRequest& request, const std::stop_token& stop) {
  HttpReply reply;
  size_t most = 0;
  for (Backoff backoff = RetryPauses();; ++counters_.retries) {
    const Status sent = SendOnce(request, reply, stop);
    if (sent.ok()) return reply;
    if (!request.is_blob) reply.body.clear();
    if (reply.body.size() > most) {
      most = reply.body.size();
      backoff = RetryPauses();
    }
    if (sent.error().code != codes::kServerUnavailable || backoff.age() >= timeout_)
      return sent.error();
    if (!backoff.Pause(stop)) return Cancelled();
  }
}

Status Http::SendOnce(const HttpRequest& request, HttpReply& reply, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Connection>(authorities_));
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();

  CURL* handle = connection->handle();
  const std::string url = url_ + request.path;
  Transfer transfer{handle, request, reply, counters_};
  curl_slist* headers = curl_slist_append(nullptr, "Expect:");
  const auto add = [&](const std::string& line) { curl_slist_append(headers, line.c_str()); };
  curl_easy_reset(handle);
  connection->check().Prepare(handle);
  if (!token_.empty()) add("Authorization: Bearer " + token_);
  if (!reply.body.empty()) add("Range: bytes=" + std::to_string(reply.body.size()) + "-");
  if (!request.body.empty()) {
    add("Content-Type: application/json");
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body.c_str());
  }
  curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(handle, CURLOPT_PROXY, "");
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_TCP_NODELAY, 1L);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(timeout_.count()));
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, OnData);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
  const CURLcode code = connection->Run(transfer, timeout_ + request.work, stop);
  curl_slist_free_all(headers);
  reply.status = transfer.Code();
  reply.etag = EtagOf(handle);
  const Status trusted = connection->check().Explain(handle, code, url_);

  lock.lock();
  idle_.push_back(std::move(connection));
  lock.unlock();

  if (stop.stop_requested()) return Cancelled();
  DB_TRY(trusted);
  if (transfer.too_large)
    return Error(codes::kDamagedFile, url + " is too long", "check the server");
  if (code == CURLE_URL_MALFORMAT) return NotAUrl(url_);
  if (reply.status == 416) reply.body.clear();
  if (reply.status >= 300 && reply.status != 304)
    return Refusal(url, reply.status, transfer.refusal);
  if (code != CURLE_OK) return Unavailable(url_, curl_easy_strerror(code));
  return {};
}

}  // namespace databuild::client
