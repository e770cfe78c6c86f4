#include "databuild/serve/page/previews/compiled_asset.h"

#include "core/diagnostic_json.h"
#include "core/path.h"
#include "core/settings_json.h"
#include "databuild/compile/asset_diagnostics.h"
#include "databuild/compile/compile_step.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/graph/source_hash.h"
#include "databuild/inspect/explain.h"
#include "databuild/project/configurations.h"
#include "databuild/serve/page/paging.h"

namespace databuild::serve {
namespace {

Result<CompiledRow> CompileRow(Engine& engine, const Configuration& configuration,
                               const Asset& asset) {
  const Plan plan = MakePlan(engine.graph, engine.results, {configuration});
  Selection selection;
  selection.AddAsset(engine.graph, asset);
  DB_TRY(
      CompilePlan(engine.graph, engine.results, engine.executor, plan, selection,
                  {.needs_bytes = [](TypeId, const Digest&) { return true; }, .will_link = false}));
  std::optional<CompiledRow> row =
      engine.results.rows.Find(plan.slices[0].at(asset.traits->type).compiler, asset.key);
  DB_TRY(engine.branch->status());
  return std::move(row).value_or(CompiledRow{});
}

// A texture's version tells the page of a save that leaves its user's own bytes as they were.
Json DescribeTextures(const CompiledForTarget& compiled) {
  std::vector<CompiledForTarget::Texture> textures = compiled.textures;
  KeepPage(textures, 0);
  Json list = Json::Array();
  for (const auto& [slot, asset] : textures) {
    list.Push(Json::Object()
                  .Add("slot", slot)
                  .Add("path", asset->name())
                  .Add("version", SourceHashFor(*asset, compiled.configuration.target.name).Hex()));
  }
  return list;
}

}  // namespace

Result<CompiledForTarget> CompileForTarget(Engine& engine, Configuration configuration,
                                           const std::string& word, const std::string& target) {
  Graph& graph = engine.graph;
  if (!target.empty()) {
    DB_ASSIGN(const auto named, ExpandConfigurations(graph.project, {.targets = {target}}));
    configuration.target = named[0].target;
  }
  const std::optional<Guid> guid = Guid::Parse(word);
  const std::string path = ResolveName("", word).value_or(word);
  const Asset* asset = guid ? ChosenFile(graph, guid->id(), configuration)
                            : FindAsset(graph, path, configuration.audience);
  if (asset == nullptr) return NoSuchAsset(graph, path);
  CompiledForTarget compiled{asset, configuration};
  const Asset* chosen = ChosenFile(graph, asset->id(), configuration);
  if (chosen == nullptr || chosen->key != asset->key) return compiled;
  DB_ASSIGN(compiled.row, CompileRow(engine, configuration, *asset));
  for (const Reference& reference : compiled.row->result.references) {
    if (reference.target.type() != kTextureType) continue;
    if (const Asset* texture = ChosenFile(graph, reference.target.id(), configuration))
      compiled.textures.push_back({reference.slot, texture});
  }
  return compiled;
}

Json DescribeCompiled(Engine& engine, const CompiledForTarget& compiled) {
  const Asset& asset = *compiled.asset;
  const std::string& target = compiled.configuration.target.name;
  Json targets = Json::Array();
  for (const Target& each : engine.graph.project.targets) targets.Push(each.name);
  std::vector<Diagnostic> diagnostics =
      AssetDiagnostics(engine.graph).Of(asset, compiled.row ? &*compiled.row : nullptr);
  DropWaived(engine.graph, &asset, {target}, diagnostics);
  TidyDiagnostics(diagnostics);
  KeepPage(diagnostics, 0);
  const CompiledResult result = compiled.ok() ? compiled.row->result : CompiledResult{};
  const Json blob = Json::Object().Add("digest", result.digest.Hex()).Add("bytes", result.size);
  return Json::Object()
      .Add("guid", asset.guid().ToString())
      .Add("type", engine.graph.BuilderOf(asset).info().type)
      .Add("version", SourceHashFor(asset, target).Hex())
      .Add("target", target)
      .Add("targets", std::move(targets))
      .Add("failed", compiled.row && !compiled.ok())
      .Add("compiled", compiled.ok() ? blob : Json())
      .Add("facts", ToJson(result.facts))
      .Add("diagnostics", ToJson(diagnostics))
      .Add("textures", DescribeTextures(compiled));
}

}  // namespace databuild::serve
