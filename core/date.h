// Days, written YYYY-MM-DD, so that their order as text is their order in time.
#pragma once
#include <string>
#include <string_view>

#include "core/result.h"

namespace databuild {

/// The error codes::kBadDate unless `text` is a day that exists.
Status CheckDate(std::string_view text);
/// In UTC.
std::string Today();

}  // namespace databuild
