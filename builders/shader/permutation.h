// A shader with its includes and defines applied, as text that is equal whenever the code is.
#pragma once
#include <optional>

#include "builders/job.h"
#include "builders/shader/glsl_compiler.h"

namespace databuild {

/// Must go up when the canonical text changes. Part of Shader's and Material's compiler IDs.
inline constexpr const char* kPermutationVersion = "1";

/// Preprocesses `job.files[file]` into an unnamed Shader part. Its text has one token or directive
/// a line, so neither comments nor layout show in it, and `origins` places every token.
/// Appends to `diagnostics`, which hold an error when there is no part.
std::optional<Part> MakePermutation(const Job& job, uint32_t file, std::string_view stage,
                                    ShaderLanguage language, const Defines& defines,
                                    std::vector<JobDiagnostic>& diagnostics);

ShaderLanguage LanguageOfPermutation(std::string_view text);

}  // namespace databuild
