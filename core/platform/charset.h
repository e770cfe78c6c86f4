#pragma once
#include "core/bytes.h"

namespace databuild {

struct Conversion {
  /// All of the input when `complete`, else what came before the first bad sequence.
  std::string text;
  bool complete = false;
};

/// Nullopt when the system does not know one of the charsets.
std::optional<Conversion> ConvertCharset(ByteView bytes, const std::string& from,
                                         const std::string& to);

}  // namespace databuild
