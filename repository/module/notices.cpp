#include <fmt/chrono.h>
#include <fmt/core.h>

#include <array>
#include <ctime>

#include "core/curl/server_check.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "core/url.h"
#include "repository/module/parts.h"

namespace databuild::repository {
namespace {

using Retry = Delivery::Retry;

// A relay that has a whole mail may be scanning it, and would deliver it though we had hung up
// (RFC 5321, 4.5.3.2.6). So its verdict is awaited this many times longer than other answers.
constexpr int kVerdictFactor = 10;
constexpr size_t kLongestRefusal = 200;

class Transfer {
 public:
  // `flag` is the server's, to which `-ca` is added for its authorities'.
  Transfer(const NoticeServer& server, const std::string& flag)
      : url_(Url::Parse(server.url).value_or(Url{})),
        name_("the server of " + flag),
        patience_(server.patience),
        check_(server.authorities, flag + "-ca FILE") {
    check_.Prepare(handle());
    Set(CURLOPT_URL, server.url.c_str());
    Set(CURLOPT_PROTOCOLS_STR, url_.scheme.c_str());
    Set(CURLOPT_NOSIGNAL, 1L);
    // What is for this machine does not leave it.
    Set(CURLOPT_NOPROXY, url_.server.IsLoopback() ? "*" : EnvironmentVariable("no_proxy").c_str());
    const long longest = patience_.count() * (kVerdictFactor + 1);
    Set(CURLOPT_SERVER_RESPONSE_TIMEOUT, longest);
    Set(CURLOPT_TIMEOUT, 2 * longest);
    // So that the wait for the answer to QUIT is the transfer's, and as short.
    Set(CURLOPT_FORBID_REUSE, 1L);
    Set(CURLOPT_HEADERFUNCTION, &Transfer::Hear);
    Set(CURLOPT_HEADERDATA, this);
    Set(CURLOPT_XFERINFOFUNCTION, &Transfer::HasWaitedEnough);
    Set(CURLOPT_XFERINFODATA, this);
    Set(CURLOPT_NOPROGRESS, 0L);
    Set(
        CURLOPT_WRITEFUNCTION,
        +[](char*, size_t size, size_t count, void*) { return size * count; });
  }

  template <typename T>
  void Set(CURLoption option, T value) {
    curl_easy_setopt(handle_.get(), option, value);
  }
  void SetList(CURLoption option, const std::vector<std::string>& lines) {
    curl_slist* list = nullptr;
    for (const std::string& line : lines) list = curl_slist_append(list, line.c_str());
    Set(option, lists_.emplace_back(list, curl_slist_free_all).get());
  }
  CURL* handle() const { return handle_.get(); }
  const Url& url() const { return url_; }

  Delivery Perform() {
    const CURLcode code = curl_easy_perform(handle());
    long answer = 0;
    curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &answer);
    // A webhook's status is its verdict, whatever becomes of the rest of its reply.
    if (url_.is_web() ? answer / 100 == 2 : code == CURLE_OK) return {};
    if (Status trusted = check_.Explain(handle(), code, name_); !trusted.ok())
      return {std::move(trusted), Retry::kServer};
    if (code == CURLE_USE_SSL_FAILED) {
      return Failure("it does not offer TLS, which a login and --smtp-ca require", Retry::kServer,
                     "turn STARTTLS on there, or use smtps://");
    }
    if (code == CURLE_LOGIN_DENIED)
      return Failure("it refused the login", Retry::kServer, "check $DATABUILD_SMTP_LOGIN");
    if (answer >= (url_.is_web() ? 300 : 400)) {
      // With these two it asks to be left alone.
      return Failure(fmt::format("it answered {}{}", answer, refusal_),
                     answer == 421 || answer == 429 ? Retry::kServer : Retry::kNotice);
    }
    if (code != CURLE_ABORTED_BY_CALLBACK && code != CURLE_OPERATION_TIMEDOUT)
      return Failure(curl_easy_strerror(code), Retry::kServer);
    return Failure("it fell silent", Retry::kAfterOthers,
                   url_.scheme == "smtp" && answer == 0
                       ? "check that server, and write smtps:// if its port starts with TLS"
                       : "check that server, or raise --notice-timeout");
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Each line of a relay's answers, or of a webhook's header.
  static size_t Hear(const char* data, size_t, size_t size, Transfer* self) {
    const std::string_view line = Trim({data, size});
    self->heard_ = Clock::now();
    if (self->url_.is_web()) return size;
    self->awaits_verdict_ = line.starts_with("354");
    if (line.size() > 3 && (line[0] == '4' || line[0] == '5'))
      self->refusal_ = Printable(line.substr(3, kLongestRefusal));
    return size;
  }

