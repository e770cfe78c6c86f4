#pragma once
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild::schema {

struct Token {
  enum class Kind : uint8_t { kEnd, kWord, kNumber, kString, kSymbol };

  Kind kind = Kind::kEnd;
  /// A number as JSON writes it, a string's value, or a colour with its `#`, which is a string too.
  /// `::` is the symbol ".".
  std::string text;
  Position at;
};

/// The tokens of a schema file, without its comments. The last is kEnd.
Result<std::vector<Token>> Tokenize(ByteView bytes);

}  // namespace databuild::schema
