#include "builders/raw/raw_builder.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "builders/rename_index.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild {
namespace {

Result<std::unique_ptr<RE2>> CompilePattern(const std::string& pattern) {
  RE2::Options options;
  options.set_log_errors(false);
  auto compiled = std::make_unique<RE2>("(?m)" + pattern, options);
  if (compiled->ok() && compiled->NumberOfCapturingGroups() > 0) return compiled;
  return Error(codes::kBadSetting,
               compiled->ok() ? "the reference pattern has no group"
                              : "the reference pattern is not valid: " + compiled->error(),
               R"(put the path in parentheses, in RE2's syntax, such as 'res://([^"]+)')");
}

// Views of `text`, in order.
Result<std::vector<std::string_view>> FindNames(const std::string& text,
                                                const std::string& pattern) {
  DB_ASSIGN(const std::unique_ptr<RE2> compiled, CompilePattern(pattern));
  std::vector<std::string_view> names;
  std::array<re2::StringPiece, 2> found;
  for (size_t at = 0; at < text.size() && compiled->Match(text, at, text.size(), RE2::UNANCHORED,
                                                          found.data(), found.size());) {
    if (!found[1].empty()) names.emplace_back(found[1].data(), found[1].size());
    at = found[0].data() - text.data() + std::max<size_t>(found[0].size(), 1);
  }
  return names;
}

class RawBuilder final : public Builder {
 public:
  RawBuilder()
      : Builder(
            {.type = "Raw", .type_id = kRawType, .versions = {{"builder", "1"}}, .copies = true}) {}

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    DB_ASSIGN(const std::string text, DecodeText(input.bytes));
    DB_ASSIGN(const std::vector<std::string_view> names, FindNames(text, input.role));
    ScanOutput output;
    std::set<std::string_view> seen;
    // Counted on from the name before, as a scene may be one long line.
    Position at = {1, 1};
    size_t counted = 0;
    for (const std::string_view name : names) {
      if (!seen.insert(name).second) continue;
      const size_t offset = name.data() - text.data();
      const Position step = PositionAt(std::string_view(text).substr(counted), offset - counted);
      at = {at.line + step.line - 1, step.line > 1 ? step.column : at.column + step.column - 1};
      counted = offset;
      const bool rooted = std::string_view(text).substr(0, offset).ends_with("://");
      output.requests.push_back({.name = std::string(name),
                                 .at = at,
                                 .role = std::string(rooted ? kRootedRole : ""),
                                 .search_root = true});
    }
    return output;
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    CompileOutput output{.bytes = job.source().bytes};
    std::set<Guid> seen;
    for (const InputLink& link : job.source().links) {
      if (!link.guid.is_null() && seen.insert(link.guid).second)
        output.references.push_back({.target = link.guid, .slot = "reference"});
    }
    return output;
  }

  Cost Estimate(ByteView, uint64_t size, const Settings&) const override {
    return {.microseconds = size / 500};
  }

  Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const override {
    DB_ASSIGN(const std::string text, DecodeText(input.bytes));
    DB_ASSIGN(const std::vector<std::string_view> names, FindNames(text, input.role));
    const RenameIndex index(renames);
    std::vector<TextEdit> edits;
    std::vector<std::string_view> wanted = names;
    for (std::string_view& name : wanted) {
      const Rename* rename = index.Find(name);
      if (rename == nullptr) continue;
      edits.push_back({static_cast<size_t>(name.data() - text.data()), name.size(), rename->to});
      name = rename->to;
    }
    DB_ASSIGN(Bytes edited, EditText(input.bytes, std::move(edits)));
    // The format's escapes are not known, so a name may not fit where the old one stood.
    DB_ASSIGN(const std::string after, DecodeText(edited));
    DB_ASSIGN(const std::vector<std::string_view> found, FindNames(after, input.role));
    if (found == wanted) return edited;
    return Error(codes::kCannotRewrite,
                 fmt::format("the reference pattern would not find '{}' here", renames[0].to),
                 "choose another name, or move the file and edit this one yourself");
  }
};

}  // namespace

std::unique_ptr<Builder> MakeRawBuilder() { return std::make_unique<RawBuilder>(); }

Status CheckReferencePattern(const std::string& pattern) {
  DB_TRY(CompilePattern(pattern));
  return {};
}

}  // namespace databuild
