#include "builders/shader/glsl_compiler.h"

#include <fmt/core.h>
#include <glslang/build_info.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <shaderc/shaderc.hpp>

#include "builders/shader/glsl_messages.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kMaxIncludeDepth = 64;

shaderc_shader_kind KindOf(std::string_view stage) {
  if (stage == "vert") return shaderc_vertex_shader;
  if (stage == "frag") return shaderc_fragment_shader;
  if (stage == "geom") return shaderc_geometry_shader;
  if (stage == "tesc") return shaderc_tess_control_shader;
  if (stage == "tese") return shaderc_tess_evaluation_shader;
  return shaderc_compute_shader;
}

// While a compiler lives, glslang keeps its tables of built-ins, which are slow to make.
const shaderc::Compiler& SharedCompiler() {
  static const auto* const compiler = new shaderc::Compiler;
  return *compiler;
}

class Includer : public shaderc::CompileOptions::IncluderInterface {
 public:
  explicit Includer(const IncludeResolver& resolver) : resolver_(resolver) {}

  shaderc_include_result* GetInclude(const char* name, shaderc_include_type, const char* from,
                                     size_t depth) override {
    if (depth > kMaxIncludeDepth) return Fail("includes nest more than 64 deep");
    uint32_t from_file = 0;
    std::from_chars(from, from + std::strlen(from), from_file);
    const Result<GlslText> found = resolver_(from_file, name);
    if (!found.ok()) return Fail(found.error().cause);
    return Answer(strings_.emplace_back(std::to_string(found->file)), found->text);
  }

  void ReleaseInclude(shaderc_include_result*) override {}

 private:
  shaderc_include_result* Fail(std::string cause) {
    return Answer("", strings_.emplace_back(std::move(cause)));
  }

  shaderc_include_result* Answer(std::string_view name, std::string_view text) {
    return &answers_.emplace_back(
        shaderc_include_result{name.data(), name.size(), text.data(), text.size(), nullptr});
  }

  const IncludeResolver& resolver_;
  std::deque<std::string> strings_;
  std::deque<shaderc_include_result> answers_;
};

template <typename T>
GlslResult Collect(const shaderc::CompilationResult<T>& result, uint32_t file) {
  GlslResult collected;
  collected.ok = result.GetCompilationStatus() == shaderc_compilation_status_success;
  const std::string log = result.GetErrorMessage();
  collected.diagnostics = ParseGlslLog(log);
  const auto is_error = [](const JobDiagnostic& item) { return item.diagnostic.is_error(); };
  if (collected.ok) {
    collected.bytes.assign(reinterpret_cast<const char*>(result.cbegin()),
                           reinterpret_cast<const char*>(result.cend()));
  } else if (std::ranges::none_of(collected.diagnostics, is_error)) {
    collected.diagnostics.push_back(
        {Error(codes::kShaderCompile, "the compiler failed: " + Printable(Trim(log)),
               "correct the GLSL"),
         file});
  }
  return collected;
}

GlslResult CompileFor(std::string_view text, std::string_view stage, shaderc_env_version vulkan,
                      bool automatic_layout) {
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, vulkan);
  // This also validates the module and strips its names.
  options.SetOptimizationLevel(shaderc_optimization_level_performance);
  options.SetAutoMapLocations(automatic_layout);
  options.SetAutoBindUniforms(automatic_layout);
  return Collect(
      SharedCompiler().CompileGlslToSpv(text.data(), text.size(), KindOf(stage), "0", options), 0);
}

const JobDiagnostic* FindError(const GlslResult& result,
                               std::initializer_list<std::string_view> phrases) {
  for (const JobDiagnostic& item : result.diagnostics) {
    for (const std::string_view phrase : phrases) {
      if (item.diagnostic.is_error() && item.diagnostic.cause.find(phrase) != std::string::npos) {
        return &item;
      }
    }
  }
  return nullptr;
}

GlslResult CompileForOldestVulkan(std::string_view text, std::string_view stage,
                                  bool automatic_layout) {
  GlslResult result;
  for (const shaderc_env_version vulkan :
       {shaderc_env_version_vulkan_1_0, shaderc_env_version_vulkan_1_1,
        shaderc_env_version_vulkan_1_2}) {
    result = CompileFor(text, stage, vulkan, automatic_layout);
    if (FindError(result, {"requires SPIR-V 1.", "requires SPIR-V version",
                           "not supported for current targeted SPIR-V"}) == nullptr) {
      break;
    }
  }
  return result;
}

}  // namespace

const std::vector<std::string>& ShaderStages() {
  static const std::vector<std::string> stages = {"vert", "frag", "comp", "geom", "tesc", "tese"};
  return stages;
}

bool IsShaderStage(std::string_view suffix) {
  return std::ranges::find(ShaderStages(), suffix) != ShaderStages().end();
}

std::map<std::string, std::string> GlslLibraryVersions() {
  return {{"shaderc", DATABUILD_SHADERC_VERSION},
          {"glslang", fmt::format("{}.{}.{}", GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR,
                                  GLSLANG_VERSION_PATCH)},
          {"spirv-tools", DATABUILD_SPIRV_TOOLS_VERSION}};
}

GlslResult PreprocessGlsl(GlslText source, std::string_view stage, const Defines& defines,
                          const IncludeResolver& resolver) {
  shaderc::CompileOptions options;
  // The newest target, so that no #extension is refused before Compile picks one.
  options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
  for (const auto& [name, value] : defines) options.AddMacroDefinition(name, value);
  options.SetIncluder(std::make_unique<Includer>(resolver));
  return Collect(
      SharedCompiler().PreprocessGlsl(source.text.data(), source.text.size(), KindOf(stage),
                                      std::to_string(source.file).c_str(), options),
      source.file);
}

GlslResult CompileGlsl(std::string_view text, std::string_view stage) {
  // Before GLSL 4.20 the compiler lets these pass, as plain outputs that mean something else.
  for (const std::string_view name : {"gl_FragColor", "gl_FragData"}) {
    const size_t at = text.find(fmt::format("\n{}\n", name));
    if (at == std::string_view::npos) continue;
    return {.diagnostics = {{OpenGlOnly(fmt::format("Vulkan has no {}", name),
                                        "declare an `out vec4` and write to it",
                                        {PositionAt(text, at + 1).line, 0})}}};
  }
  GlslResult strict = CompileForOldestVulkan(text, stage, false);
  const JobDiagnostic* unplaced =
      FindError(strict, {"SPIR-V requires location", "layout(binding=X)"});
  if (unplaced == nullptr) return strict;

  // Each stage is numbered alone, so only the author can know that two stages agree.
  GlslResult automatic = CompileForOldestVulkan(text, stage, true);
  if (automatic.ok) {
    automatic.diagnostics.push_back(
        {Warning(codes::kShaderLayout,
                 "missing locations and bindings were assigned in the order of declaration, "
                 "without regard to other stages",
                 "add layout(location = N) to inputs and outputs, and layout(binding = N) to "
                 "uniforms and buffers",
                 unplaced->diagnostic.at)});
  }
  return automatic;
}

}  // namespace databuild
