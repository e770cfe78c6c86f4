#include "runtime/client/errors.h"

#include "core/text.h"

namespace databuild::client {

Diagnostic Cancelled() { return Error("interrupted", "the request was cancelled", ""); }

Diagnostic NoSuchPackage(const std::string& name) {
  return Error("no-such-package", "there is no package '" + name + "'",
               "see `databuild package list`");
}

databuild_status StatusFor(const Diagnostic& error) {
  const std::string& code = error.code;
  if (code == "usage" || code == "bad-key") return DATABUILD_INVALID;
  if (code.starts_with("no-such-") || code == "no-manifest" || code == "missing-blob" ||
      code == "missing-bundle" || code == "wrong-key")
    return DATABUILD_NOT_FOUND;
  if (code == "missing-key") return DATABUILD_LOCKED;
  if (code == "damaged-file" || code == "bad-bundle" || code == "bad-manifest" ||
      code == "newer-format")
    return DATABUILD_DAMAGED;
  if (code.ends_with("-unavailable") || code == "io" || code == "database" || code == "interrupted")
    return DATABUILD_UNAVAILABLE;
  if (code == "bad-token" || code == "forbidden") return DATABUILD_DENIED;
  return DATABUILD_FAILED;
}

std::string MessageFor(const Diagnostic& error) { return std::string(Trim(Format(error))); }

}  // namespace databuild::client
