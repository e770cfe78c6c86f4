#include "builders/shader/shader_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/shader/glsl_source.h"
#include "builders/shader/permutation.h"
#include "builders/shader/reflection.h"
#include "builders/shader/spirv_module.h"
#include "formats/shader_reflection.h"

namespace databuild {
namespace {

BuilderInfo Describe() {
  BuilderInfo info{.type = "Shader",
                   .type_id = kShaderType,
                   .suffixes = ShaderSuffixes(),
                   .output_suffix = "spv",
                   .settings = {{"language", std::string("auto"), {"auto", "glsl", "hlsl"}}},
                   .versions = GlslLibraryVersions(),
                   .feeder_suffixes = {"glsl", "hlsl", "hlsli"},
                   .scans = true,
                   .splits = true,
                   .isolated = true,
                   .counter = "shaders_compiled",
                   .facts = {"stage", "spirv", "language", "bindings", "textures", "inputs",
                             "outputs", "push_constant_bytes", "group_threads"},
                   .distributable = true,
                   .shared_suffixes = {"mesh", "task"},
                   .size_limits = {{"", kMaxShaderBytes}},
                   .text_suffixes = {""}};
  info.versions["builder"] = "3";
  info.versions["permutation"] = kPermutationVersion;
  return info;
}

// A rule can give the type to a file of any name.
Result<std::string> StageOf(const std::string& suffix) {
  if (std::string stage = ShaderStageOf(suffix); !stage.empty()) return stage;
  return Error(codes::kShaderStage, fmt::format("the suffix '{}' names no shader stage", suffix),
               "end the file's name with " + ShaderSuffixesInWords());
}

std::string SpirvVersion(ByteView module) {
  const auto version = LoadRaw<uint32_t>(module, 4);
  return fmt::format("{}.{}", version >> 16 & 0xFF, version >> 8 & 0xFF);
}

ShaderLanguage LanguageOf(const Job& job) {
  const std::string_view chosen = job.settings.String("language");
  if (chosen == "glsl") return ShaderLanguage::kGlsl;
  return chosen == "hlsl" ? ShaderLanguage::kHlsl : DetectLanguage(job, 0);
}

void AddReflectedFacts(const Json& reflection, Settings& facts) {
  for (const char* list : {"bindings", "inputs", "outputs"})
    facts.Set(list, static_cast<int64_t>(reflection[list].items.size()));
  int64_t textures = 0;
  for (const Json& binding : reflection["bindings"].items) {
    const std::string& type = binding["type"].text;
    if (type == "combined_image_sampler" || type == "sampled_image")
      textures += std::max<int64_t>(binding["count"].AsInt().value_or(1), 1);
  }
  facts.Set("textures", textures);
  facts.Set("push_constant_bytes", reflection["push_constants"]["size"].AsInt().value_or(0));
  int64_t threads = reflection["group_size"].is_null() ? 0 : 1;
  for (const Json& axis : reflection["group_size"].items) threads *= axis.AsInt().value_or(1);
  facts.Set("group_threads", threads);
}

// Direct3D numbers b, t, s and u registers apart, and Vulkan does not.
void WarnOfSharedRegisters(const Json& reflection, std::vector<JobDiagnostic>& diagnostics) {
  const std::vector<Json>& bindings = reflection["bindings"].items;
  for (size_t i = 1; i < bindings.size(); ++i) {
    const Json& first = bindings[i - 1];
    const Json& second = bindings[i];
    if (first["set"].text != second["set"].text || first["binding"].text != second["binding"].text)
      continue;
    // One combined image sampler serves both.
    if (first["type"].text == "sampled_image" && second["type"].text == "sampler") continue;
    diagnostics.push_back({Warning(
        codes::kShaderLayout,
        fmt::format("'{}' and '{}' both have binding {} of set {}", first["name"].text,
                    second["name"].text, first["binding"].text, first["set"].text),
        "Vulkan ignores a register's letter: give each its own number, or [[vk::binding(N)]]")});
  }
}

class ShaderBuilder : public Builder {
 public:
  ShaderBuilder() : Builder(Describe()) {}

  bool Recognizes(std::string_view, ByteView head) const override { return IsShaderText(head); }

  Result<ScanOutput> Scan(const ScanInput& input) const override { return ScanGlsl(input.bytes); }

  Result<SplitOutput> Split(const Job& job) const override {
    DB_ASSIGN(const std::string stage, StageOf(job.source().suffix));
    SplitOutput output;
    if (auto part = MakePermutation(job, 0, stage, LanguageOf(job), {}, output.diagnostics)) {
      output.parts.push_back(*std::move(part));
    }
    return output;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    const InputFile& source = job.source();
    DB_ASSIGN(const std::string stage, StageOf(source.suffix));
    const bool hlsl = LanguageOfPermutation(source.bytes) == ShaderLanguage::kHlsl;
    GlslResult result = hlsl ? CompileHlsl(source.bytes, stage) : CompileGlsl(source.bytes, stage);
    CompileOutput output{.diagnostics = std::move(result.diagnostics)};
    if (!result.ok) return output;
    DB_ASSIGN(const Json reflection, Reflect(result.bytes, stage));
    DB_ASSIGN(const Bytes stripped, StripSpirvNames(result.bytes));
    output.bytes = WithReflection(stripped, WriteJson(reflection));
    if (hlsl) WarnOfSharedRegisters(reflection, output.diagnostics);
    output.facts.Set("stage", stage);
    output.facts.Set("spirv", SpirvVersion(output.bytes));
    output.facts.Set("language", std::string(hlsl ? "hlsl" : "glsl"));
    AddReflectedFacts(reflection, output.facts);
    return output;
  }

  Cost Estimate(ByteView, uint64_t size, const Settings&) const override {
    return {.microseconds = 3000 + size * 10, .memory_bytes = (uint64_t{32} << 20) + size * 500};
  }

  Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const override {
    return RewriteGlsl(input.bytes, renames);
  }
};

}  // namespace

std::unique_ptr<Builder> MakeShaderBuilder() { return std::make_unique<ShaderBuilder>(); }

}  // namespace databuild
