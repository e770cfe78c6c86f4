#pragma once
#include <string>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// Whether the file is marked as Unicode, which outranks any charset that is declared for it.
bool HasByteOrderMark(ByteView bytes);

/// UTF-8 with LF line ends, from a file in `charset`. An error names the line.
Result<std::string> DecodeAs(ByteView bytes, const std::string& charset);

/// As DecodeAs, for a file that is Unicode or else in `fallback`, which may be empty. `fix` says
/// how to declare a charset.
Result<std::string> DecodeUnicodeOr(ByteView bytes, const std::string& fallback, const char* fix);

}  // namespace databuild