  static int HasWaitedEnough(Transfer* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    const int factor = self->awaits_verdict_ ? kVerdictFactor : 1;
    return Clock::now() - self->heard_ > self->patience_ * factor ? 1 : 0;
  }

  Delivery Failure(std::string_view why, Retry retry, std::string fix = "check that server") const {
    return {Error(codes::kNotDelivered, fmt::format("{} did not take the notice: {}", name_, why),
                  std::move(fix)),
            retry};
  }

  const Url url_;
  const std::string name_;
  const std::chrono::seconds patience_;
  ServerCheck check_;
  Clock::time_point heard_ = Clock::now();
  bool awaits_verdict_ = false;
  // The relay's own words, after its code.
  std::string refusal_;
  std::vector<std::unique_ptr<curl_slist, void (*)(curl_slist*)>> lists_;
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

std::string MailDate() {
  return fmt::format("{:%a, %d %b %Y %H:%M:%S} +0000", fmt::gmtime(std::time(nullptr)));
}

}  // namespace

Delivery SendBySmtp(const Relay& relay, const Mail& mail) {
  for (const std::string& address : {mail.from, mail.to}) {
    if (Status valid = CheckEmail(address); !valid.ok()) return {std::move(valid)};
  }
  Transfer transfer(relay, "--smtp");
  if (!relay.login.empty()) transfer.Set(CURLOPT_USERPWD, relay.login.c_str());
  // A password never travels in the clear, and hiding STARTTLS does not get round an authority.
  const bool needs_tls =
      !relay.login.empty() || transfer.url().has_login || !relay.authorities.empty();
  transfer.Set(CURLOPT_USE_SSL, static_cast<long>(needs_tls ? CURLUSESSL_ALL : CURLUSESSL_TRY));
  if (relay.any_certificate) {
    transfer.Set(CURLOPT_SSL_VERIFYPEER, 0L);
    transfer.Set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
  transfer.Set(CURLOPT_MAIL_FROM, ("<" + mail.from + ">").c_str());
  transfer.SetList(CURLOPT_MAIL_RCPT, {"<" + mail.to + ">"});
  transfer.SetList(CURLOPT_HTTPHEADER,
                   {"From: " + mail.from, "To: " + mail.to, "Subject: " + Printable(mail.subject),
                    "Date: " + MailDate(), fmt::format("Message-ID: <{}@databuild>", mail.id)});
  const std::unique_ptr<curl_mime, void (*)(curl_mime*)> mime(curl_mime_init(transfer.handle()),
                                                              curl_mime_free);
  curl_mimepart* part = curl_mime_addpart(mime.get());
  curl_mime_data(part, mail.body.data(), mail.body.size());
  curl_mime_type(part, "text/plain; charset=utf-8");
  curl_mime_encoder(part, "base64");
  transfer.Set(CURLOPT_MIMEPOST, mime.get());
  return transfer.Perform();
}

Delivery PostByHttp(const NoticeServer& webhook, const std::string& json) {
  Transfer transfer(webhook, "--webhook");
  transfer.SetList(CURLOPT_HTTPHEADER, {"Content-Type: application/json"});
  transfer.Set(CURLOPT_POSTFIELDS, json.c_str());
  return transfer.Perform();
}

}  // namespace databuild::repository
