#pragma once
#include <curl/curl.h>

#include <array>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// Has libcurl check a server's certificate, and says what was wrong with it. It must outlive
/// the one handle that it is for.
class ServerCheck {
 public:
  /// `authorities` is PEM, or empty for the system's. `option` is how a user names them.
  ServerCheck(Bytes authorities, std::string option)
      : authorities_(std::move(authorities)), option_(std::move(option)) {}

  /// Before a transfer, and again after the handle is reset.
  void Prepare(CURL* handle);
  /// An error if the transfer failed for what trying again cannot mend: a bad certificate, or a
  /// server without TLS. `server` is what to call it.
  Status Explain(CURL* handle, CURLcode code, std::string_view server) const;

 private:
  Bytes authorities_;
  std::string option_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
};

/// What to try when nothing answers at `url`.
std::string FixForSilence(std::string_view url);

}  // namespace databuild
