#include "databuild/cli/output.h"

#include <fmt/core.h>

#include "core/platform/system.h"

namespace databuild {

Json ToJson(const std::vector<Diagnostic>& diagnostics) {
  Json list = Json::Array();
  for (const Diagnostic& diagnostic : diagnostics) {
    Json json = Json::Object();
    json.Add("severity", SeverityName(diagnostic.severity))
        .Add("code", diagnostic.code)
        .Add("path", diagnostic.path);
    json.Add("line", std::max(diagnostic.at.line, 1U))
        .Add("column", std::max(diagnostic.at.column, 1U));
    json.Add("message", diagnostic.cause).Add("fix", diagnostic.fix);
    json.Add("owner", OwnerOf(diagnostic));
    list.Push(std::move(json));
  }
  return list;
}

Json ToJson(const Settings& settings) {
  Json json = Json::Object();
  for (const auto& [name, value] : settings.values) {
    json.Add(name, std::visit([](const auto& plain) { return Json(plain); }, value));
  }
  return json;
}

std::string OwnerOf(const Diagnostic& diagnostic) {
  return diagnostic.owner.empty() ? "unowned" : diagnostic.owner;
}

Status PrintJson(const Json& value) { return WriteOutput(WriteJson(value) + "\n"); }

void PrintDiagnostics(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += Format(diagnostic);
  WriteError(text);
}

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace databuild
