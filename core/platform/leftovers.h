#pragma once
#include <string>

namespace databuild {

/// Removes from one folder what AtomicFile was writing for processes that have since died.
void RemoveHalfWritten(const std::string& folder);

}  // namespace databuild
