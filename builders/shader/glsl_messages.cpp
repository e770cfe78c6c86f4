#include "builders/shader/glsl_messages.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>

#include "core/text.h"

namespace databuild {
namespace {

struct OpenGlSign {
  std::string_view message;
  std::string_view modernize;
};

constexpr OpenGlSign kOpenGlSigns[] = {
    {"non-opaque uniforms outside a block", "move the uniform into a uniform block"},
    {"'gl_VertexID'", "use gl_VertexIndex"},
    {"'gl_InstanceID'", "use gl_InstanceIndex"},
    {"'attribute' : no longer supported", "declare it with `in`"},
    {"'varying' : no longer supported", "declare it with `in` or `out`"},
    {"'attribute' : Reserved word", "declare it with `in`"},
    {"'varying' : Reserved word", "declare it with `in` or `out`"},
    {"'sampler/image' : cannot construct", "call texture() in place of texture2D() and the like"},
    {"when using GLSL for Vulkan", "port it to GLSL for Vulkan"},
    {"not allowed when generating SPIR-V", "port it to GLSL for Vulkan"},
};

// The compiler knows nothing of the fixed-function built-ins when it targets Vulkan.
bool IsOpenGlBuiltIn(std::string_view cause) {
  for (const std::string_view name :
       {"'gl_ModelView",     "'gl_Projection",     "'gl_Normal", "'gl_Texture",   "'gl_TexCoord'",
        "'gl_MultiTexCoord", "'gl_Vertex'",        "'gl_Color'", "'gl_Secondary", "'gl_FrontColor'",
        "'gl_BackColor'",    "'gl_FrontMaterial'", "'gl_Light",  "'gl_Fog",       "'gl_ClipVertex'",
        "'gl_DepthRange'",   "'ftransform'",       "'texture1D", "'texture2D",    "'texture3D",
        "'textureCube",      "'shadow2D"}) {
    if (cause.starts_with(name)) return true;
  }
  return false;
}

// Words of Shader Model 6 and of tiled resources, which glslang reports as mistakes.
constexpr std::string_view kDxcWords[] = {"NonUniformResourceIndex", "CheckAccessFullyMapped",
                                          "GetAttributeAtVertex", "ResourceDescriptorHeap",
                                          "SamplerDescriptorHeap"};

bool Mentions(std::string_view cause, std::string_view words) {
  return cause.find(words) != std::string_view::npos;
}

bool IsLocationConflict(std::string_view cause) {
  return Mentions(cause, "conflicting") && Mentions(cause, "location assignment");
}

// For HLSL glslang only warns, and makes a shader that does nothing.
constexpr std::string_view kNoHlslEntryPoint = "Entry point not found";

constexpr std::string_view kUnknownExtension = "extension not supported";

Diagnostic ExplainHlsl(const std::string& cause, Position at) {
  for (const std::string_view word : kDxcWords) {
    if (Mentions(cause, word)) return NeedsDxc(fmt::format("glslang has no {}", word), at);
  }
  if (constexpr std::string_view kMethod = "'__BI_"; cause.starts_with(kMethod)) {
    const std::string name = cause.substr(kMethod.size(), cause.find('\'', 1) - kMethod.size());
    return Error(
        codes::kShaderCompile, fmt::format("glslang has no {}() that takes these arguments", name),
        "correct them; for the forms with a clamp or a status, run DXC as a [[command]]", at);
  }
  if (Mentions(cause, kNoHlslEntryPoint)) {
    return Error(codes::kShaderCompile, "the shader has no main()",
                 "name the entry point main, as `#define VSMain main` does; or name a file that is "
                 "only included NAME.hlsli",
                 at);
  }
  if (IsLocationConflict(cause)) {
    return Error(codes::kShaderLayout, "two inputs or two outputs get the same location",
                 "give each its own [[vk::location(N)]]; glslang gives that one location to every "
                 "element of an array, so write an array as separate members",
                 at);
  }
  return Error(codes::kShaderCompile, cause,
               "correct the HLSL; if it needs Shader Model 6, run DXC as a [[command]]", at);
}

Diagnostic ExplainGlsl(const std::string& cause, Position at) {
  for (const OpenGlSign& sign : kOpenGlSigns) {
    if (Mentions(cause, sign.message)) return OpenGlOnly(cause, sign.modernize, at);
  }
  if (IsOpenGlBuiltIn(cause)) return OpenGlOnly(cause, "port it to GLSL for Vulkan", at);
  if (Mentions(cause, kUnknownExtension)) {
    return Error(codes::kShaderCompile, cause,
                 "correct its name; if it is newer than glslang, run a compiler that has it as a "
                 "[[command]]",
                 at);
  }
  if (Mentions(cause, "Missing entry point")) {
    return Error(codes::kShaderCompile, "the shader has no main()",
                 "add `void main()`, or name a file that is only included NAME.glsl, with no stage",
                 at);
  }
  if (IsLocationConflict(cause)) {
    return Error(codes::kShaderLayout, "two inputs or two outputs have the same location",
                 "give each its own layout(location = N)", at);
  }
  return Error(codes::kShaderCompile, cause, "correct the GLSL", at);
}

uint32_t ParseNumber(std::string_view text) {
  uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string Tidy(std::string_view message) {
  if (message.starts_with("'' : ")) message.remove_prefix(5);
  std::string tidy;
  for (const char c : Trim(message)) {
    if (c != ' ' || !tidy.ends_with(' ')) tidy += c;
  }
  return Printable(tidy);
}

std::optional<JobDiagnostic> ParseLine(std::string_view line, ShaderLanguage language) {
  const std::vector<std::string_view> pieces = Split(line, ':');
  // The line's number is absent from messages about the whole file.
  for (size_t i = 1; i <= 2 && i + 1 < pieces.size(); ++i) {
    const bool warning = pieces[i] == " warning";
    if (!warning && !pieces[i].ends_with(" error")) continue;
    const std::string cause = Tidy(Trim(line.substr(pieces[i + 1].data() - line.data())));
    if (cause == "compilation terminated") return std::nullopt;
    const Position at{i == 2 ? ParseNumber(pieces[1]) : 0, 0};
    const char* fix = language == ShaderLanguage::kHlsl ? "correct the HLSL" : "correct the GLSL";
    return JobDiagnostic{warning && !Mentions(cause, kNoHlslEntryPoint)
                             ? Warning(codes::kShaderWarning, cause, fix, at)
                             : ExplainError(cause, language, at),
                         ParseNumber(pieces[0])};
  }
  return std::nullopt;
}

}  // namespace

Diagnostic OpenGlOnly(std::string cause, std::string_view modernize, Position at) {
  return Error(codes::kShaderOpengl, std::move(cause),
               fmt::format("{}; or, to ship GLSL for OpenGL as it is, add a [[rule]] that matches "
                           "the file, with type = \"Raw\"",
                           modernize),
               at);
}

Diagnostic NeedsDxc(std::string cause, Position at) {
  return Error(codes::kShaderCompile, std::move(cause),
               "write this shader in GLSL, or run DXC as a [[command]]; to ship it as it is, add a "
               "[[rule]] that matches the file, with type = \"Raw\"",
               at);
}

Diagnostic ExplainError(const std::string& cause, ShaderLanguage language, Position at) {
  if (const size_t start = cause.find(kEndlessInclusion); start != std::string::npos) {
    return Error(codes::kShaderInclude,
                 cause.substr(start, cause.rfind(" for header name") - start),
                 "begin each with #pragma once, or put it inside an #ifndef guard", at);
  }
  if (cause.starts_with("'#include'")) {
    return Error(codes::kShaderInclude, cause,
                 "name a file beside this one, or under the assets folder, in quotes", at);
  }
  return language == ShaderLanguage::kHlsl ? ExplainHlsl(cause, at) : ExplainGlsl(cause, at);
}

std::vector<JobDiagnostic> ParseGlslLog(std::string_view log, ShaderLanguage language) {
  std::vector<JobDiagnostic> diagnostics;
  for (const std::string_view line : Split(log, '\n')) {
    const std::optional<JobDiagnostic> parsed = ParseLine(line, language);
    if (!parsed) continue;
    diagnostics.push_back(*parsed);
    // What follows these would blame code that is right.
    if (parsed->diagnostic.is_error() &&
        (language == ShaderLanguage::kHlsl || Mentions(line, kUnknownExtension)))
      break;
  }
  return diagnostics;
}

}  // namespace databuild
