#include "databuild/serve/page/asset_view.h"

#include "core/path.h"
#include "databuild/compile/asset_diagnostics.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/serve/live/live_set.h"
#include "databuild/serve/page/forms/field_editor.h"
#include "databuild/serve/page/paging.h"
#include "databuild/workspace/workflow/json_forms.h"

namespace databuild::serve {
namespace {

struct Built {
  const Asset* asset = nullptr;
  /// The last good one. Null, too, for a file that the configuration does not take.
  const ManifestEntry* entry = nullptr;
};

Result<Built> BuildOne(Engine& engine, LiveSet& live, const LiveProject& project,
                       const std::string& word) {
  const std::string path = ResolveName("", word).value_or(word);
  const auto find = [&] { return FindAsset(engine.graph, path, project.configuration.audience); };
  const Asset* asset = find();
  if (asset == nullptr) return NoSuchAsset(engine.graph, path);
  const Asset* chosen = live.Chosen(engine, asset->id());
  if (chosen == nullptr || chosen->key != asset->key) return Built{asset};
  const Guid guid = asset->guid();
  DB_TRY(live.Add(engine, {guid.id()}));
  const ManifestEntry* entry = live.Find(guid);
  return Built{find(), entry != nullptr && !entry->failed ? entry : nullptr};
}

// Those of its parts, such as a material's shaders, and those that other assets' builds and the
// link have placed in its file.
void AddRelatedDiagnostics(Engine& engine, const LiveSet& live, const Asset& asset,
                           const LiveState& state, std::vector<Diagnostic>& diagnostics) {
  Selection family;
  family.AddAsset(engine.graph, asset);
  AssetDiagnostics stored(engine.graph);
  for (const uint32_t id : family.ids()) {
    const Asset* part = id != asset.id() ? live.Chosen(engine, id) : nullptr;
    const std::optional<CompiledRow> row =
        part != nullptr ? live.RowOf(engine, *part) : std::nullopt;
    if (row && row->failed())
      std::ranges::copy(stored.Of(*part, &*row), std::back_inserter(diagnostics));
  }
  std::ranges::copy_if(*state.diagnostics, std::back_inserter(diagnostics),
                       [&](const Diagnostic& found) { return found.path == asset.file.path; });
  for (Diagnostic& found : diagnostics) found.owner = engine.graph.OwnerOf(asset);
  TidyDiagnostics(diagnostics);
  std::ranges::stable_sort(diagnostics, std::greater(), UrgencyOf);
}

}  // namespace

Result<Json> DescribeAsset(LiveBuild& build, const std::string& path, size_t skip) {
  Explanation explanation;
  Json compiled;
  bool is_file = false;
  DB_TRY(build.Run([&](Engine& engine, LiveSet& live) -> Status {
    const std::shared_ptr<const LiveProject> project = build.project();
    DB_ASSIGN(const Built built, BuildOne(engine, live, *project, path));
    compiled = Json();
    if (built.entry != nullptr) {
      compiled = Json::Object().Add("digest", built.entry->digest.Hex());
      compiled.Add("bytes", built.entry->size);
    }
    is_file = built.asset->kind == AssetKind::kFile;
    DB_ASSIGN(explanation, Explain(engine.graph, engine.results,
                                   ResolveName("", path).value_or(path), project->configuration));
    AddRelatedDiagnostics(engine, live, *built.asset, build.state(), explanation.diagnostics);
    return {};
  }));
  const size_t users = KeepPage(explanation.users, skip);
  const size_t inputs = KeepPage(explanation.inputs, 0);
  KeepPage(explanation.diagnostics, 0);
  Json json = ToJson(explanation);
  json.Add("total_users", users).Add("total_inputs", inputs).Add("compiled", std::move(compiled));
  json.Add("editable", is_file && FieldEditor::Takes(*build.project(), explanation.path));
  return json;
}

}  // namespace databuild::serve
