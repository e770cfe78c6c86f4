// Small operations on UTF-8 text. None depends on the process's locale.
#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostic.h"

namespace databuild {

/// The offset of the first byte that is not valid UTF-8, or npos.
size_t FindInvalidUtf8(std::string_view text);
void AppendUtf8(std::string& out, char32_t code_point);
/// The line and column of a byte offset, in text whose lines end with LF.
Position PositionAt(std::string_view text, size_t offset);

/// NFC. Invalid UTF-8 is returned as it is.
std::string Normalize(std::string_view text);
/// NFC and case-folded: equal for names that a user would call the same.
std::string Fold(std::string_view text);
std::string AsciiLower(std::string_view text);
/// With control characters and invalid bytes escaped, so that text cannot drive a terminal.
std::string Printable(std::string_view text);

std::string_view Trim(std::string_view text);
/// Keeps empty pieces.
std::vector<std::string_view> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& pieces, std::string_view separator);
/// "1 asset", "2 assets".
std::string Counted(size_t count, std::string_view noun);

/// The candidate that `word` is most likely a misspelling of, or "" when none is close.
std::string Nearest(std::string_view word, const std::vector<std::string>& candidates);
/// A fix for an unknown name: "did you mean 'x'?", or else "use one of: a, b".
std::string SuggestName(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace databuild
