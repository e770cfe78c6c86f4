#include "builders/shader/permutation.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "builders/shader/glsl_messages.h"
#include "builders/shader/glsl_source.h"
#include "builders/shader/macro_growth.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kMaxInclusions = 10000;

uint32_t LeadingNumber(std::string_view text) {
  uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// Serves a job's files to one run of the preprocessor.
class Sources {
 public:
  Sources(const Job& job, uint32_t first) : job_(job), entered_{first} {}

  Result<const GlslSource*> Load(uint32_t file) {
    if (!loaded_.contains(file)) {
      DB_ASSIGN(GlslSource source, ReadGlsl(job_.files[file].bytes));
      loaded_.emplace(file, std::move(source));
    }
    return &loaded_.at(file);
  }

  /// `first` and all that it may include, but for those that cannot be read.
  std::vector<GlslText> Reachable(uint32_t first) {
    std::vector<GlslText> texts;
    std::set<uint32_t> seen = {first};
    for (std::vector<uint32_t> due = {first}; !due.empty();) {
      const uint32_t file = due.back();
      due.pop_back();
      const Result<const GlslSource*> source = Load(file);
      if (!source.ok()) continue;
      texts.push_back({file, (*source)->text});
      for (const InputLink& link : job_.files[file].links) {
        if (link.file && seen.insert(*link.file).second) due.push_back(*link.file);
      }
    }
    return texts;
  }

  Result<GlslText> Include(uint32_t from, std::string_view name) {
    const InputLink* link =
        from < job_.files.size() ? job_.files[from].Find(LinkKind::kInclude, name) : nullptr;
    if (link == nullptr || !link->file) return Refuse("no such file");
    DB_ASSIGN(const GlslSource* source, Load(*link->file));
    const bool again = !entered_.insert(*link->file).second;
    if (again && source->once) return GlslText{*link->file, ""};
    included_bytes_ += source->text.size();
    if (++inclusions_ > kMaxInclusions || included_bytes_ > kMaxShaderBytes) {
      return Refuse("more than 10000 inclusions, or 16 MiB of them; add #pragma once");
    }
    return GlslText{*link->file, source->text};
  }

 private:
  static Diagnostic Refuse(std::string cause) {
    return Error(codes::kShaderInclude, std::move(cause), "");
  }

  const Job& job_;
  std::map<uint32_t, GlslSource> loaded_;
  std::set<uint32_t> entered_;
  size_t included_bytes_ = 0;
  size_t inclusions_ = 0;
};

bool IsEs(const GlslSource& source) { return source.version.ends_with("es"); }

Status CheckVersion(const GlslSource& source, ShaderLanguage language) {
  if (source.text.empty()) {
    return Error(codes::kShaderSyntax, "the shader is empty",
                 "write the shader, or delete the file");
  }
  if (language == ShaderLanguage::kHlsl) {
    if (source.version_line == 0) return {};
    return Error(codes::kShaderSyntax, "HLSL has no #version",
                 "if this is GLSL, change the file's suffix or its shader.language",
                 {source.version_line, 0});
  }
  if (source.version_line == 0) {
    return OpenGlOnly("the shader does not begin with #version, so it is GLSL for old OpenGL",
                      "begin it with `#version 450`, or name a file that is only included "
                      "NAME.glsl, with no stage",
                      {1, 0});
  }
  if (LeadingNumber(source.version) < (IsEs(source) ? 310U : 140U) ||
      source.version.ends_with("compatibility")) {
    return OpenGlOnly(fmt::format("SPIR-V cannot express `#version {}`", source.version),
                      "port it to `#version 450`", {source.version_line, 0});
  }
  return {};
}

// The preprocessor puts a space between all tokens but these. Newer ones join a dot too.
constexpr std::string_view kTokenEnds = " \t;()[],\".";

bool StartsWithAny(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text[0]) != std::string_view::npos;
}

// A number keeps its point, and not the dot of a swizzle, as in `1.0.xx`.
size_t NumberLength(std::string_view text) {
  size_t end = text.find_first_of(kTokenEnds);
  if (end < text.size() && text[end] == '.' && !StartsWithAny(text.substr(end + 1), "xyzwrgbastpq"))
    end = text.find_first_of(kTokenEnds, end + 1);
  return std::min(end, text.size());
}

