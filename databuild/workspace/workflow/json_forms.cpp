#include "databuild/workspace/workflow/json_forms.h"

#include <algorithm>

#include "core/settings_json.h"

namespace databuild {

Json ToJson(const std::vector<Explanation::Neighbour>& neighbours) {
  Json list = Json::Array();
  for (const Explanation::Neighbour& neighbour : neighbours) {
    Json json = Json::Object().Add("path", neighbour.path).Add("how", neighbour.how);
    if (!neighbour.via.empty()) json.Add("via", neighbour.via);
    list.Push(std::move(json));
  }
  return list;
}

Json ToJson(const Explanation& explanation) {
  Json json = Json::Object()
                  .Add("path", explanation.path)
                  .Add("guid", explanation.guid.ToString())
                  .Add("type", explanation.type);
  json.Add("state", explanation.state)
      .Add("source_hash", explanation.source_hash.Hex())
      .Add("settings", ToJson(explanation.settings));
  Json origins = Json::Object();
  for (const auto& [name, origin] : explanation.origins) origins.Add(name, origin);
  json.Add("origins", std::move(origins)).Add("facts", ToJson(explanation.facts));
  if (explanation.size) json.Add("size", *explanation.size);
  json.Add("by_worker", explanation.by_worker);
  if (!explanation.shared_cache.empty()) json.Add("shared_cache", explanation.shared_cache);
  json.Add("reasons", Json::Array(explanation.reasons)).Add("inputs", ToJson(explanation.inputs));
  json.Add("users", ToJson(explanation.users)).Add("diagnostics", ToJson(explanation.diagnostics));
  return json;
}

Json ToJson(const MoveReport& report) {
  Json moved = Json::Array();
  for (const auto& [from, to] : report.moved)
    moved.Push(Json::Object().Add("from", from).Add("to", to));
  return Json::Object()
      .Add("moved", std::move(moved))
      .Add("rewritten", Json::Array(report.rewritten))
      .Add("diagnostics", ToJson(report.warnings));
}

Json ToJson(const repository::OverviewReply& overview) {
  Json branches = Json::Array();
  for (const repository::Branch& branch : overview.branches) {
    const auto parent =
        std::ranges::find(overview.branches, branch.parent, &repository::Branch::id);
    branches.Push(
        Json::Object()
            .Add("name", branch.name)
            .Add("state", NameOf(branch.state))
            .Add("commit", branch.head)
            .Add("parent", parent == overview.branches.end() ? Json() : Json(parent->name))
            .Add("follows", branch.follows)
            .Add("feeds", branch.feeds));
  }
  Json checkouts = Json::Array();
  for (const repository::Hold& hold : overview.checkouts) {
    checkouts.Push(Json::Object()
                       .Add("branch", hold.branch)
                       .Add("path", hold.path)
                       .Add("user", hold.user)
                       .Add("place", hold.place)
                       .Add("time", hold.time));
  }
  Json conflicts = Json::Array();
  for (const repository::Conflict& conflict : overview.conflicts) {
    conflicts.Push(Json::Object()
                       .Add("branch", conflict.branch)
                       .Add("from", conflict.source)
                       .Add("path", conflict.path)
                       .Add("cause", conflict.cause)
                       .Add("authors", Json::Array(conflict.authors)));
  }
  return Json::Object()
      .Add("branches", std::move(branches))
      .Add("checkouts", std::move(checkouts))
      .Add("conflicts", std::move(conflicts));
}

}  // namespace databuild
