#include "builders/command/depfile.h"

#include <set>
#include <utility>

#include "core/text.h"

namespace databuild {
namespace {

bool IsSpace(char c) { return c == ' ' || c == '\t' || c == '\n'; }

// A colon inside a word, as in C:\x, ends no target.
bool EndsTargets(std::string_view text, size_t at) {
  return text[at] == ':' &&
         (at + 1 == text.size() || IsSpace(text[at + 1]) || text.substr(at + 1, 2) == "\\\n");
}

}  // namespace

std::vector<std::string> ParseDepfile(std::string_view text) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  const auto add = [&](std::string name) {
    if (!name.empty() && seen.insert(name).second) names.push_back(std::move(name));
  };
  bool any_rule = false;
  bool in_prerequisites = false;
  std::string word;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : '\n';
    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    const bool continues = c == '\\' && next == '\n';
    if ((c == '\\' && (next == ' ' || next == '#' || next == ':')) || (c == '$' && next == '$')) {
      word += text[++at];
    } else if (IsSpace(c) || continues) {
      if (in_prerequisites) add(word);
      word.clear();
      if (continues) ++at;
      if (c == '\n') in_prerequisites = false;
    } else if (!in_prerequisites && EndsTargets(text, at)) {
      any_rule = in_prerequisites = true;
      word.clear();
    } else {
      word += c;
    }
  }
  if (any_rule) return names;
  for (const std::string_view line : Split(text, '\n')) add(std::string(Trim(line)));
  return names;
}

}  // namespace databuild
