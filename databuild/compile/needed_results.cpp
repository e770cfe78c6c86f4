#include "databuild/compile/needed_results.h"

#include <map>

#include "databuild/compile/compile_jobs.h"
#include "databuild/compile/shared_results.h"
#include "databuild/graph/cache_keys.h"
#include "databuild/graph/source_hash.h"

namespace databuild {

std::vector<NeededResult> ObtainNeededResults(Graph& graph, Executor& executor,
                                              const std::vector<const Asset*>& assets) {
  std::map<TypeId, Compiler> compilers;
  std::vector<CompiledRow> rows(assets.size());
  std::vector<Task> tasks;
  std::vector<BlobId> blobs;
  for (size_t i = 0; i < assets.size(); ++i) {
    const TypeId type = assets[i]->traits->type;
    Compiler& compiler =
        compilers[type] = {.id = type, .type = type, .target = graph.project.targets.front().name};
    compiler.options =
        graph.BuilderOf(*assets[i]).Options(graph.project.targets.front(), Environment::kShipping);
    compiler.hash = CompilerHash(graph.builders.VersionOf(type), compiler.options);
    const Task& task = tasks.emplace_back(
        Task{ResultKey(compiler.hash, SourceHashFor(*assets[i], compiler.target)), &compiler,
             assets[i], &rows[i]});
    const std::optional<Bytes> published =
        FindCached(graph.cache.store, task) ? std::nullopt : graph.cache.FindPublished(task.key);
    if (published) rows[i].result = DecodeSharedResult(*published).value_or(CompiledResult{});
    if (rows[i].result.ok()) blobs.push_back(rows[i].result.blob());
  }
  graph.cache.Fetch(std::move(blobs));
  std::erase_if(tasks, [&](const Task& task) {
    return task.row->result.ok() && graph.cache.store.Has(task.row->result.digest);
  });
  if (!tasks.empty()) RunJobs(graph, executor, tasks, "Compiling inputs");

  std::vector<NeededResult> results;
  results.reserve(rows.size());
  for (CompiledRow& row : rows) results.push_back({row.result.blob(), std::move(row.result.facts)});
  return results;
}

}  // namespace databuild
