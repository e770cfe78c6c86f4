#include "builders/shader/shader_kind.h"

#include <algorithm>

#include "builders/shader/glsl_source.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild {
namespace {

constexpr std::string_view kClassicStages[] = {"vert", "frag", "comp", "geom", "tesc", "tese"};
constexpr std::string_view kNewerStages[] = {"rgen", "rchit", "rmiss", "rahit",
                                             "rint", "rcall", "mesh",  "task"};

std::vector<std::string> AllStages() {
  std::vector<std::string> stages(std::begin(kClassicStages), std::end(kClassicStages));
  stages.insert(stages.end(), std::begin(kNewerStages), std::end(kNewerStages));
  return stages;
}

struct LanguageSigns {
  bool hlsl_only = false;
  bool glsl_only = false;
  /// GLSL that shares code with HLSL defines these as macros.
  bool hlsl_types = false;
};

void NoteSigns(std::string_view text, LanguageSigns& signs) {
  constexpr std::string_view kKeywords[] = {"cbuffer", "numthreads", "SamplerState",
                                            "RaytracingAccelerationStructure"};
  constexpr std::string_view kTypes[] = {"float2", "float3", "float4", "float4x4", "half4"};
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = start;
    while (end < text.size() && IsGlslWordCharacter(text[end])) ++end;
    const std::string_view word = text.substr(start, end - start);
    signs.hlsl_only |=
        AsciiLower(word.substr(0, 3)) == "sv_" || std::ranges::count(kKeywords, word) > 0;
    signs.hlsl_only |= text.substr(start).starts_with("vk::");
    signs.glsl_only |= word.starts_with("gl_");
    signs.hlsl_types |= std::ranges::count(kTypes, word) > 0;
  }
}

}  // namespace

const std::vector<std::string>& ShaderSuffixes() {
  static const std::vector<std::string> suffixes = [] {
    std::vector<std::string> all;
    for (const std::string& stage : AllStages())
      all.insert(all.end(), {stage, stage + ".glsl", stage + ".hlsl"});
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

std::string ShaderSuffixesInWords() {
  return "one of " + Join(AllStages(), ", ") + ", alone or before .glsl or .hlsl";
}

bool IsClassicStage(std::string_view stage) {
  return std::ranges::count(kClassicStages, stage) > 0;
}

ShaderLanguage DetectLanguage(const Job& job, uint32_t file) {
  if (job.files[file].suffix.ends_with("hlsl")) return ShaderLanguage::kHlsl;
  if (job.files[file].suffix.ends_with("glsl")) return ShaderLanguage::kGlsl;
  LanguageSigns signs;
  std::vector<uint32_t> reached = {file};
  for (size_t next = 0; next < reached.size(); ++next) {
    const InputFile& input = job.files[reached[next]];
    const Result<GlslSource> source = ReadGlsl(input.bytes);
    if (!source.ok()) continue;
    if (source->version_line != 0) return ShaderLanguage::kGlsl;
    NoteSigns(source->text, signs);
    for (const InputLink& link : input.links) {
      if (link.file && std::ranges::count(reached, *link.file) == 0) reached.push_back(*link.file);
    }
  }
  return signs.hlsl_only || (signs.hlsl_types && !signs.glsl_only) ? ShaderLanguage::kHlsl
                                                                   : ShaderLanguage::kGlsl;
}

bool IsShaderText(ByteView head) {
  const Result<std::string> text = NormalizeText(head);
  if (!text.ok() || text->find('\0') != std::string::npos) return false;
  // These stages need GLSL 4.50 or ES 3.20, or in HLSL a group size.
  constexpr std::string_view kOpenings[] = {"#version45",      "#version46", "#version320es",
                                            "#extensionGL_",   "voidmain(",  "[numthreads(",
                                            "[outputtopology("};
  for (const std::string_view line : Split(*text, '\n')) {
    std::string packed(Trim(line).substr(0, 40));
    std::erase_if(packed, [](char c) { return c == ' ' || c == '\t'; });
    for (const std::string_view opening : kOpenings) {
      if (packed.starts_with(opening)) return true;
    }
  }
  return false;
}

}  // namespace databuild
