// A report as text, Markdown or JSON.
#pragma once
#include "core/json.h"
#include "manifests/reports/report.h"

namespace databuild {

std::string RenderText(const Report& report);
/// For a pull request: tables are cut short, and every name is in a code span.
std::string RenderMarkdown(const Report& report);
Json ToJson(const Report& report);

}  // namespace databuild
