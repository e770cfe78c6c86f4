// A module, as libcurl and what it needs are slow to load.
#include <fmt/core.h>

#include "core/curl/server_check.h"
#include "core/platform/host.h"
#include "databuild/serve/http/http.h"

namespace databuild::serve {
namespace {

using Clock = std::chrono::steady_clock;

class CurlClient final : public HttpClient {
 public:
  explicit CurlClient(const ClientOptions& options)
      : url_(options.url),
        timeout_(options.timeout),
        check_(options.authorities, "--ca FILE or $DATABUILD_SERVE_CA") {
    const std::string& token = options.token;
    for (const std::string& header :
         {std::string("Content-Type: application/json"), std::string("Expect:"),
          "Authorization:" + (token.empty() ? "" : " Bearer " + token)})
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    CURL* const curl = curl_.get();
    check_.Prepare(curl);
    if (options.any_name) curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    // The servers are a team's own, and their tokens are no proxy's business.
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &CurlClient::Receive);
  }

  Status Get(const std::string& path, const ByteSink& sink) override {
    curl_easy_setopt(curl_.get(), CURLOPT_HTTPGET, 1L);
    return Send(path, sink);
  }

  Result<Json> Post(const std::string& path, const Json& body) override {
    curl_easy_setopt(curl_.get(), CURLOPT_COPYPOSTFIELDS, WriteJson(body).c_str());
    Bytes reply;
    DB_TRY(Send(path, AppendTo(reply)));
    return ParseJsonText(reply);
  }

 private:
  struct Transfer {
    const ByteSink* sink = nullptr;
    Status sunk;
    Bytes refusal;
    Clock::time_point heard = Clock::now();
  };

  bool Accepted() const {
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    return status == 200;
  }

  static size_t Receive(const char* data, size_t, size_t size, CurlClient* self) {
    Transfer& transfer = self->transfer_;
    transfer.sunk = (self->Accepted() ? *transfer.sink : AppendTo(transfer.refusal))({data, size});
    transfer.heard = Clock::now();
    return transfer.sunk.ok() ? size : 0;
  }

  // Through a multi handle, as libcurl's own limit on silence counts in whole seconds.
  CURLcode Perform() {
    constexpr int kTickMilliseconds = 20;
    curl_multi_add_handle(multi_.get(), curl_.get());
    int running = 1;
    while (curl_multi_perform(multi_.get(), &running) == CURLM_OK && running > 0 &&
           Clock::now() - transfer_.heard < timeout_)
      curl_multi_poll(multi_.get(), nullptr, 0, kTickMilliseconds, nullptr);
    const CURLMsg* ended = curl_multi_info_read(multi_.get(), &running);
    const CURLcode code = ended != nullptr ? ended->data.result : CURLE_OPERATION_TIMEDOUT;
    curl_multi_remove_handle(multi_.get(), curl_.get());
    return code;
  }

  Status Send(const std::string& path, const ByteSink& sink) {
    transfer_ = {&sink};
    curl_easy_setopt(curl_.get(), CURLOPT_URL, (url_ + path).c_str());
    const CURLcode code = Perform();
    DB_TRY(transfer_.sunk);
    DB_TRY(check_.Explain(curl_.get(), code, url_));
    if (code == CURLE_OK && Accepted()) return {};
    if (const Result<Json> reply = ParseJsonText(transfer_.refusal);
        reply.ok() && (*reply)["error"]["code"].is_string()) {
      const Json& error = (*reply)["error"];
      return Error(error["code"].text, error["message"].text, error["fix"].text);
    }
    return Error(codes::kServerUnavailable,
                 fmt::format("{} does not answer as an asset server", url_), FixForSilence(url_));
  }

  const std::string url_;
  const std::chrono::milliseconds timeout_;
  ServerCheck check_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(),
                                                               curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  Transfer transfer_;
};

}  // namespace

DATABUILD_EXPORT HttpClient* DataBuildHttpClient(const ClientOptions& options) {
  return new CurlClient(options);
}

}  // namespace databuild::serve
