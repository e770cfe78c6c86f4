#include "builders/material/material_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "builders/material/shader_surface.h"
#include "core/text.h"

namespace databuild {
namespace {

struct StageSurface {
  const Part* part = nullptr;
  ShaderSurface surface;
};

using StageSurfaces = std::map<std::string, StageSurface>;

// An engine may bind by other names, and binds some textures itself, so these are only warnings.
void CheckSlots(const MaterialFile& material, const StageSurfaces& stages,
                std::vector<JobDiagnostic>& diagnostics) {
  std::set<std::string> declared;
  std::set<uint32_t> filled_sets;
  for (const auto& [stage, shader] : stages) {
    for (const SampledTexture& texture : shader.surface.textures) {
      declared.insert(texture.name);
      if (material.textures.contains(texture.name)) filled_sets.insert(texture.set);
    }
  }
  std::vector<std::string> open(declared.begin(), declared.end());
  std::erase_if(open, [&](const std::string& name) { return material.textures.contains(name); });
  std::set<std::string> reported;
  for (const auto& [slot, path] : material.textures) {
    if (declared.contains(slot)) continue;
    reported.insert(Nearest(slot, open));
    diagnostics.push_back({Warning(
        codes::kMaterialSlot,
        fmt::format("no shader of this material has a texture named '{}'", slot),
        open.empty() ? "remove the slot, or declare it in a shader" : SuggestName(slot, open),
        path.at)});
  }
  for (const auto& [stage, shader] : stages) {
    for (const SampledTexture& texture : shader.surface.textures) {
      const bool engines = !filled_sets.empty() && !filled_sets.contains(texture.set);
      if (!texture.wants_slot || engines || material.textures.contains(texture.name) ||
          !reported.insert(texture.name).second)
        continue;
      diagnostics.push_back({Warning(
          codes::kMaterialSlot,
          fmt::format("'{}' samples '{}', which no slot fills", shader.part->name, texture.name),
          "add it to \"textures\"; if the engine binds it, give it a descriptor set of its own",
          material.shaders.at(stage).at)});
    }
  }
}

struct Mismatch {
  std::string cause;
  std::string fix;
  /// Vulkan leaves the input's value undefined.
  bool undefined = false;
};

std::optional<Mismatch> Compare(uint32_t location, const Varying& input, const Varyings& outputs,
                                const std::string& writer) {
  const auto output = outputs.find(location);
  const auto namesake = std::ranges::find_if(outputs, [&](const auto& other) {
    return !input.key.empty() && other.second.key == input.key;
  });
  const bool moved =
      namesake != outputs.end() && (output == outputs.end() || output->second.key != input.key);
  const std::string fix = moved ? fmt::format("give it location {}, as '{}' has there",
                                              namesake->first, namesake->second.name)
                                : "give the output and the input the same location and type";
  if (output == outputs.end())
    return Mismatch{fmt::format("'{}' writes nothing there", writer), fix, true};
  const Varying& written = output->second;
  const std::string cause =
      fmt::format("'{}' writes {} '{}' there", writer, written.type, written.name);
  if (written.scalar != input.scalar || written.components < input.components)
    return Mismatch{cause, fix, true};
  if (moved) return Mismatch{cause, fix};
  if (written.components == input.components) return std::nullopt;
  return Mismatch{cause, "give both the same type, unless the device has maintenance4"};
}

void CheckInterface(const StageSurface& writer, const StageSurface& reader,
                    std::vector<JobDiagnostic>& diagnostics) {
  if (!writer.surface.outputs || !reader.surface.inputs) return;
  std::set<uint32_t> reported_lines;
  for (const auto& [location, input] : *reader.surface.inputs) {
    const auto mismatch = Compare(location, input, *writer.surface.outputs, writer.part->name);
    if (!input.mentioned || !mismatch || !reported_lines.insert(input.line).second) continue;
    const LineOrigin& origin = reader.part->origins[input.line];
    const auto make = mismatch->undefined && input.needed ? Error : Warning;
    diagnostics.push_back({make(codes::kShaderInterface,
                                fmt::format("{} '{}' is read from location {}, but {}", input.type,
                                            input.name, location, mismatch->cause),
                                mismatch->fix, {origin.line, 0}),
                           origin.file});
  }
}

}  // namespace

void CheckMaterial(const MaterialFile& material, const std::vector<Part>& shaders,
                   std::vector<JobDiagnostic>& diagnostics) {
  if (shaders.empty()) return;
  StageSurfaces stages;
  for (const Part& part : shaders)
    stages[part.suffix] = {&part, ReadSurface(part.bytes, part.suffix)};
  CheckSlots(material, stages, diagnostics);

  // Half of tessellation is no pipeline: the engine must be adding the rest.
  if (stages.contains("tesc") != stages.contains("tese")) return;
  const StageSurface* writer = nullptr;
  for (const char* stage : {"vert", "tesc", "tese", "geom"}) {
    if (!stages.contains(stage)) continue;
    if (writer != nullptr) CheckInterface(*writer, stages.at(stage), diagnostics);
    writer = &stages.at(stage);
  }
  if (!stages.contains("frag")) return;
  if (writer != nullptr) CheckInterface(*writer, stages.at("frag"), diagnostics);
  if (stages.contains("mesh")) CheckInterface(stages.at("mesh"), stages.at("frag"), diagnostics);
}

}  // namespace databuild
