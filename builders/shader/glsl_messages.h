// Turns the compiler's log into diagnostics.
#pragma once
#include <string_view>
#include <vector>

#include "builders/job.h"
#include "builders/shader/shader_kind.h"

namespace databuild {

inline constexpr std::string_view kEndlessInclusion = "these files include each other without end";

/// Reads lines such as `2:14: error: ...`, where a file's name is its index in `Job::files`.
std::vector<JobDiagnostic> ParseGlslLog(std::string_view log, ShaderLanguage language);

/// Gives the compiler's or the validator's message a code and a fix.
Diagnostic ExplainError(const std::string& cause, ShaderLanguage language, Position at);

/// The error for HLSL that is right, but beyond glslang.
Diagnostic NeedsDxc(std::string cause, Position at);

/// The error for GLSL that only OpenGL takes. Its fix is `modernize`, or the rule that ships it.
Diagnostic OpenGlOnly(std::string cause, std::string_view modernize, Position at);

}  // namespace databuild
