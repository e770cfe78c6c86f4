#include "databuild/serve/live/current_entries.h"

#include "databuild/compile/plan.h"
#include "databuild/graph/source_hash.h"
#include "databuild/ship/manifest_writer.h"

namespace databuild::serve {

std::optional<int64_t> CurrentEntries::CompilerOf(const Builder& builder) const {
  const TypeId type = builder.info().type_id;
  const Hash hash =
      CompilerHash(engine_.graph.builders.VersionOf(type),
                   builder.Options(configuration_.target, configuration_.environment));
  const std::string target = RowsTarget(engine_.graph, type, configuration_);
  for (const auto& [id, compiler] : engine_.results.rows.compilers()) {
    if (compiler.hash == hash && compiler.target == target) return id;
  }
  return std::nullopt;
}

std::optional<ManifestEntry> CurrentEntries::Of(const Asset& asset) {
  const Builder& builder = engine_.graph.BuilderOf(asset);
  const auto [compiler, is_new] = compilers_.try_emplace(asset.traits->type);
  if (is_new) compiler->second = CompilerOf(builder);
  std::optional<CompiledRow> row =
      compiler->second ? engine_.results.rows.Find(*compiler->second, asset.key) : std::nullopt;
  // An asset can move, or gain an error, and keep its source hash.
  if (!row || row->source_hash != SourceHashFor(asset, configuration_.target.name) ||
      row->path != asset.file.path || (asset.IsBlocked() && !row->failed()))
    return std::nullopt;
  return ToManifestEntry(*row, builder.info().makes_packages);
}

ManifestType ManifestTypeOf(const Builder& builder, const Configuration& configuration) {
  return {builder.info().type_id, builder.info().type,
          builder.OutputSuffix(builder.Options(configuration.target, configuration.environment))};
}

}  // namespace databuild::serve
