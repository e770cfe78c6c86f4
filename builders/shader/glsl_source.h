// One GLSL or HLSL file as it is written, before any macro is expanded.
#pragma once
#include <string>
#include <vector>

#include "builders/builder.h"

namespace databuild {

/// The role of a file that is scanned as a shader, in either language.
inline constexpr const char* kGlslRole = "glsl";

/// Of one file, and of all that a shader includes, counting repeats.
inline constexpr size_t kMaxShaderBytes = size_t{16} << 20;

struct GlslInclude {
  std::string name;
  Position at;
  /// Of the name, in NormalizeText's output.
  size_t offset = 0;
  size_t length = 0;
  bool conditional = false;
};

struct GlslSource {
  /// For the preprocessor, with every line at its own number. It has no comments, `#line` or
  /// `#pragma once`, and a leading `#version` stands on the first line.
  std::string text;
  std::vector<GlslInclude> includes;
  bool once = false;
  /// What follows `#version`, and where; line 0 when the file does not begin with one.
  std::string version;
  uint32_t version_line = 0;
};

Result<GlslSource> ReadGlsl(ByteView bytes);

/// Builder::Scan and Builder::Rewrite for a shader's file.
Result<ScanOutput> ScanGlsl(ByteView bytes);
Result<Bytes> RewriteGlsl(ByteView bytes, const std::vector<Rename>& renames);

/// Whether `c` can be part of an identifier.
bool IsGlslWordCharacter(char c);

}  // namespace databuild
