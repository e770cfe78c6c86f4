#include "databuild/cli/ci_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "core/path.h"
#include "core/text.h"
#include "databuild/cli/output.h"

namespace databuild {
namespace {

// XML 1.0 cannot hold control characters, U+FFFE or U+FFFF at all, even escaped.
std::string Xml(std::string_view line) {
  const std::string text = Printable(line);
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.compare(i, 3, "\uFFFE") == 0 || text.compare(i, 3, "\uFFFF") == 0) {
      out += "\uFFFD";
      i += 2;
    } else if (std::string_view("<>&\"'").find(text[i]) != std::string_view::npos) {
      out += fmt::format("&#{};", static_cast<int>(text[i]));
    } else {
      out += text[i];
    }
  }
  return out;
}

std::string Uri(std::string_view path) {
  std::string out;
  for (const unsigned char c : path) {
    const bool plain = std::isalnum(c) != 0 || std::string_view("/-._~").find(
                                                   static_cast<char>(c)) != std::string_view::npos;
    out += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return out;
}

std::string PathInProject(const Project& project, const std::string& path) {
  if (path.empty()) return std::string(kProjectFile);
  if (path == kProjectFile || path == kIdFile) return path;
  return RelativeName(project.root.substr(1), JoinPath(project.assets_folder, path).substr(1));
}

std::string TestCase(const Project& project, const std::string& owner,
                     const std::vector<Diagnostic>& found) {
  std::string text;
  for (const Diagnostic& diagnostic : found) {
    const std::string lines = Format(diagnostic);
    for (const std::string_view line : Split(Trim(lines), '\n')) text += Xml(line) + "\n";
  }
  const auto error = std::ranges::find_if(found, &Diagnostic::is_error);
  const std::string body = error == found.end()
                               ? fmt::format("<system-out>{}</system-out>", text)
                               : fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                                             Xml(error->code), Xml(error->cause), text);
  const std::string& path = found[0].path;
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\" file=\"{}\">{}</testcase>\n",
                     Xml(owner), Xml(path.empty() ? "build" : path),
                     Xml(PathInProject(project, path)), body);
}

}  // namespace

std::string ToJunit(const Project& project, const std::vector<Diagnostic>& diagnostics) {
  std::map<std::string, std::map<std::string, std::vector<Diagnostic>>> by_owner;
  for (const Diagnostic& found : diagnostics) by_owner[OwnerOf(found)][found.path].push_back(found);
  std::string suites;
  size_t all_tests = 0;
  size_t all_failures = 0;
  for (const auto& [owner, files] : by_owner) {
    std::string cases;
    size_t failures = 0;
    for (const auto& [path, found] : files) {
      cases += TestCase(project, owner, found);
      failures += HasErrors(found) ? 1 : 0;
    }
    suites +=
        fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\">\n{}  </testsuite>\n",
                    Xml(owner), files.size(), failures, cases);
    all_tests += files.size();
    all_failures += failures;
  }
  if (diagnostics.empty()) {
    suites =
        "  <testsuite name=\"databuild\" tests=\"1\" failures=\"0\">\n"
        "    <testcase classname=\"databuild\" name=\"build\"/>\n  </testsuite>\n";
    all_tests = 1;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" tests=\"{}\" "
      "failures=\"{}\">\n{}</testsuites>\n",
      Xml(project.name), all_tests, all_failures, suites);
}

std::string ToSarif(const Project& project, const std::vector<Diagnostic>& diagnostics) {
  const auto object = [](std::string key, Json value) {
    return std::move(Json::Object().Add(std::move(key), std::move(value)));
  };
  std::set<std::string> codes;
  Json results = Json::Array();
  for (const Diagnostic& found : diagnostics) {
    codes.insert(found.code);
    Json place = object("artifactLocation", object("uri", Uri(PathInProject(project, found.path))));
    place.Add("region", object("startLine", std::max(found.at.line, 1U))
                            .Add("startColumn", std::max(found.at.column, 1U)));
    Json result = object("ruleId", found.code).Add("level", SeverityName(found.severity));
    result.Add("message", object("text", found.cause + "\nFix: " + found.fix));
    result.Add("locations", Json::Array().Push(object("physicalLocation", std::move(place))));
    results.Push(result.Add("properties", object("owner", OwnerOf(found))));
  }
  Json rules = Json::Array();
  for (const std::string& code : codes) rules.Push(object("id", code));
  Json run =
      object("tool", object("driver", object("name", "DataBuild").Add("rules", std::move(rules))));
  run.Add("columnKind", "unicodeCodePoints").Add("results", std::move(results));
  return WriteJson(object("version", "2.1.0").Add("runs", Json::Array().Push(std::move(run))), 2) +
         "\n";
}

}  // namespace databuild
