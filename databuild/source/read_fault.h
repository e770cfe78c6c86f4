#pragma once
#include <string>

#include "core/diagnostic.h"

namespace databuild {

inline constexpr char kSidecarTooLarge[] = "its sidecar is over 1 MiB";
inline constexpr char kPastItsLimit[] = "it is larger than its type allows, so it was not read";
inline constexpr char kSidecarNoFile[] =
    "its sidecar is a folder, or a link that dangles or leaves the project";

/// The diagnostic for a SourceFile's `read_error`, which holds only the cause.
inline Diagnostic ReadFault(const std::string& cause) {
  if (cause == kSidecarNoFile)
    return Error(codes::kUnreadable, cause, "restore the sidecar, or remove it");
  if (cause == kPastItsLimit)
    return Error(codes::kTooLarge, cause, R"(split it, or give it the rule `type = "Raw"`)");
  return cause == kSidecarTooLarge
             ? Error(codes::kTooLarge, cause, "shorten it")
             : Error(codes::kUnreadable, cause, "check the file and its permissions");
}

}  // namespace databuild
