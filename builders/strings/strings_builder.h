#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// PO and `NAME.strings.csv` to GNU MO, in UTF-8.
std::unique_ptr<Builder> MakeStringsBuilder();

}  // namespace databuild
