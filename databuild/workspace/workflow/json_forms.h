// How results look to scripts, editors and the web page, which all see the same.
#pragma once
#include "core/diagnostic_json.h"
#include "databuild/inspect/explain.h"
#include "databuild/move/move.h"
#include "repository/calls.h"

namespace databuild {

Json ToJson(const std::vector<Explanation::Neighbour>& neighbours);
Json ToJson(const Explanation& explanation);
Json ToJson(const MoveReport& report);
/// Without the users.
Json ToJson(const repository::OverviewReply& overview);

}  // namespace databuild
