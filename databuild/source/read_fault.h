#pragma once
#include <string>

#include "core/diagnostic.h"

namespace databuild {

inline constexpr char kSidecarTooLarge[] = "its sidecar is over 1 MiB";

/// The diagnostic for a SourceFile's `read_error`, which holds only the cause.
inline Diagnostic ReadFault(const std::string& cause) {
  return cause == kSidecarTooLarge
             ? Error("too-large", cause, "shorten it")
             : Error("unreadable", cause, "check the file and its permissions");
}

}  // namespace databuild
