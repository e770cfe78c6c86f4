// Stands in for the engine: scans files in one flat folder, and makes jobs of them.
#pragma once
#include <map>
#include <string>
#include <vector>

#include "builders/builder.h"
#include "builders/shader/shader_builder.h"
#include "core/digest.h"

namespace databuild::testing {

using Files = std::map<std::string, Bytes>;

inline std::string SuffixOf(const std::string& name) { return name.substr(name.find('.') + 1); }

inline Guid GuidOf(TypeId type, ByteView identity) {
  return Guid::Make(type, static_cast<uint32_t>(Hash64(identity)));
}

/// UTF-16LE with a BOM, of Latin-1 text.
inline Bytes Utf16(std::string_view text) {
  Bytes wide = "\xFF\xFE";
  for (const char c : text) wide.append({c, '\0'});
  return wide;
}

inline std::string Crlf(std::string_view text) {
  std::string out;
  for (const char c : text) out += c == '\n' ? "\r\n" : std::string(1, c);
  return out;
}

struct GlslBuild {
  Job job;
  std::vector<std::string> names;
  std::vector<Part> parts;
  CompileOutput output;
  /// Every diagnostic, as users see it.
  std::string log;

  void Report(const Diagnostic& diagnostic, uint32_t file) {
    log += Format(diagnostic.In(names.at(file)));
  }
  bool failed() const { return log.find(": error[") != std::string::npos; }
};

inline void ScanFile(const Builder& builder, const Files& files, uint32_t index, GlslBuild& built) {
  const InputFile file = built.job.files[index];
  const auto scan = builder.Scan({file.bytes, file.suffix, index == 0 ? "" : "glsl"});
  if (!scan.ok()) return built.Report(scan.error(), index);
  for (const Diagnostic& diagnostic : scan->diagnostics) built.Report(diagnostic, index);
  for (const Request& request : scan->requests) {
    InputLink link{request.kind, request.name};
    if (request.kind == LinkKind::kReference) {
      link.guid = GuidOf(kTextureType, request.name);
    } else if (files.contains(request.name)) {
      uint32_t known = 0;
      while (known < built.names.size() && built.names[known] != request.name) ++known;
      if (known == built.names.size()) {
        built.names.push_back(request.name);
        built.job.files.push_back({files.at(request.name), SuffixOf(request.name)});
      }
      link.file = known;
    }
    link.role = request.role;
    built.job.files[index].links.push_back(link);
  }
}

inline GlslBuild ScanAndSplit(const Builder& builder, const Files& files, const std::string& name) {
  GlslBuild built{.job = {.files = {{files.at(name), SuffixOf(name)}}}, .names = {name}};
  for (uint32_t i = 0; i < built.names.size(); ++i) ScanFile(builder, files, i, built);
  if (built.failed()) return built;
  const auto split = builder.Split(built.job);
  if (!split.ok()) {
    built.Report(split.error(), 0);
    return built;
  }
  for (const JobDiagnostic& item : split->diagnostics) built.Report(item.diagnostic, item.file);
  built.parts = split->parts;
  return built;
}

inline CompileOutput CompilePart(const Part& part, GlslBuild& built) {
  const auto output = MakeShaderBuilder()->Compile({.files = {{part.bytes, part.suffix}}});
  if (!output.ok()) {
    built.Report(output.error(), 0);
    return {};
  }
  for (JobDiagnostic item : output->diagnostics) {
    Position& at = item.diagnostic.at;
    const bool placed = at.line > 0 && at.line <= part.origins.size();
    const LineOrigin origin = placed ? part.origins[at.line - 1] : LineOrigin{};
    at.line = origin.line;
    built.Report(item.diagnostic, origin.file);
  }
  return *output;
}

inline GlslBuild BuildShader(const Files& files, const std::string& name = "a.frag") {
  GlslBuild built = ScanAndSplit(*MakeShaderBuilder(), files, name);
  if (!built.failed()) built.output = CompilePart(built.parts.at(0), built);
  return built;
}

}  // namespace databuild::testing
