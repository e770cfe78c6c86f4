// Judges a match of the secret scanner by what is around it.
#pragma once
#include <string>

#include "manifests/gate/secret_text.h"

namespace databuild::secret {

/// Nothing here reads further than this from a match, so a stream needs to keep no more.
inline constexpr size_t kContextBytes = 512;

/// Whether the match is a word of its own, and not a piece of a longer one. In `binary` data, what
/// is beside it may be a length or an opcode.
bool IsWholeWord(const Text& text, Span match, bool binary);
/// Whether the match and what is around it are too much like text to be chance.
bool StandsOutFromNoise(const Text& text, Span match);
/// The match and some of the text around it, as printable UTF-8.
std::string Excerpt(const Text& text, Span match);

}  // namespace databuild::secret
