#include <fmt/core.h>

#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/build/build.h"
#include "databuild/build/explain.h"
#include "databuild/build/move.h"
#include "databuild/build/plan.h"
#include "databuild/cli/commands.h"
#include "databuild/cli/output.h"
#include "databuild/cli/progress.h"
#include "databuild/cli/session.h"
#include "databuild/project/init.h"
#include "databuild/workflow/json_forms.h"
#include "databuild/workflow/tracked_move.h"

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
    text += fmt::format("  {}.{} = {}\n", AsciiLower(found.type), name, Printable(ToString(value)));
  }
  PrintDiagnostics(found.diagnostics);
  return WriteOutput(text + NeighboursText("Uses", found.inputs) +
                     NeighboursText("Used by", found.users));
}

}  // namespace

Result<int> RunInit(const Options& options) {
  DB_ASSIGN(const std::string message, InitProject(options.folder));
  DB_TRY(options.json ? PrintJson(Json::Object().Add("file", kProjectFile).Add("message", message))
                      : WriteOutput(message));
  return kSucceeded;
}

Result<int> RunExplain(const Options& options) {
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(const Configuration configuration, session.OnlyConfiguration());
  DB_ASSIGN(Workspace* const workspace, session.Lock(progress));
  if (workspace->assets.groups().empty()) {
    return Error("no-manifest", "nothing has been built yet",
                 "run `databuild --sourcepull --compile all`");
  }
  // A pull alone: a result that it outdates is then shown as that.
  DB_TRY(Build(*workspace, {.configurations = {configuration}}));
  DB_ASSIGN(
      const Explanation found,
      Explain(*workspace, ToAssetPath(session.project(), options.arguments[0]), configuration));
  DB_TRY(Print(found, options.json));
  return kSucceeded;
}

Result<int> RunMove(const Options& options) {
  Progress progress;
  DB_ASSIGN(Session session, Session::Open(options));
  DB_ASSIGN(Workspace* const workspace, session.Lock(progress));
  DB_ASSIGN(const MoveReport report, (workspace->options.binding ? MoveTracked : MoveAssets)(
                                         *workspace, options.arguments[0], options.arguments[1]));
  PrintDiagnostics(report.warnings);
  std::string text = fmt::format("Moved {}\n", Counted(report.moved.size(), "asset"));
  for (const std::string& path : report.rewritten)
    text += fmt::format("Rewrote {}\n", Printable(path));
  DB_TRY(options.json ? PrintJson(ToJson(report)) : WriteOutput(text));
  return kSucceeded;
}

}  // namespace databuild
