#include "builders/strings/po_header.h"

#include <charconv>

#include "core/text.h"

namespace databuild {
namespace {

constexpr std::string_view kContentType = "Content-Type: text/plain; charset=UTF-8\n";

// The header with its escapes still in it. The parser cannot find it, since in Shift JIS and Big5
// a character's second byte may be a backslash.
std::string RawHeader(std::string_view po) {
  std::string keywords;
  std::string header;
  for (std::string_view line : Split(po, '\n')) {
    line = Trim(line);
    const size_t open = line.find('"');
    const size_t close = line.rfind('"');
    if (line.starts_with('#') || open == close) continue;
    const std::string_view keyword = Trim(line.substr(0, open));
    if (!keyword.empty() && keywords == "msgidmsgstr") break;
    if (keyword == "msgctxt" || (keyword == "msgid" && keywords != "msgctxt")) keywords.clear();
    keywords += keyword;
    const std::string_view text = line.substr(open + 1, close - open - 1);
    if (keywords == "msgid" && !text.empty()) keywords = "other";
    if (keywords == "msgidmsgstr") header += text;
  }
  return header;
}

// What follows `name =` in lower-case text.
std::string_view Parameter(std::string_view text, std::string_view name) {
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    const std::string_view rest = Trim(text.substr(at + name.size()));
    if (!rest.starts_with('=')) continue;
    const std::string_view value = Trim(rest.substr(1));
    return value.substr(0, value.find_first_of("\\; \t\n"));
  }
  return {};
}

}  // namespace

std::string DeclaredCharset(std::string_view po) {
  const std::string header = AsciiLower(RawHeader(po));
  const std::string_view charset = Parameter(header, "charset");
  // A template says "CHARSET".
  return charset == "charset" ? "" : std::string(charset);
}

std::optional<size_t> PluralCount(std::string_view header) {
  const std::string_view digits = Parameter(header, "nplurals");
  size_t count = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  return count == 0 ? std::nullopt : std::optional(count);
}

std::string CompiledHeader(std::string_view header) {
  std::string compiled;
  bool declared = false;
  for (const std::string_view line : Split(header, '\n')) {
    const std::string name = AsciiLower(Trim(line.substr(0, line.find(':'))));
    if (name == "content-type") {
      if (!declared) compiled += kContentType;
      declared = true;
    } else if (!line.empty() && name != "pot-creation-date") {
      compiled.append(line).push_back('\n');
    }
  }
  if (!declared) compiled += kContentType;
  return compiled;
}

}  // namespace databuild
