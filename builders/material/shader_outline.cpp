#include "builders/material/shader_outline.h"

#include <algorithm>

#include "builders/shader/glsl_source.h"
#include "core/text.h"

namespace databuild {
namespace {

int DepthChange(const Token& token) {
  if (token == "(" || token == "[" || token == "{") return 1;
  return token == ")" || token == "]" || token == "}" ? -1 : 0;
}

// Up to a semicolon, or through a closing brace that `ends` takes for the end.
template <typename Ends>
std::vector<Tokens> Statements(Tokens tokens, const Ends& ends) {
  std::vector<Tokens> statements;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    depth += DepthChange(tokens[i]);
    if (depth != 0) continue;
    const Tokens through = tokens.subspan(start, i + 1 - start);
    if (tokens[i] == ";") {
      if (i > start) statements.push_back(through.first(i - start));
    } else if (tokens[i] == "}" && ends(through)) {
      statements.push_back(through);
    } else {
      continue;
    }
    start = i + 1;
  }
  return statements;
}

// The index of the bracket that opens a function's parameters, or the size.
size_t FindParameters(Tokens tokens) {
  const Tokens head = tokens.first(FindOutside(tokens, "{"));
  if (head.size() == tokens.size() || FindOutside(head, "=") < head.size()) return tokens.size();
  const size_t open = FindOutside(head, "(");
  const bool named =
      open > 0 && open < head.size() && head[open - 1] != "layout" && head[open - 1] != "register";
  return named ? open : tokens.size();
}

bool IsAssignment(const Token& token) {
  return token == "=" || token == "+=" || token == "-=" || token == "*=" || token == "/=";
}

// What the statement assigns to, which for a return is `function`. Empty if it may not run.
std::string_view TargetOf(Tokens statement, std::string_view function) {
  for (const std::string_view word :
       {"if", "else", "for", "while", "do", "switch", "?", "&&", "||"}) {
    if (std::find(statement.begin(), statement.end(), word) != statement.end()) return "";
  }
  if (statement[0] == "return") return function;
  const Tokens left =
      statement.first(std::ranges::find_if(statement, IsAssignment) - statement.begin());
  const size_t end = std::min(FindOutside(left, "."), FindOutside(left, "["));
  return left.size() == statement.size() || end == 0 ? "" : left[end - 1].text;
}

// The names that `live` and the function's value are made from.
std::set<std::string> FollowBackwards(const ShaderFunction& function, std::set<std::string> live) {
  live.emplace(function.name);
  const std::vector<Tokens> statements = Statements(function.body, [](Tokens) { return true; });
  // A condition may be constant, so nothing is sure after a statement that may return.
  const auto returns = std::ranges::find_if(statements, [](Tokens statement) {
    return std::find(statement.begin(), statement.end(), "return") != statement.end();
  });
  std::set<std::string> found;
  for (size_t next = std::min<size_t>(returns - statements.begin() + 1, statements.size());
       next-- > 0;) {
    const Tokens statement = statements[next];
    const std::string target(TargetOf(statement, function.name));
    const bool matters = !target.empty() && live.contains(target);
    for (size_t i = 1; i < statement.size(); ++i) {
      if (statement[i] == "=") live.erase(std::string(statement[i - 1].text));
    }
    if (!matters) continue;
    const size_t sign = statement[0] == "return"
                            ? 0
                            : std::ranges::find_if(statement, IsAssignment) - statement.begin();
    for (size_t i = sign + 1; i < statement.size(); ++i) {
      if (!IsName(statement[i])) continue;
      std::string name(statement[i].text);
      if (i > 1 && statement[i - 1] == ".")
        name.insert(0, std::string(statement[i - 2].text) + ".");
      live.insert(name);
      found.insert(std::move(name));
    }
  }
  return found;
}

}  // namespace

std::vector<Token> TokensOf(std::string_view permutation) {
  std::vector<Token> tokens;
  uint32_t line = 0;
  for (const std::string_view text : Split(permutation, '\n')) {
    if (!text.empty() && !text.starts_with('#')) tokens.push_back({text, line});
    ++line;
  }
  return tokens;
}

bool IsName(const Token& token) {
  return IsGlslWordCharacter(token.text[0]) && (token.text[0] < '0' || token.text[0] > '9');
}

size_t FindOutside(Tokens tokens, std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (depth == 0 && tokens[i] == text) return i;
    depth += DepthChange(tokens[i]);
  }
  return tokens.size();
}

Tokens Inside(Tokens tokens, size_t open) {
  int depth = 0;
  for (size_t i = open; i < tokens.size(); ++i) {
    depth += DepthChange(tokens[i]);
    if (depth <= 0) return i > open ? tokens.subspan(open + 1, i - open - 1) : Tokens();
  }
  return {};
}

std::vector<Tokens> SplitOutside(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> pieces;
  while (!tokens.empty()) {
    const size_t end = FindOutside(tokens, separator);
    if (end > 0) pieces.push_back(tokens.first(end));
    tokens = tokens.subspan(std::min(end + 1, tokens.size()));
  }
  return pieces;
}

ShaderOutline OutlineOf(Tokens tokens) {
  const auto needs_no_semicolon = [](Tokens item) {
    return FindParameters(item) < item.size() || FindOutside(item, "cbuffer") < item.size() ||
           FindOutside(item, "tbuffer") < item.size();
  };
  ShaderOutline outline;
  for (const Tokens item : Statements(tokens, needs_no_semicolon)) {
    const size_t open = FindParameters(item);
    if (open == item.size()) {
      outline.declarations.push_back(item);
      continue;
    }
    const size_t brace = FindOutside(item, "{");
    outline.functions.push_back(
        {item.first(brace), item[open - 1].text, Inside(item, open), Inside(item, brace)});
  }
  return outline;
}

std::set<std::string> NamesBehind(const ShaderOutline& outline,
                                  const std::set<std::string>& results) {
  std::set<std::string> behind = {"main"};
  // A function is defined above its callers. Overloads cannot be told apart, and are passed over.
  for (size_t i = outline.functions.size(); i-- > 0;) {
    const ShaderFunction& function = outline.functions[i];
    if (!behind.contains(std::string(function.name)) ||
        std::ranges::count(outline.functions, function.name, &ShaderFunction::name) != 1)
      continue;
    std::set<std::string> found =
        FollowBackwards(function, function.name == "main" ? results : std::set<std::string>());
    if (function.name != "main") {
      // Its parameters hide the globals of those names, and are not main's.
      std::erase_if(found, [&](const std::string& name) {
        const std::string_view variable = std::string_view(name).substr(0, name.find('.'));
        return std::find(function.parameters.begin(), function.parameters.end(), variable) !=
               function.parameters.end();
      });
    }
    behind.merge(found);
  }
  return behind;
}

}  // namespace databuild
