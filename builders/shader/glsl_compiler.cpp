#include "builders/shader/glsl_compiler.h"

#include <fmt/core.h>
#include <glslang/build_info.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <shaderc/shaderc.hpp>

#include "builders/shader/glsl_messages.h"
#include "builders/shader/hlsl_dialect.h"
#include "builders/shader/spirv_module.h"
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
  if (stage == "rgen") return shaderc_raygen_shader;
  if (stage == "rchit") return shaderc_closesthit_shader;
  if (stage == "rmiss") return shaderc_miss_shader;
  if (stage == "rahit") return shaderc_anyhit_shader;
  if (stage == "rint") return shaderc_intersection_shader;
  if (stage == "rcall") return shaderc_callable_shader;
  if (stage == "mesh") return shaderc_mesh_shader;
  if (stage == "task") return shaderc_task_shader;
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
    if (depth > kMaxIncludeDepth) {
      too_deep_ = true;
      return Fail(TooDeep());
    }
    // The preprocessor goes on after an error, and would enter the same loop from every level.
    if (too_deep_) return Answer(strings_.emplace_back(from), "");
    uint32_t from_file = 0;
    std::from_chars(from, from + std::strlen(from), from_file);
    const Result<GlslText> found = resolver_(from_file, name);
    if (!found.ok()) return Fail(found.error().cause);
    open_.resize(depth - 1);
    open_.push_back({found->file, name});
    return Answer(strings_.emplace_back(std::to_string(found->file)), found->text);
  }

  void ReleaseInclude(shaderc_include_result*) override {}

 private:
  struct OpenInclude {
    uint32_t file = 0;
    std::string name;
  };

  // Only the depth tells a loop from one that a guard or an #if will end.
  std::string TooDeep() const {
    const OpenInclude& last = open_[kMaxIncludeDepth - 1];
    std::string chain = last.name;
    for (size_t i = kMaxIncludeDepth - 1; i-- > 0;) {
      chain.insert(0, open_[i].name + " -> ");
      if (open_[i].file == last.file) return fmt::format("{}: {}", kEndlessInclusion, chain);
    }
    return "includes nest more than 64 deep";
  }

  shaderc_include_result* Fail(std::string cause) {
    return Answer("", strings_.emplace_back(std::move(cause)));
  }

  shaderc_include_result* Answer(std::string_view name, std::string_view text) {
    return &answers_.emplace_back(
        shaderc_include_result{name.data(), name.size(), text.data(), text.size(), nullptr});
  }

  const IncludeResolver& resolver_;
  /// The chain that leads to the last file included.
  std::vector<OpenInclude> open_;
  bool too_deep_ = false;
  std::deque<std::string> strings_;
  std::deque<shaderc_include_result> answers_;
};

template <typename T>
GlslResult Collect(const shaderc::CompilationResult<T>& result, ShaderLanguage language,
                   uint32_t file) {
  GlslResult collected;
  collected.ok = result.GetCompilationStatus() == shaderc_compilation_status_success;
  const std::string log = result.GetErrorMessage();
  collected.diagnostics = ParseGlslLog(log, language);
  const auto is_error = [](const JobDiagnostic& item) { return item.diagnostic.is_error(); };
  const bool has_error = std::ranges::any_of(collected.diagnostics, is_error);
  collected.ok = collected.ok && !has_error;
  if (collected.ok) {
    collected.bytes.assign(reinterpret_cast<const char*>(result.cbegin()),
                           reinterpret_cast<const char*>(result.cend()));
  } else if (!has_error) {
    collected.diagnostics.push_back(
        {ExplainError("the compiler failed: " + Printable(Trim(log)), language, {}), file});
  }
  return collected;
}

shaderc::CompileOptions OptionsFor(ShaderLanguage language, shaderc_env_version vulkan) {
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, vulkan);
  if (language == ShaderLanguage::kHlsl) options.SetSourceLanguage(shaderc_source_language_hlsl);
  return options;
}

struct Translation {
  std::string_view text;
  std::string_view stage;
  ShaderLanguage language = ShaderLanguage::kGlsl;
  bool automatic_layout = false;
  uint32_t first_binding = 0;
};

// Not optimized, as shaderc would strip the names first.
GlslResult CompileFor(const Translation& unit, shaderc_env_version vulkan) {
  shaderc::CompileOptions options = OptionsFor(unit.language, vulkan);
  options.SetAutoMapLocations(unit.automatic_layout);
  options.SetAutoBindUniforms(unit.automatic_layout);
  for (const shaderc_uniform_kind kind :
       {shaderc_uniform_kind_image, shaderc_uniform_kind_sampler, shaderc_uniform_kind_texture,
        shaderc_uniform_kind_buffer, shaderc_uniform_kind_storage_buffer,
        shaderc_uniform_kind_unordered_access_view})
    options.SetBindingBase(kind, unit.first_binding);
  return Collect(SharedCompiler().CompileGlslToSpv(unit.text.data(), unit.text.size(),
                                                   KindOf(unit.stage), "0", options),
                 unit.language, 0);
}

