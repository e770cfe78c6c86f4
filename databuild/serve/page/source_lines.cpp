#include "databuild/serve/page/source_lines.h"

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/settings_file.h"
#include "core/text.h"
#include "core/text_file.h"
#include "databuild/graph/names.h"
#include "databuild/graph/parts.h"
#include "databuild/inspect/explain.h"
#include "databuild/project/load_builders.h"
#include "databuild/source/sidecar.h"

namespace databuild::serve {
namespace {

constexpr uint64_t kLargestQuoted = 16 << 20;
// In characters, on each side of the column. A minified file is one line.
constexpr size_t kQuotedWidth = 100;

struct QuotedFile {
  const Asset* asset = nullptr;
  /// Empty when it is not text.
  std::string text;
};

QuotedFile ReadQuoted(Graph& graph, const LiveProject& live, const std::string& path) {
  const auto find = [&](const std::string& name) {
    return FindAsset(graph, name, live.configuration.audience);
  };
  const std::string in_project = AbsolutePath(path, live.project().root);
  const bool is_schema =
      AsciiLower(path).ends_with(".ddl") && IsWithin(in_project, live.project().schemas_folder);
  const Asset* asset = nullptr;
  Result<Bytes> bytes = Bytes();
  if (path == kProjectFile) {
    bytes = ReadSettingsFile(in_project);
  } else if (is_schema) {
    bytes = ReadSchemaFile(live.project(), in_project);
  } else if (path.ends_with(kSidecarSuffix)) {
    asset = find(path.substr(0, path.size() - kSidecarSuffix.size()));
    if (asset != nullptr) bytes = *asset->file.sidecar;
  } else {
    asset = find(path);
    // A name without tags finds a specialization, which is another file.
    if (asset != nullptr && asset->file.path != path)
      asset = FindFile(graph, graph.classifier.Identify(path));
    if (asset != nullptr && asset->file.size <= kLargestQuoted) bytes = ReadInput(graph, *asset, 0);
  }
  Result<std::string> text = bytes.ok() ? NormalizeText(*bytes) : bytes.error();
  return {asset, text.ok() && text->find('\0') == std::string::npos ? *std::move(text) : ""};
}

// The offset of the character that has `count` before it, or the end.
size_t OffsetOfCharacter(std::string_view line, size_t count) {
  size_t offset = 0;
  for (; offset < line.size(); ++offset) {
    if ((line[offset] & 0xC0) != 0x80 && count-- == 0) break;
  }
  return offset;
}

void AddQuote(std::string_view line, size_t column, Json& json) {
  const size_t first = OffsetOfCharacter(line, column - std::min(column, kQuotedWidth));
  const size_t middle = OffsetOfCharacter(line, column);
  const size_t end = OffsetOfCharacter(line, column + kQuotedWidth);
  const auto shown = [&](size_t from, size_t to) {
    std::string text(line.substr(from, to - from));
    std::ranges::replace(text, '\t', ' ');
    return Printable(text);
  };
  json.Add("before", (first > 0 ? "…" : "") + shown(first, middle));
  json.Add("after", shown(middle, end) + (end < line.size() ? "…" : ""));
}

}  // namespace

Json SourceLines(Engine& engine, const LiveProject& project, const std::vector<Json>& places) {
  Json list = Json::Array();
  // One file's places come together.
  std::optional<std::string> path;
  QuotedFile file;
  std::vector<std::string_view> lines;
  for (const Json& place : places) {
    if (std::exchange(path, place["path"].text) != place["path"].text) {
      file = ReadQuoted(engine.graph, project, *path);
      lines = Split(file.text, '\n');
    }
    Json json = Json::Object();
    if (file.asset != nullptr) json.Add("asset", file.asset->file.path);
    const uint64_t line = place["line"].AsUint().value_or(0);
    if (line > 0 && line <= lines.size() && !Trim(lines[line - 1]).empty())
      AddQuote(lines[line - 1], std::max<uint64_t>(place["column"].AsUint().value_or(1), 1) - 1,
               json);
    list.Push(std::move(json));
  }
  return list;
}

}  // namespace databuild::serve
