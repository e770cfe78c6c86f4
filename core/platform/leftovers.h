#pragma once
#include <string>
#include <string_view>

namespace databuild {

/// Whether a name starts as those of DataBuild's markers and temporary files and folders do.
bool HasOwnPrefix(std::string_view name);

/// Removes from one folder what AtomicFile was writing for processes that have since died.
void RemoveHalfWritten(const std::string& folder);

}  // namespace databuild
