#include "builders/shader/glsl_compiler.h"

#include <fmt/core.h>
#include <glslang/build_info.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <shaderc/shaderc.hpp>
#include <spirv-tools/libspirv.hpp>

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
  // This also strips the names.
  options.SetOptimizationLevel(shaderc_optimization_level_performance);
  options.SetAutoMapLocations(automatic_layout);
  options.SetAutoBindUniforms(automatic_layout);
  return Collect(
      SharedCompiler().CompileGlslToSpv(text.data(), text.size(), KindOf(stage), "0", options), 0);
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

// shaderc validates only before it optimizes, and leaves out the layout of blocks.
Status ValidateSpirv(ByteView module, spv_target_env environment, bool scalar_layout) {
  std::vector<uint32_t> words(module.size() / sizeof(uint32_t));
  module.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint32_t));
  std::string cause;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { cause = Split(message, '\n').front(); });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(scalar_layout);
  if (tools.Validate(words.data(), words.size(), options)) return {};
  return Error(codes::kShaderCompile, "Vulkan would refuse this shader: " + Printable(cause),
               "correct the GLSL");
}

// No message says reliably that a newer Vulkan would do, so each is tried. The errors are the
// newest one's, which are about the shader and not about the version.
GlslResult CompileForOldestVulkan(std::string_view text, std::string_view stage,
                                  bool automatic_layout) {
  constexpr std::pair<shaderc_env_version, spv_target_env> kVulkans[] = {
      {shaderc_env_version_vulkan_1_0, SPV_ENV_VULKAN_1_0},
      {shaderc_env_version_vulkan_1_1, SPV_ENV_VULKAN_1_1},
      {shaderc_env_version_vulkan_1_2, SPV_ENV_VULKAN_1_2}};
  GlslResult result;
  // Scalar layout is a feature of the device, which no version promises.
  std::optional<GlslResult> with_scalar_layout;
  for (const auto& [vulkan, environment] : kVulkans) {
    result = CompileFor(text, stage, vulkan, automatic_layout);
    if (FindMissingLayout(result) != nullptr) return result;
    if (!result.ok) continue;
    const Status valid = ValidateSpirv(result.bytes, environment, false);
    if (valid.ok()) return result;
    if (!with_scalar_layout && ValidateSpirv(result.bytes, environment, true).ok())
      with_scalar_layout = result;
    result = {.diagnostics = {{valid.error()}}};
  }
  return with_scalar_layout.value_or(std::move(result));
}

}  // namespace

const std::vector<std::string>& ShaderSuffixes() {
  static const std::vector<std::string> suffixes = [] {
    std::vector<std::string> all = {"vert", "frag", "comp", "geom", "tesc", "tese"};
    for (const std::string& stage : std::vector(all)) all.push_back(stage + ".glsl");
    return all;
  }();
  return suffixes;
}

std::string ShaderStageOf(std::string_view name) {
  const std::string dotted = "." + AsciiLower(name);
  for (const std::string& suffix : ShaderSuffixes()) {
    if (dotted.ends_with("." + suffix)) return suffix.substr(0, suffix.find('.'));
  }
  return "";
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
  const JobDiagnostic* unplaced = FindMissingLayout(strict);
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
