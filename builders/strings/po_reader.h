#pragma once
#include "builders/strings/messages.h"
#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// Every entry but the obsolete ones. `fallback_charset`, which may be empty, serves a file that
/// is not Unicode and declares no other charset.
Result<Messages> ReadPo(ByteView bytes, const std::string& fallback_charset);

}  // namespace databuild
