// Text files as people save them: with a BOM, CRLF, or in UTF-16.
#pragma once
#include <optional>
#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

bool HasByteOrderMark(ByteView bytes);

/// With each CRLF made LF, as git stores a text file. Nullopt when there is none, and for what git
/// takes as binary: bytes with a NUL or a lone CR.
std::optional<Bytes> WithLfLineEnds(ByteView bytes);

/// Removes a BOM, converts UTF-16 that has one to UTF-8, and makes every line end in LF. Other
/// bytes pass through, for formats that declare a charset or allow any byte in a comment.
Result<std::string> NormalizeText(ByteView bytes);

/// NormalizeText, and an error that names the line of anything that is not UTF-8.
Result<std::string> DecodeText(ByteView bytes);

/// Converts from an iconv charset such as "CP1252". An error names the line.
Result<std::string> ConvertToUtf8(ByteView bytes, const std::string& charset);

/// Replaces `length` bytes at `offset` of NormalizeText's output.
struct TextEdit {
  size_t offset = 0;
  size_t length = 0;
  std::string replacement;
};

/// Applies edits that do not overlap, keeping the file's encoding, BOM and line ends.
Result<Bytes> EditText(ByteView bytes, std::vector<TextEdit> edits);

}  // namespace databuild
