#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// Stores a file of no known type as it is.
std::unique_ptr<Builder> MakeRawBuilder();

}  // namespace databuild