const JobDiagnostic* FindMissingLayout(const GlslResult& result) {
  for (const JobDiagnostic& item : result.diagnostics) {
    for (const std::string_view phrase : {"SPIR-V requires location", "layout(binding=X)"}) {
      if (item.diagnostic.is_error() && item.diagnostic.cause.find(phrase) != std::string::npos) {
        return &item;
      }
    }
  }
  return nullptr;
}

// No message says reliably that a newer Vulkan would do, so each is tried. The errors are the
// newest one's, which are about the shader and not about the version.
GlslResult CompileForOldestVulkan(const Translation& unit) {
  constexpr std::pair<shaderc_env_version, spv_target_env> kVulkans[] = {
      {shaderc_env_version_vulkan_1_0, SPV_ENV_VULKAN_1_0},
      {shaderc_env_version_vulkan_1_1, SPV_ENV_VULKAN_1_1},
      {shaderc_env_version_vulkan_1_2, SPV_ENV_VULKAN_1_2}};
  GlslResult result;
  // Scalar layout is a feature of the device, which no version promises.
  std::optional<GlslResult> with_scalar_layout;
  for (const auto& [vulkan, environment] : kVulkans) {
    result = CompileFor(unit, vulkan);
    if (FindMissingLayout(result) != nullptr) return result;
    if (!result.ok) continue;
    const Result<Bytes> optimized = OptimizeSpirv(result.bytes, environment);
    if (optimized.ok()) result.bytes = *optimized;
    const Status valid =
        optimized.ok() ? ValidateSpirv(result.bytes, environment, false) : optimized.error();
    if (valid.ok()) return result;
    if (optimized.ok() && !with_scalar_layout &&
        ValidateSpirv(result.bytes, environment, true).ok())
      with_scalar_layout = result;
    result = {.diagnostics = {{ExplainError(valid.error().cause, unit.language, {})}}};
  }
  return with_scalar_layout.value_or(std::move(result));
}

}  // namespace

std::map<std::string, std::string> GlslLibraryVersions() {
  return {{"shaderc", DATABUILD_SHADERC_VERSION},
          {"glslang", fmt::format("{}.{}.{}", GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR,
                                  GLSLANG_VERSION_PATCH)},
          {"spirv-cross", DATABUILD_SPIRV_CROSS_VERSION},
          {"spirv-tools", DATABUILD_SPIRV_TOOLS_VERSION}};
}

GlslResult PreprocessGlsl(GlslText source, std::string_view stage, ShaderLanguage language,
                          const Defines& defines, const IncludeResolver& resolver) {
  // The newest target, so that no #extension is refused before Compile picks one.
  shaderc::CompileOptions options = OptionsFor(language, shaderc_env_version_vulkan_1_2);
  for (const auto& [name, value] : defines) options.AddMacroDefinition(name, value);
  options.SetIncluder(std::make_unique<Includer>(resolver));
  return Collect(
      SharedCompiler().PreprocessGlsl(source.text.data(), source.text.size(), KindOf(stage),
                                      std::to_string(source.file).c_str(), options),
      language, source.file);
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
  GlslResult strict = CompileForOldestVulkan({text, stage});
  const JobDiagnostic* unplaced = FindMissingLayout(strict);
  if (unplaced == nullptr) return strict;

  // Each stage is numbered alone, so only the author can know that two stages agree.
  GlslResult automatic = CompileForOldestVulkan({text, stage, ShaderLanguage::kGlsl, true});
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

GlslResult CompileHlsl(std::string_view text, std::string_view stage) {
  const Result<std::string> respelled = RespellHlsl(text, stage);
  if (!respelled.ok()) return {.diagnostics = {{respelled.error()}}};
  GlslResult result = CompileForOldestVulkan({*respelled, stage, ShaderLanguage::kHlsl, true});
  // Left alone, glslang gives binding 0 to all that have none, and does not say so.
  const auto numbered_from_one = [&](bool automatic) {
    return CompileFor({*respelled, stage, ShaderLanguage::kHlsl, automatic, 1},
                      shaderc_env_version_vulkan_1_1)
        .bytes;
  };
  if (result.ok && numbered_from_one(true) != numbered_from_one(false)) {
    result.diagnostics.push_back(
        {Warning(codes::kShaderLayout,
                 "missing bindings were assigned in the order of declaration, without regard to "
                 "other stages",
                 "give each resource a register() or [[vk::binding(N)]], and put global variables "
                 "in a cbuffer")});
  }
  return result;
}

}  // namespace databuild
