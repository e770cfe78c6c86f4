#include "core/curl/server_check.h"

#include <fmt/core.h>
#include <openssl/x509.h>

namespace databuild {
namespace {

// What OpenSSL makes of plain text, before and since its version 3.2.
bool IsPlainAnswer(std::string_view detail) {
  return detail.find("wrong version number") != std::string_view::npos ||
         detail.find("packet length too long") != std::string_view::npos;
}

}  // namespace

void ServerCheck::Prepare(CURL* handle) {
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, detail_.data());
  curl_easy_setopt(handle, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  if (authorities_.empty()) {
    curl_easy_setopt(handle, CURLOPT_SSL_OPTIONS, static_cast<long>(CURLSSLOPT_NATIVE_CA));
    return;
  }
  curl_blob blob{authorities_.data(), authorities_.size(), CURL_BLOB_COPY};
  curl_easy_setopt(handle, CURLOPT_CAINFO_BLOB, &blob);
  // Or the system's authorities would be believed as well.
  curl_easy_setopt(handle, CURLOPT_CAINFO, nullptr);
  curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);
}

Status ServerCheck::Explain(CURL* handle, CURLcode code, std::string_view server) const {
  if (code == CURLE_SSL_CONNECT_ERROR && IsPlainAnswer(detail_.data())) {
    return Error(codes::kBadAddress, fmt::format("{} does not start with TLS", server),
                 "check the scheme and the port, or give the server a certificate");
  }
  if (code == CURLE_SSL_CACERT_BADFILE) {
    return Error(codes::kBadCertificate,
                 authorities_.empty() ? "this machine's list of authorities cannot be read"
                                      : "one of the authorities' certificates is damaged",
                 fmt::format("name a PEM file with {}", option_));
  }
  if (code != CURLE_PEER_FAILED_VERIFICATION) return {};

  const auto fault = [&](std::string_view what, std::string fix) {
    return Error(codes::kBadCertificate, fmt::format("the certificate of {} {}", server, what),
                 std::move(fix));
  };
  long verdict = X509_V_OK;
  curl_easy_getinfo(handle, CURLINFO_SSL_VERIFYRESULT, &verdict);
  switch (verdict) {
    // libcurl checks the name itself, once OpenSSL has passed the chain.
    case X509_V_OK:
    case X509_V_ERR_UNSPECIFIED:
      return fault("is for another name",
                   "use a name or an address that it lists, or add this one to it");
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return fault("has expired, or its authority's has",
                   "renew it, or correct this machine's clock");
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return fault("is not valid yet", "correct this machine's clock");
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_CERT_SIGNATURE_FAILURE:
      return fault(authorities_.empty() ? "is from no authority that this machine trusts"
                                        : "is not from the authority that was named",
                   fmt::format("name its authority's certificate with {}", option_));
    default:
      return fault(fmt::format("is refused: {}", X509_verify_cert_error_string(verdict)),
                   "give the server another");
  }
}

// A server without TLS may take a handshake for half a line, and wait for the rest.
std::string FixForSilence(std::string_view url) {
  return fmt::format(
      "check the address, and that the server still runs{}",
      url.starts_with("https:") ? "; if it does not start with TLS, write http://" : "");
}

}  // namespace databuild
