#pragma once
#include "builders/strings/messages.h"
#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// One message a row. `charset` serves a file that is not Unicode, and `column` names the text's
/// column; either may be empty.
Result<Messages> ReadCsv(ByteView bytes, const std::string& charset, std::string_view column);

}  // namespace databuild
