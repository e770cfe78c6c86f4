#include "databuild/workspace/workflow/local_api.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/compile/plan.h"
#include "databuild/driver/build.h"
#include "databuild/graph/asset_paths.h"
#include "databuild/inspect/explain.h"
#include "databuild/project/configurations.h"
#include "databuild/workspace/changes.h"
#include "databuild/workspace/workflow/json_forms.h"
#include "databuild/workspace/workflow/local_methods.h"
#include "databuild/workspace/workflow/tracked_move.h"

namespace databuild {
namespace {

constexpr int64_t kLongestWaitMs = 60'000;
constexpr std::chrono::milliseconds kLookEvery(100);

Json Failure(int code, const Diagnostic& error) {
  return Json::Object().Add("code", code).Add("message", error.cause).Add("data", ToJson(error));
}

Result<Json> ReadFeed(const Binding& binding, const Json& since) {
  DB_ASSIGN(const auto copy, Workspace::Open(binding));
  // Looking at the disk announces the saves. A broken project file only delays them.
  if (const Result<Project> project = LoadProject(binding.root); project.ok())
    DB_TRY(FindChanges(*copy, *project));
  Database& database = copy->database();
  const int64_t last = database.QueryInt("SELECT max(sequence) FROM feed");
  const int64_t after = since.AsInt().value_or(last);
  bool everything = after > last || after + 1 < database.QueryInt("SELECT min(sequence) FROM feed");
  std::set<std::string> paths;
  for (Rows row = database.Query("SELECT path FROM feed WHERE sequence > ?", after); row.Next();) {
    everything |= row.Blob(0).empty();
    if (!row.Blob(0).empty()) paths.insert(copy->Shown(std::string(row.Blob(0))));
  }
  DB_TRY(database.status());
  return Json::Object()
      .Add("cursor", last)
      .Add("everything", everything)
      .Add("paths", Json::Array({paths.begin(), paths.end()}));
}

}  // namespace

Result<Json> LocalApi::Move(const Json& params) const {
  DB_ASSIGN(const std::string from, TextOf(params, "from"));
  DB_ASSIGN(const std::string to, TextOf(params, "to"));
  Json result;
  DB_TRY(with_engine_([&](Engine& engine) -> Status {
    DB_ASSIGN(const MoveReport report, MoveTracked(engine, from, to));
    result = ToJson(report);
    return {};
  }));
  return result;
}

Result<Json> LocalApi::Uses(const Json& params) const {
  DB_ASSIGN(const std::string path, TextOf(params, "path"));
  Json users = Json::Array();
  DB_TRY(with_engine_([&](Engine& engine) -> Status {
    DB_ASSIGN(const auto configurations, ExpandConfigurations(engine.graph.project, {}));
    DB_TRY(Build(engine, {.configurations = configurations,
                          .farm = {.pull = !engine.farm.settings().caches.empty()}}));
    DB_ASSIGN(const Explanation found, Explain(engine.graph, engine.results,
                                               ToAssetPath(engine.graph, path), configurations[0]));
    users = ToJson(found.users);
    return {};
  }));
  return Json::Object().Add("users", std::move(users));
}

Result<Json> LocalApi::Changes(const Json& params) const {
  const auto deadline = std::chrono::steady_clock::now() +
                        std::chrono::milliseconds(std::clamp<int64_t>(
                            params["wait_ms"].AsInt().value_or(0), 0, kLongestWaitMs));
  while (true) {
    DB_ASSIGN(Json feed, ReadFeed(binding_, params["since"]));
    const bool any = feed["everything"].boolean || !feed["paths"].items.empty();
    if (any || params["since"].is_null() || Interrupted() ||
        std::chrono::steady_clock::now() >= deadline)
      return feed;
    std::this_thread::sleep_for(kLookEvery);
  }
}

Result<Json> LocalApi::Call(const std::string& method, const Json& params) const {
  if (!params.is_null() && !params.is_object())
    return Error(codes::kUsage, "`params` is not an object", "give them by name");
  if (method == "move") return Move(params);
  if (method == "uses") return Uses(params);
  if (method == "changes") return Changes(params);
  std::vector<std::string> names = {"move", "uses", "changes"};
  for (const auto& [name, run] : LocalMethods()) {
    names.push_back(name);
    if (name != method) continue;
    DB_ASSIGN(const auto copy, Workspace::Open(binding_));
    Result<Json> result = run(*copy, params);
    DB_TRY(copy->database().status());
    return result.ok() ? std::move(result) : copy->Shown(result.error());
  }
  return Error(codes::kNoSuchMethod, fmt::format("there is no method '{}'", method),
               SuggestName(method, names));
}

std::string LocalApi::Answer(ByteView message) const {
  const Result<Json> request = ParseJson(message);
  Json reply =
      Json::Object().Add("jsonrpc", "2.0").Add("id", request.ok() ? (*request)["id"] : Json());
  if (!request.ok()) return WriteJson(reply.Add("error", Failure(-32700, request.error())));
  if (!(*request)["method"].is_string())
    return WriteJson(reply.Add(
        "error", Failure(-32600, Error(codes::kUsage, "a request needs a `method`", ""))));
  Result<Json> result = Call((*request)["method"].text, (*request)["params"]);
  if (request->Find("id") == nullptr) return "";
  if (result.ok()) return WriteJson(reply.Add("result", *std::move(result)));
  const std::string& code = result.error().code;
  return WriteJson(reply.Add("error", Failure(code == codes::kNoSuchMethod ? -32601
                                              : code == codes::kUsage      ? -32602
                                                                           : 1,
                                              result.error())));
}

}  // namespace databuild
