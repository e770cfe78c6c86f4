// The variables of a declaration, in GLSL or HLSL. Any tokens may be given, however wrong.
#pragma once
#include <optional>

#include "builders/material/shader_outline.h"

namespace databuild {

/// `[qualifiers] TYPE NAME [lengths] [: SEMANTIC]`. Of `a, b`, each is one.
struct Variable {
  Tokens qualifiers;
  std::string_view type;
  /// Between < and >.
  std::string_view element;
  Token name;
  std::vector<Tokens> lengths;
  std::string_view semantic;
  Tokens whole;
};

Variable VariableOf(Tokens tokens);
/// Those of a declaration share the first one's type; parameters do not.
std::vector<Variable> VariablesOf(Tokens tokens, bool share_type);
/// Of a struct or a block.
std::vector<Variable> MembersOf(Tokens declaration);

/// Outside brackets.
bool HasWord(Tokens tokens, std::string_view word);
/// What follows `key =` or `key (` among qualifiers, up to the end of that list.
std::optional<std::vector<Tokens>> ArgumentsOf(Tokens qualifiers, std::string_view key);
/// Nullopt for all but a plain decimal number.
std::optional<uint32_t> DecimalOf(std::string_view text);
std::optional<uint32_t> NumberOf(Tokens expression);

}  // namespace databuild
