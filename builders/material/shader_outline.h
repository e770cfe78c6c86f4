// A permutation's text, cut into declarations and functions. This runs whenever a comment changes,
// which is why it reads tokens and does not compile them.
#pragma once
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace databuild {

struct Token {
  std::string_view text;
  /// In the permutation, from 0.
  uint32_t line = 0;

  bool operator==(std::string_view other) const { return text == other; }
};

using Tokens = std::span<const Token>;

/// Without directives. They refer to `permutation`.
std::vector<Token> TokensOf(std::string_view permutation);

bool IsName(const Token& token);
/// The index of the first such token outside brackets of any kind, or the size.
size_t FindOutside(Tokens tokens, std::string_view text);
/// What the bracket at `open` holds; nothing when `open` is the size.
Tokens Inside(Tokens tokens, size_t open);
/// The pieces between the separators that are outside brackets. None is empty.
std::vector<Tokens> SplitOutside(Tokens tokens, std::string_view separator);

struct ShaderFunction {
  /// From its attributes to its semantic.
  Tokens head;
  std::string_view name;
  Tokens parameters;
  Tokens body;
};

struct ShaderOutline {
  /// Without their semicolons.
  std::vector<Tokens> declarations;
  std::vector<ShaderFunction> functions;
};

/// Takes any tokens, however wrong.
ShaderOutline OutlineOf(Tokens tokens);

/// The names, and each `name.member`, that `results` are made from on every run: by assignments and
/// returns that stand under no condition. The optimizer may remove any other.
std::set<std::string> NamesBehind(const ShaderOutline& outline,
                                  const std::set<std::string>& results);

}  // namespace databuild