size_t TokenLength(std::string_view text) {
  if (StartsWithAny(text.substr(text.starts_with('.') ? 1 : 0), "0123456789"))
    return NumberLength(text);
  if (!text.starts_with('"'))
    return std::clamp<size_t>(text.find_first_of(kTokenEnds), 1, text.size());
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

void AddLine(Part& part, std::string_view line, const LineOrigin& origin) {
  part.bytes.append(line).push_back('\n');
  part.origins.push_back(origin);
}

void AddDirective(Part& part, std::string_view line, const LineOrigin& origin) {
  if (line.starts_with("#extension GL_GOOGLE_include_directive") ||
      line.starts_with("#extension GL_GOOGLE_cpp_style_line_directive")) {
    return;
  }
  // The preprocessor runs a pragma's words together, and this is the one that has two.
  constexpr std::string_view kStandardPragma = "#pragma STDGL";
  if (line.starts_with(kStandardPragma)) {
    AddLine(part, fmt::format("{} {}", kStandardPragma, Trim(line.substr(kStandardPragma.size()))),
            origin);
  } else {
    AddLine(part, line, origin);
  }
}

void Canonicalize(std::string_view preprocessed, const GlslSource& source, uint32_t file,
                  Part& part) {
  // Before GLSL 3.30, `#line N` numbers its own line rather than the next.
  const uint32_t skew =
      source.version_line != 0 && !IsEs(source) && LeadingNumber(source.version) < 330 ? 1 : 0;
  LineOrigin origin{file, 1};
  for (std::string_view line : Split(preprocessed, '\n')) {
    line = Trim(line);
    if (line.starts_with("#line ")) {
      origin.line = std::max(LeadingNumber(line.substr(6)) + skew, 1U);
      if (const size_t quote = line.find('"'); quote != std::string::npos) {
        origin.file = LeadingNumber(line.substr(quote + 1));
      }
      continue;
    }
    if (line.starts_with("#version")) {
      AddLine(part, line, {file, source.version_line});
    } else if (line.starts_with('#')) {
      AddDirective(part, line, origin);
    } else {
      while (!line.empty()) {
        const size_t length = TokenLength(line);
        AddLine(part, line.substr(0, length), origin);
        line = Trim(line.substr(length));
      }
    }
    ++origin.line;
  }
}

}  // namespace

std::optional<Part> MakePermutation(const Job& job, uint32_t file, std::string_view stage,
                                    ShaderLanguage language, const Defines& defines,
                                    std::vector<JobDiagnostic>& diagnostics) {
  Sources sources(job, file);
  const Result<const GlslSource*> loaded = sources.Load(file);
  const Status usable = loaded.ok() ? CheckVersion(**loaded, language) : Status(loaded.error());
  if (!usable.ok()) {
    diagnostics.push_back({usable.error(), file});
    return std::nullopt;
  }
  if (std::optional<JobDiagnostic> growth = FindMacroGrowth(sources.Reachable(file), defines)) {
    diagnostics.push_back(*std::move(growth));
    return std::nullopt;
  }
  const GlslSource& source = **loaded;
  GlslResult result = PreprocessGlsl(
      {file, source.text}, stage, language, defines,
      [&](uint32_t from, std::string_view name) { return sources.Include(from, name); });
  for (JobDiagnostic& item : result.diagnostics) {
    // An #extension stays in the text, so Compile warns about it.
    if (result.ok && item.diagnostic.cause.starts_with("'#extension'")) continue;
    if (item.diagnostic.at.line == 0 || item.file >= job.files.size()) item.file = file;
    diagnostics.push_back(std::move(item));
  }
  if (!result.ok) return std::nullopt;
  Part part{.type = "Shader", .suffix = std::string(stage)};
  Canonicalize(result.bytes, source, file, part);
  return part;
}

ShaderLanguage LanguageOfPermutation(std::string_view text) {
  return text.starts_with("#version") ? ShaderLanguage::kGlsl : ShaderLanguage::kHlsl;
}

}  // namespace databuild
