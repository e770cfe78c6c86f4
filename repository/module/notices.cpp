#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <ctime>

#include "core/platform/identity.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "repository/module/parts.h"

namespace databuild::repository {
namespace {

constexpr long kTimeoutSeconds = 30;

class Transfer {
 public:
  Transfer(const std::string& url, const char* protocols) {
    Set(CURLOPT_URL, url.c_str());
    Set(CURLOPT_PROTOCOLS_STR, protocols);
    Set(CURLOPT_TIMEOUT, kTimeoutSeconds);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_NOPROXY, ("localhost,127.0.0.1,::1," + EnvironmentVariable("no_proxy")).c_str());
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

  // No message quotes the address, which may hold a secret.
  Status Perform(std::string_view flag) {
    const CURLcode code = curl_easy_perform(handle_.get());
    long answer = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &answer);
    if (code == CURLE_OK && answer < 300) return {};
    return Error(codes::kNotDelivered,
                 fmt::format("the server of {} did not take the notice: {}", flag,
                             code == CURLE_OK ? fmt::format("it answered {}", answer)
                                              : curl_easy_strerror(code)),
                 "check that server; the notice will be sent again");
  }

 private:
  std::vector<std::unique_ptr<curl_slist, void (*)(curl_slist*)>> lists_;
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

std::string MailDate() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 40> text{};
  std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S +0000", gmtime_r(&now, &parts));
  return text.data();
}

}  // namespace

Status SendBySmtp(const Mail& mail) {
  DB_TRY(CheckEmail(mail.from));
  DB_TRY(CheckEmail(mail.to));
  Transfer transfer(mail.server, "smtp,smtps");
  const std::string login = EnvironmentVariable("DATABUILD_SMTP_LOGIN");
  if (!login.empty()) transfer.Set(CURLOPT_USERPWD, login.c_str());
  // A password never travels in the clear.
  transfer.Set(CURLOPT_USE_SSL, static_cast<long>(login.empty() ? CURLUSESSL_TRY : CURLUSESSL_ALL));
  transfer.Set(CURLOPT_MAIL_FROM, ("<" + mail.from + ">").c_str());
  transfer.SetList(CURLOPT_MAIL_RCPT, {"<" + mail.to + ">"});
  transfer.SetList(
      CURLOPT_HTTPHEADER,
      {"From: " + mail.from, "To: " + mail.to, "Subject: " + Printable(mail.subject),
       "Date: " + MailDate(), fmt::format("Message-ID: <{}@databuild>", RandomHex(16))});
  const std::unique_ptr<curl_mime, void (*)(curl_mime*)> mime(curl_mime_init(transfer.handle()),
                                                              curl_mime_free);
  curl_mimepart* part = curl_mime_addpart(mime.get());
  curl_mime_data(part, mail.body.data(), mail.body.size());
  curl_mime_type(part, "text/plain; charset=utf-8");
  curl_mime_encoder(part, "base64");
  transfer.Set(CURLOPT_MIMEPOST, mime.get());
  return transfer.Perform("--smtp");
}

Status PostByHttp(const std::string& url, const std::string& json) {
  Transfer transfer(url, "http,https");
  transfer.SetList(CURLOPT_HTTPHEADER, {"Content-Type: application/json"});
  transfer.Set(CURLOPT_POSTFIELDS, json.c_str());
  return transfer.Perform("--webhook");
}

}  // namespace databuild::repository
