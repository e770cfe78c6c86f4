#include "databuild/workspace/workflow/tracked_move.h"

#include "core/path.h"
#include "databuild/workspace/checkout.h"
#include "databuild/workspace/edits.h"

namespace databuild {
namespace {

// By old path, from the project's folder. A file that is only rewritten maps to itself.
std::map<std::string, std::string> Destinations(Workspace& copy, const MovePlan& plan) {
  const auto in_project = [&](const std::string& path) { return JoinPath(copy.Assets(), path); };
  std::map<std::string, std::string> destinations;
  for (const auto& [from, to] : plan.report.moved) destinations[in_project(from)] = in_project(to);
  // A folder's files that are not assets, such as what artists export from.
  const std::string root = in_project(plan.renames[0].first);
  for (const Entry& entry : copy.HeadsUnder(root)) {
    if (!copy.Local(entry.path).removes())
      destinations.emplace(entry.path,
                           in_project(plan.renames[0].second) + entry.path.substr(root.size()));
  }
  for (const auto& [path, rewrite] : plan.rewrites)
    destinations.emplace(in_project(path), in_project(path));
  return destinations;
}

Result<Operation> OperationFor(Workspace& copy, const MovePlan& plan, const IdFile& ids) {
  Operation operation{"move"};
  for (const auto& [from, to] : Destinations(copy, plan)) {
    DB_ASSIGN(Step step, BeginStep(copy, from));
    std::optional<Content> content = SeenBefore(step);
    if (!content) return NoSuchFile(copy, from);
    if (const auto rewrite = plan.rewrites.find(copy.Shown(from)); rewrite != plan.rewrites.end()) {
      if (content->file != repository::FileId::Of(rewrite->second.before))
        return Error(codes::kSourceChanged, "the file changed while it was being read",
                     "run the command again")
            .In(from);
      DB_ASSIGN(content->file, KeepBytes(copy, rewrite->second.after));
    }
    const bool untracked = !step.before.local.base && step.before.local.mark == Mark::kNone;
    if (from != to) {
      EditTo(step, std::nullopt);
      operation.steps.push_back(std::move(step));
      DB_ASSIGN(step, BeginStep(copy, to));
    }
    EditTo(step, content);
    if (untracked) step.after.local = step.before.local;
    operation.steps.push_back(std::move(step));
  }
  if (ids.unsaved_name().empty()) return operation;
  DB_ASSIGN(Step step, BeginStep(copy, std::string(kIdFile)));
  DB_ASSIGN(const repository::FileId file, KeepBytes(copy, ids.Text()));
  step.after.disk = Content{file};
  operation.steps.push_back(std::move(step));
  return operation;
}

}  // namespace

Result<MoveReport> MoveTracked(Engine& engine, const std::string& from, const std::string& to) {
  DB_TRY(engine.Pull());
  DB_ASSIGN(MovePlan plan, PlanMove(engine.graph, from, to));
  DB_ASSIGN(const auto copy, Workspace::Open(RepositoryOf(engine)->binding()));
  const Result<Operation> operation = OperationFor(*copy, plan, engine.graph.ids);
  const Result<Performed> performed =
      operation.ok() ? Perform(*copy, *operation) : operation.error();
  if (!performed.ok()) return copy->Shown(performed.error());
  plan.report.warnings.insert(plan.report.warnings.end(), performed->warnings.begin(),
                              performed->warnings.end());
  return std::move(plan.report);
}

}  // namespace databuild
