#pragma once
#include "databuild/driver/engine.h"
#include "formats/manifest.h"

namespace databuild::serve {

/// What a branch has compiled for one configuration. It only reads.
class CurrentEntries {
 public:
  /// Both must outlive it.
  CurrentEntries(Engine& engine, const Configuration& configuration)
      : engine_(engine), configuration_(configuration) {}

  /// Nullopt unless its row is of the sources that the graph has.
  std::optional<ManifestEntry> Of(const Asset& asset);

 private:
  std::optional<int64_t> CompilerOf(const Builder& builder) const;

  Engine& engine_;
  const Configuration& configuration_;
  std::map<TypeId, std::optional<int64_t>> compilers_;
};

/// With no shards.
ManifestType ManifestTypeOf(const Builder& builder, const Configuration& configuration);

}  // namespace databuild::serve
