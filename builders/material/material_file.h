// What a `NAME.material.json` says.
#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "builders/shader/glsl_compiler.h"
#include "core/configuration.h"
#include "core/json.h"

namespace databuild {

struct MaterialFile {
  /// The JSON strings that hold the paths, by stage and by slot.
  std::map<std::string, Json> shaders;
  std::map<std::string, Json> textures;
  Defines defines;
  std::optional<Environment> stage;
  /// Every mistake in the file. The members above hold what was right.
  std::vector<Diagnostic> errors;
};

/// Fails only when the file is not a JSON object.
Result<MaterialFile> ReadMaterial(ByteView bytes);

}  // namespace databuild
