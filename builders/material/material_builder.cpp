#include "builders/material/material_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/material/material_checks.h"
#include "builders/material/material_file.h"
#include "builders/material/slot_use.h"
#include "builders/rename_index.h"
#include "builders/shader/glsl_source.h"
#include "builders/shader/permutation.h"
#include "core/json_limit.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild {
namespace {

constexpr int kFormatVersion = 1;

BuilderInfo Describe() {
  BuilderInfo info{.type = "Material",
                   .type_id = kMaterialType,
                   .suffixes = {"material.json"},
                   .output_suffix = "json",
                   .versions = GlslLibraryVersions(),
                   .scans = true,
                   .splits = true,
                   .isolated = true,
                   .facts = {"shaders", "textures"},
                   .size_limits = {{"json", kMaxJsonBytes}, {"", kMaxShaderBytes}},
                   .text_suffixes = {""}};
  info.versions["builder"] = "3";
  info.versions["permutation"] = kPermutationVersion;
  return info;
}

Result<MaterialFile> ReadValidMaterial(const Job& job) {
  DB_ASSIGN(MaterialFile material, ReadMaterial(job.source().bytes));
  if (!material.errors.empty()) return material.errors.front();
  return material;
}

Diagnostic Missing(const Json& path) {
  return Error(codes::kMaterialMissing, fmt::format("'{}' was not found", path.text),
               "correct the path, or add the file", path.at);
}

// The members of a JSON object: each path's GUID under its stage or slot.
Result<std::string> LinkSlots(const std::map<std::string, Json>& paths, LinkKind kind,
                              const InputFile& source, std::vector<Reference>& references) {
  std::vector<std::string> members;
  for (const auto& [slot, path] : paths) {
    const InputLink* link =
        source.Find(kind, path.text, kind == LinkKind::kPart ? "" : UseOfMaterialSlot(slot));
    if (link == nullptr || link->guid.is_null()) return Missing(path);
    members.push_back(WriteJson(slot) + ":" + WriteJson(link->guid.ToString()));
    references.push_back({.target = link->guid, .slot = slot});
  }
  return Join(members, ",");
}

void RenamePaths(const std::map<std::string, Json>& paths, const std::vector<Rename>& renames,
                 std::vector<TextEdit>& edits) {
  const RenameIndex index(renames);
  for (const auto& [slot, path] : paths) {
    const Rename* rename = index.Find(path.text);
    if (rename != nullptr) edits.push_back({path.offset, path.length, WriteJson(rename->to)});
  }
}

class MaterialBuilder : public Builder {
 public:
  MaterialBuilder() : Builder(Describe()) {}

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    if (input.role == kGlslRole) return ScanGlsl(input.bytes);
    DB_ASSIGN(MaterialFile material, ReadMaterial(input.bytes));
    ScanOutput output{.stage = material.stage, .diagnostics = std::move(material.errors)};
    for (const auto& [stage, path] : material.shaders) {
      output.requests.push_back(
          {.kind = LinkKind::kInclude, .name = path.text, .at = path.at, .role = kGlslRole});
    }
    for (const auto& [slot, path] : material.textures) {
      output.requests.push_back({.kind = LinkKind::kReference,
                                 .name = path.text,
                                 .at = path.at,
                                 .type = "Texture",
                                 .role = std::string(UseOfMaterialSlot(slot))});
    }
    return output;
  }

  Result<SplitOutput> Split(const Job& job) const override {
    DB_ASSIGN(const MaterialFile material, ReadValidMaterial(job));
    SplitOutput output;
    for (const auto& [stage, path] : material.shaders) {
      const InputLink* link = job.source().Find(LinkKind::kInclude, path.text);
      if (link == nullptr || !link->file) return Missing(path);
      std::optional<Part> part =
          MakePermutation(job, *link->file, stage, DetectLanguage(job, *link->file),
                          material.defines, output.diagnostics);
      if (!part) continue;
      part->name = path.text;
      part->shared = true;
      output.parts.push_back(*std::move(part));
    }
    if (output.parts.size() == material.shaders.size())
      CheckMaterial(material, output.parts, output.diagnostics);
    return output;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    DB_ASSIGN(const MaterialFile material, ReadValidMaterial(job));
    CompileOutput output;
    DB_ASSIGN(const std::string shaders,
              LinkSlots(material.shaders, LinkKind::kPart, job.source(), output.references));
    DB_ASSIGN(const std::string textures,
              LinkSlots(material.textures, LinkKind::kReference, job.source(), output.references));
    output.bytes = fmt::format(R"({{"version":{},"shaders":{{{}}},"textures":{{{}}}}})",
                               kFormatVersion, shaders, textures);
    output.facts.Set("shaders", static_cast<int64_t>(material.shaders.size()));
    output.facts.Set("textures", static_cast<int64_t>(material.textures.size()));
    return output;
  }

  Cost Estimate(ByteView, uint64_t size, const Settings&) const override {
    return {.microseconds = 20 + size / 20, .memory_bytes = size * 64};
  }

  Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const override {
    if (input.role == kGlslRole) return RewriteGlsl(input.bytes, renames);
    DB_ASSIGN(const MaterialFile material, ReadMaterial(input.bytes));
    std::vector<TextEdit> edits;
    RenamePaths(material.shaders, renames, edits);
    RenamePaths(material.textures, renames, edits);
    return EditText(input.bytes, std::move(edits));
  }
};

}  // namespace

std::unique_ptr<Builder> MakeMaterialBuilder() { return std::make_unique<MaterialBuilder>(); }

}  // namespace databuild
