// A shader's stage and language, from its name and its text.
#pragma once
#include <string>
#include <vector>

#include "builders/job.h"

namespace databuild {

enum class ShaderLanguage : uint8_t { kGlsl, kHlsl };

/// Each stage's name: alone, and with `.glsl` or `.hlsl` after it.
const std::vector<std::string>& ShaderSuffixes();
/// The stage that a suffix or a path ends with, in any letter case; else empty.
std::string ShaderStageOf(std::string_view name);
/// How a shader's name may end, for a fix.
std::string ShaderSuffixesInWords();
/// Whether it is compute or a stage of the vertex pipeline, and not of ray tracing or meshes.
bool IsClassicStage(std::string_view stage);

/// By the suffix of `job.files[file]`, or else by the words in it and in what it includes.
ShaderLanguage DetectLanguage(const Job& job, uint32_t file);

/// Whether the start of a `.mesh` or `.task` file is a shader's, be it a faulty one.
bool IsShaderText(ByteView head);

}  // namespace databuild
