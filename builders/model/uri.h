#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace databuild::model {

/// Undoes percent-encoding. A `%` that starts no escape stands for itself.
std::string UriToPath(std::string_view uri);
/// Percent-encodes a path, whose backslashes become `/`.
std::string PathToUri(std::string_view path);

bool IsDataUri(std::string_view uri);
/// Nullopt when it is malformed.
std::optional<Bytes> DecodeDataUri(std::string_view uri);

}  // namespace databuild::model
