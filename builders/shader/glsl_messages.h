// Turns the compiler's log into diagnostics.
#pragma once
#include <string_view>
#include <vector>

#include "builders/job.h"

namespace databuild {

inline constexpr std::string_view kEndlessInclusion = "these files include each other without end";

/// Reads lines such as `2:14: error: ...`, where a file's name is its index in `Job::files`.
std::vector<JobDiagnostic> ParseGlslLog(std::string_view log);

/// The error for GLSL that only OpenGL takes. Its fix is `modernize`, or the rule that ships it.
Diagnostic OpenGlOnly(std::string cause, std::string_view modernize, Position at);

}  // namespace databuild
