#include "builders/strings/strings_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "builders/strings/csv_reader.h"
#include "builders/strings/mo_writer.h"
#include "builders/strings/po_header.h"
#include "builders/strings/po_reader.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr std::string_view kNul("\0", 1);

BuilderInfo Describe() {
  return {.type = "Strings",
          .type_id = kStringsType,
          .suffixes = {"po", "strings.csv"},
          .output_suffix = "mo",
          .settings = {{.name = "charset", .default_value = std::string()},
                       {.name = "column", .default_value = std::string()}},
          .versions = {{"builder", "2"}},
          .facts = {"strings", "untranslated"},
          .size_limits = {{"", uint64_t{256} << 20}},
          .text_suffixes = {""}};
}

Result<Messages> ReadCatalog(const Job& job) {
  const InputFile& source = job.source();
  const std::string charset(job.settings.String("charset"));
  // A rule can give the type to a plain .csv, a .tsv or a .pot.
  if (source.suffix == "po" || source.suffix == "pot") return ReadPo(source.bytes, charset);
  return ReadCsv(source.bytes, charset, job.settings.String("column"));
}

void CheckKeys(const std::vector<Message>& messages, std::vector<Diagnostic>& diagnostics) {
  std::unordered_map<std::string, uint32_t> lines;
  for (const Message& message : messages) {
    const Position at{message.line, 0};
    const auto [first, added] = lines.emplace(message.LookupKey(), message.line);
    if (std::ranges::count(first->first, kContextSeparator) > (message.context ? 1 : 0)) {
      diagnostics.push_back(Error(codes::kStringsKey,
                                  "a key or context cannot hold the character U+0004", "remove it",
                                  at));
    } else if (!added) {
      diagnostics.push_back(Error(codes::kStringsDuplicate,
                                  fmt::format("'{}' is on line {} and again on line {}",
                                              Printable(message.key), first->second, message.line),
                                  "delete one, or give them different contexts", at));
    }
  }
}

void CheckPlurals(const std::vector<Message>& messages, std::string_view header,
                  std::vector<Diagnostic>& diagnostics) {
  // Without Plural-Forms, gettext has the two forms of English.
  const size_t expected = PluralCount(header).value_or(2);
  for (const Message& message : messages) {
    if (!message.plural_key || !message.is_translated()) continue;
    const size_t filled =
        std::ranges::count_if(message.texts, [](auto& text) { return !text.empty(); });
    if (filled == expected) continue;
    diagnostics.push_back(
        Warning(codes::kStringsPlural,
                fmt::format("'{}' has text for {} of the language's {} plural forms",
                            Printable(message.key), filled, expected),
                "translate each form, or correct Plural-Forms in the header", {message.line, 0}));
  }
}

class StringsBuilder : public Builder {
 public:
  StringsBuilder() : Builder(Describe()) {}

  Result<CompileOutput> Compile(const Job& job) const override {
    DB_ASSIGN(Messages catalog, ReadCatalog(job));
    const std::vector<Message>& messages = catalog.messages;
    if (messages.empty()) {
      return Error(codes::kStringsEmpty, "the file has no header and no strings",
                   "add some, or delete the file");
    }
    const auto found = std::ranges::find_if(messages, &Message::is_header);
    const std::string header = CompiledHeader(found == messages.end() ? "" : found->texts.front());

    std::vector<Diagnostic> diagnostics = std::move(catalog.warnings);
    CheckKeys(messages, diagnostics);
    CheckPlurals(messages, header, diagnostics);
    CompileOutput output;
    for (const Diagnostic& diagnostic : diagnostics) output.diagnostics.push_back({diagnostic});
    if (HasErrors(diagnostics)) return output;

    std::map<std::string, std::string> texts_by_key = {{"", header}};
    int64_t untranslated = 0;
    for (const Message& message : messages) {
      if (message.is_header()) continue;
      if (!message.is_translated()) {
        ++untranslated;
        continue;
      }
      std::string key = message.LookupKey();
      if (message.plural_key) key.append(kNul).append(*message.plural_key);
      texts_by_key.emplace(std::move(key), Join(message.texts, kNul));
    }
    DB_ASSIGN(output.bytes, WriteMo(texts_by_key));
    output.facts.Set("strings", static_cast<int64_t>(texts_by_key.size() - 1));
    output.facts.Set("untranslated", untranslated);
    return output;
  }

  Cost Estimate(ByteView head, uint64_t size, const Settings&) const override {
    const bool is_po = head.find("msgid") != ByteView::npos;
    return {.microseconds = 20 + size / 25, .memory_bytes = size * (is_po ? 20 : 48)};
  }
};

}  // namespace

std::unique_ptr<Builder> MakeStringsBuilder() { return std::make_unique<StringsBuilder>(); }

}  // namespace databuild
