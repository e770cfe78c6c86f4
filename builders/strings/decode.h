#pragma once
#include <string>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// ConvertToUtf8, but ASCII stays ASCII, as it does for gettext and for a program's own keys.
Result<std::string> ConvertKeepingAscii(ByteView bytes, const std::string& charset);

/// UTF-8 with LF line ends, from a file in `charset`. An error names the line.
Result<std::string> DecodeAs(ByteView bytes, const std::string& charset);

/// For a file that declares no charset itself. `charset` is the value of `setting`, which a byte
/// order mark outranks. `other_fix` names a better place to declare one.
Result<std::string> DecodeBySetting(ByteView bytes, const std::string& charset,
                                    std::string_view setting, std::string_view other_fix = "");

}  // namespace databuild
