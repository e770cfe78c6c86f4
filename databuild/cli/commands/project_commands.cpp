#include <fmt/core.h>

#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/commands/commands.h"
#include "databuild/cli/output.h"
#include "databuild/cli/progress.h"
#include "databuild/cli/session.h"
#include "databuild/compile/plan.h"
#include "databuild/driver/build.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/inspect/explain.h"
#include "databuild/move/move.h"
#include "databuild/project/init.h"
#include "databuild/workspace/checkout.h"
#include "databuild/workspace/workflow/json_forms.h"
#include "databuild/workspace/workflow/tracked_move.h"

namespace databuild {
namespace {

constexpr size_t kMostNeighboursListed = 50;

using Neighbours = std::vector<Explanation::Neighbour>;

std::string NeighboursText(std::string_view heading, const Neighbours& neighbours) {
  std::string text = fmt::format("{}:{}\n", heading, neighbours.empty() ? " nothing" : "");
  for (size_t i = 0; i < std::min(neighbours.size(), kMostNeighboursListed); ++i) {
    const Explanation::Neighbour& neighbour = neighbours[i];
    text += fmt::format("  {} ({}{})\n", Printable(neighbour.path), neighbour.how,
                        neighbour.via.empty() ? "" : ", through " + Printable(neighbour.via));
  }
  if (neighbours.size() > kMostNeighboursListed) {
    text += fmt::format("  and {} more, which --json lists\n",
                        neighbours.size() - kMostNeighboursListed);
  }
  return text;
}

Status Print(const Explanation& found, bool as_json) {
  if (as_json) return PrintJson(ToJson(found));
  std::string text =
      fmt::format("{}: {} {}, {}{}\nLast rebuilt because:\n", Printable(found.path), found.type,
                  found.guid.ToString(), found.state, found.by_worker ? " on a worker" : "");
  for (const std::string& reason : found.reasons) text += "  " + Printable(reason) + "\n";
  if (!found.shared_cache.empty()) text += "Shared cache: " + Printable(found.shared_cache) + "\n";
  if (!found.settings.values.empty()) text += "Settings:\n";
  for (const auto& [name, value] : found.settings.values) {
    text += fmt::format("  {}.{} = {} ({})\n", AsciiLower(found.type), name,
                        Printable(ToString(value)), Printable(found.origins.at(name)));
  }
  if (found.size) text += fmt::format("Size: {} bytes\n", *found.size);
  if (!found.facts.values.empty()) text += "Facts:\n";
  for (const auto& [name, value] : found.facts.values)
    text += fmt::format("  {} = {}\n", Printable(name), Printable(ToString(value)));
  PrintDiagnostics(found.diagnostics);
  return WriteOutput(text + NeighboursText("Uses", found.inputs) +
                     NeighboursText("Used by", found.users));
}

}  // namespace

Result<int> RunInit(const Options& options) {
  DB_ASSIGN(const std::string message, InitProject(options.folder));
  DB_TRY(options.json ? PrintJson(Json::Object().Add("file", kProjectFile).Add("message", message))
                      : WriteSummary(message));
  return kSucceeded;
}

Result<int> RunExplain(const Options& options) {
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(const Configuration configuration, session.OnlyConfiguration());
  DB_ASSIGN(Engine* const engine, session.Lock(progress));
  if (engine->graph.assets.groups().empty()) {
    return Error(codes::kNoManifest, "nothing has been built yet",
                 "run `databuild --sourcepull --compile all`");
  }
  // A pull alone: a result that it outdates is then shown as that.
  DB_TRY(Build(*engine, {.configurations = {configuration}}));
  DB_ASSIGN(const Explanation found,
            Explain(engine->graph, engine->results,
                    ToAssetPath(engine->graph, options.arguments[0]), configuration));
  DB_TRY(Print(found, options.json));
  return kSucceeded;
}

Result<int> RunMove(const Options& options) {
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(Engine* const engine, session.Lock(progress));
  const std::vector<std::string>& words = options.arguments;
  const bool tracked = RepositoryOf(*engine) != nullptr;
  if (!tracked) DB_TRY(engine->Pull());
  DB_ASSIGN(const MoveReport report, tracked ? MoveTracked(*engine, words[0], words[1])
                                             : MoveAssets(engine->graph, words[0], words[1]));
  PrintDiagnostics(report.warnings);
  std::string text = fmt::format("Moved {}\n", Counted(report.moved.size(), "asset"));
  for (const std::string& path : report.rewritten)
    text += fmt::format("Rewrote {}\n", Printable(path));
  DB_TRY(options.json ? PrintJson(ToJson(report)) : WriteSummary(text));
  return kSucceeded;
}

}  // namespace databuild
