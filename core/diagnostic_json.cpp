#include "core/diagnostic_json.h"

#include <algorithm>

namespace databuild {

Json ToJson(const Diagnostic& diagnostic) {
  Json json = Json::Object();
  json.Add("severity", SeverityName(diagnostic.severity))
      .Add("code", diagnostic.code)
      .Add("path", diagnostic.path);
  json.Add("line", std::max(diagnostic.at.line, 1U))
      .Add("column", std::max(diagnostic.at.column, 1U));
  json.Add("message", diagnostic.cause)
      .Add("fix", diagnostic.fix)
      .Add("owner", OwnerOf(diagnostic));
  return json;
}

Json ToJson(const std::vector<Diagnostic>& diagnostics) {
  Json list = Json::Array();
  for (const Diagnostic& diagnostic : diagnostics) list.Push(ToJson(diagnostic));
  return list;
}

std::string OwnerOf(const Diagnostic& diagnostic) {
  return diagnostic.owner.empty() ? "unowned" : diagnostic.owner;
}

}  // namespace databuild
