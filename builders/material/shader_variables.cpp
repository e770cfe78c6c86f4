#include "builders/material/shader_variables.h"

#include <algorithm>
#include <charconv>

namespace databuild {
namespace {

// The last token outside brackets before any semantic or value. Angle brackets are not counted.
size_t FindName(Tokens tokens) {
  size_t name = tokens.size();
  for (size_t i = 0; i < tokens.size() && tokens[i] != ":" && tokens[i] != "="; ++i) {
    if (tokens[i] == "(" || tokens[i] == "[" || tokens[i] == "{") {
      i += Inside(tokens, i).size() + 1;
    } else if (IsName(tokens[i])) {
      name = i;
    }
  }
  return name;
}

}  // namespace

bool HasWord(Tokens tokens, std::string_view word) {
  return FindOutside(tokens, word) < tokens.size();
}

std::optional<uint32_t> DecimalOf(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool octal = text.size() > 1 && text[0] == '0';
  if (error != std::errc() || end != text.data() + text.size() || octal) return std::nullopt;
  return number;
}

Variable VariableOf(Tokens tokens) {
  Variable variable{.whole = tokens};
  const size_t name = FindName(tokens);
  if (name == tokens.size()) return variable;
  variable.name = tokens[name];
  variable.qualifiers = tokens.first(name);
  const size_t angle = FindOutside(variable.qualifiers, "<");
  if (angle > 0) variable.type = tokens[angle - 1].text;
  if (angle + 1 < name) variable.element = tokens[angle + 1].text;
  size_t next = name + 1;
  for (; next < tokens.size() && tokens[next] == "["; next += variable.lengths.back().size() + 2)
    variable.lengths.push_back(Inside(tokens, next));
  if (next + 1 < tokens.size() && tokens[next] == ":") variable.semantic = tokens[next + 1].text;
  return variable;
}

std::vector<Variable> VariablesOf(Tokens tokens, bool share_type) {
  std::vector<Variable> variables;
  const Token* start = nullptr;
  for (const Tokens piece : SplitOutside(tokens, ",")) {
    if (start == nullptr) start = piece.data();
    const Tokens joined(start, piece.data() + piece.size());
    // The comma of `Type<A, B>`.
    if (HasWord(joined, "<") && !HasWord(joined, ">")) continue;
    start = nullptr;
    Variable variable = VariableOf(joined);
    if (share_type && !variables.empty()) {
      variable.qualifiers = variables[0].qualifiers;
      variable.type = variables[0].type;
    }
    variables.push_back(std::move(variable));
  }
  return variables;
}

std::vector<Variable> MembersOf(Tokens declaration) {
  std::vector<Variable> members;
  for (const Tokens member :
       SplitOutside(Inside(declaration, FindOutside(declaration, "{")), ";")) {
    for (Variable& variable : VariablesOf(member, true)) members.push_back(std::move(variable));
  }
  return members;
}

std::optional<std::vector<Tokens>> ArgumentsOf(Tokens qualifiers, std::string_view key) {
  const size_t at = std::find(qualifiers.begin(), qualifiers.end(), key) - qualifiers.begin();
  if (at + 2 >= qualifiers.size()) return std::nullopt;
  const Tokens rest = qualifiers.subspan(at + 2);
  return SplitOutside(rest.first(FindOutside(rest, ")")), ",");
}

std::optional<uint32_t> NumberOf(Tokens expression) {
  return expression.size() == 1 ? DecimalOf(expression[0].text) : std::nullopt;
}

}  // namespace databuild
