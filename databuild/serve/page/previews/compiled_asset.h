// One asset, compiled for any of the project's targets, and left out of the live manifest.
#pragma once
#include "core/json.h"
#include "databuild/driver/engine.h"

namespace databuild::serve {

/// Its pointers last as long as the task of the live build that made it.
struct CompiledForTarget {
  const Asset* asset = nullptr;
  Configuration configuration;
  /// Nothing for a file that the configuration does not take.
  std::optional<CompiledRow> row;
  /// Those that its compiled bytes refer to.
  struct Texture {
    std::string slot;
    const Asset* asset = nullptr;
  };
  std::vector<Texture> textures;

  bool ok() const { return row && !row->failed(); }
};

/// For a task of the live build. `word` is a path or a GUID. `target`, unless it is empty, takes
/// the place of the configuration's. An asset that fails to build is no error.
Result<CompiledForTarget> CompileForTarget(Engine& engine, Configuration configuration,
                                           const std::string& word, const std::string& target);

/// Its blob, facts, diagnostics and textures, and the targets that there are.
Json DescribeCompiled(Engine& engine, const CompiledForTarget& compiled);

}  // namespace databuild::serve
