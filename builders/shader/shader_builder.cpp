#include "builders/shader/shader_builder.h"

#include <fmt/core.h>

#include "builders/shader/glsl_source.h"
#include "builders/shader/permutation.h"
#include "core/text.h"

namespace databuild {
namespace {

BuilderInfo Describe() {
  BuilderInfo info{.type = "Shader",
                   .type_id = kShaderType,
                   .suffixes = ShaderSuffixes(),
                   .output_suffix = "spv",
                   .versions = GlslLibraryVersions(),
                   .feeder_suffixes = {"glsl"},
                   .scans = true,
                   .splits = true,
                   .isolated = true,
                   .counter = "shaders_compiled",
                   .facts = {"stage", "spirv"},
                   .distributable = true};
  info.versions["builder"] = "2";
  info.versions["permutation"] = kPermutationVersion;
  return info;
}

// A rule can give the type to a file of any name.
Result<std::string> StageOf(const std::string& suffix) {
  if (std::string stage = ShaderStageOf(suffix); !stage.empty()) return stage;
  return Error(codes::kShaderStage, fmt::format("the suffix '{}' names no shader stage", suffix),
               "end the file's name with one of: " + Join(ShaderSuffixes(), ", "));
}

std::string SpirvVersion(ByteView module) {
  const auto version = LoadRaw<uint32_t>(module, 4);
  return fmt::format("{}.{}", version >> 16 & 0xFF, version >> 8 & 0xFF);
}

class ShaderBuilder : public Builder {
 public:
  ShaderBuilder() : Builder(Describe()) {}

  Result<ScanOutput> Scan(const ScanInput& input) const override { return ScanGlsl(input.bytes); }

  Result<SplitOutput> Split(const Job& job) const override {
    DB_ASSIGN(const std::string stage, StageOf(job.source().suffix));
    SplitOutput output;
    if (auto part = MakePermutation(job, 0, stage, {}, output.diagnostics)) {
      output.parts.push_back(*std::move(part));
    }
    return output;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    const InputFile& source = job.source();
    DB_ASSIGN(const std::string stage, StageOf(source.suffix));
    GlslResult result = CompileGlsl(source.bytes, stage);
    CompileOutput output{.bytes = std::move(result.bytes),
                         .diagnostics = std::move(result.diagnostics)};
    if (result.ok) {
      output.facts.Set("stage", stage);
      output.facts.Set("spirv", SpirvVersion(output.bytes));
    }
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
