#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// The role of a name that follows a scheme such as `res://`, and so is meant from a root.
inline constexpr std::string_view kRootedRole = "rooted";

/// Stores a file as it is. Its scan lists the first group of each match of the input's role.
std::unique_ptr<Builder> MakeRawBuilder();

/// An error unless it is a regular expression with a group.
Status CheckReferencePattern(const std::string& pattern);

}  // namespace databuild
