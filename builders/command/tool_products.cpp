#include "builders/command/tool_products.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/folder_events.h"
#include "core/settings_json.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kMostOutputs = 100'000;
constexpr uint64_t kMostOutputBytes = uint64_t{2} << 30;

Diagnostic BadReport(const std::string& what) {
  return Error(codes::kBadReport, "the tool's report " + what,
               R"(have it write, for example, {"references": ["a.png"], "facts": {"tiles": 4}, )"
               R"("diagnostics": [{"severity": "warning", "message": "...", "line": 3}]})");
}

Diagnostic BadOutput(const std::string& name, const char* what) {
  return Error(codes::kBadReport, fmt::format("the tool's output '{}' {}", name, what),
               "correct the tool");
}

Result<JobDiagnostic> ParseToolDiagnostic(const Json& json) {
  const std::string& severity = json["severity"].text;
  const std::optional<uint64_t> line = json["line"].is_null() ? 0 : json["line"].AsUint();
  if ((severity != "error" && severity != "warning") || !json["message"].is_string() ||
      line.value_or(UINT64_MAX) > UINT32_MAX) {
    return BadReport(
        "has a diagnostic without a severity of error or warning, a message, or a whole line "
        "number");
  }
  return JobDiagnostic{(severity == "error" ? Error : Warning)(
      codes::kToolReport, json["message"].text, json["fix"].text, {static_cast<uint32_t>(*line)})};
}

bool IsPortableName(std::string_view name) {
  return FindInvalidUtf8(name) == std::string::npos &&
         std::ranges::none_of(name, [](unsigned char c) { return c < ' ' || c == '\\'; });
}

}  // namespace

Result<std::optional<Bytes>> ReadProduct(const std::string& root, const std::string& path) {
  if (!IsFile(path)) return std::nullopt;
  if (!IsWithin(RealPath(path).value_or(path), RealPath(root).value_or(root)))
    return BadOutput(std::string(FileNameOf(path)), "is a link out of its folder");
  DB_ASSIGN(Bytes bytes, ReadFile(path));
  return bytes;
}

Result<ToolReport> ParseToolReport(ByteView bytes) {
  const Result<Json> json = ParseJson(bytes);
  if (!json.ok())
    return BadReport(
        fmt::format("is no JSON, at its line {}: {}", json.error().at.line, json.error().cause));
  if (!json->is_object()) return BadReport("is no object");
  for (const JsonMember& member : json->members) {
    const bool is_list = member.key == "references" || member.key == "diagnostics";
    if (is_list ? !member.value.is_array() : member.key != "facts" || !member.value.is_object())
      return BadReport(fmt::format("cannot have {} as '{}'", member.value.KindName(), member.key));
  }
  ToolReport report;
  for (const Json& path : (*json)["references"].items) {
    if (!path.is_string()) return BadReport("has a reference that is no string");
    report.references.push_back(path.text);
  }
  for (const JsonMember& fact : (*json)["facts"].members) {
    const std::optional<SettingValue> value = ToSettingValue(fact.value);
    if (!value)
      return BadReport(fmt::format("has {} as the fact '{}'", fact.value.KindName(), fact.key));
    report.facts.Set(fact.key, *value);
  }
  for (const Json& found : (*json)["diagnostics"].items) {
    DB_ASSIGN(report.diagnostics.emplace_back(), ParseToolDiagnostic(found));
  }
  return report;
}

Result<std::vector<Part>> CollectOutputs(const std::string& folder) {
  if (AliasOf(folder) == Alias::kSymbolicLink) return BadOutput("{outputs}", "is a link");
  // By folded name.
  std::map<std::string, std::string> names;
  uint64_t bytes = 0;
  for (std::vector<std::string> pending = {""}; !pending.empty();) {
    const std::string above = std::move(pending.back());
    pending.pop_back();
    DB_ASSIGN(std::vector<FolderEntry> entries, ListFolder(JoinPath(folder, above)));
    std::ranges::sort(entries, {}, &FolderEntry::name);
    for (const auto& [own, status] : entries) {
      const std::string name = JoinPath(above, own);
      if (own.starts_with('.')) continue;
      if (!IsPortableName(own)) return BadOutput(name, "has a name that is not plain UTF-8");
      if (status.kind == FileKind::kFolder) {
        pending.push_back(name);
        continue;
      }
      if (status.kind != FileKind::kFile)
        return BadOutput(name, "is a link or a device, and no file");
      if (!names.emplace(Fold(name), name).second)
        return BadOutput(name, "differs from another only in letter case");
      if (names.size() > kMostOutputs || (bytes += status.size) > kMostOutputBytes) {
        return Error(codes::kTooLarge, "an import may leave 100,000 files and 2 GiB at most",
                     "split the file");
      }
    }
  }
  std::vector<Part> parts;
  for (const auto& [folded, name] : names) {
    DB_ASSIGN(parts.emplace_back(Part{Normalize(name)}).bytes, ReadFile(JoinPath(folder, name)));
  }
  return parts;
}

}  // namespace databuild
