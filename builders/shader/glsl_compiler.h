// The calls into shaderc, for GLSL and HLSL. Any thread may make them.
#pragma once
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "builders/job.h"
#include "builders/shader/shader_kind.h"
#include "core/result.h"

namespace databuild {

using Defines = std::map<std::string, std::string>;

/// The libraries that decide what the calls below give, for BuilderInfo::versions.
std::map<std::string, std::string> GlslLibraryVersions();

struct GlslText {
  /// An index in `Job::files`, which is also the file's name in the output's `#line`s.
  uint32_t file = 0;
  /// Must outlive the call that is given it.
  std::string_view text;
};

/// Finds what file `from` includes as `name`. An error's cause becomes the message.
using IncludeResolver = std::function<Result<GlslText>(uint32_t from, std::string_view name)>;

struct GlslResult {
  bool ok = false;
  Bytes bytes;
  /// Holds an error unless `ok`.
  std::vector<JobDiagnostic> diagnostics;
};

/// `stage` is what ShaderStageOf gave.
GlslResult PreprocessGlsl(GlslText source, std::string_view stage, ShaderLanguage language,
                          const Defines& defines, const IncludeResolver& resolver);

/// Optimized and validated SPIR-V that still has its names, for the oldest Vulkan that has what the
/// text uses. The text is a permutation's, with one token a line.
GlslResult CompileGlsl(std::string_view text, std::string_view stage);
GlslResult CompileHlsl(std::string_view text, std::string_view stage);

}  // namespace databuild
