#pragma once
#include <string>

#include "schema/binary_layout.h"

namespace databuild::schema {

/// C++ that defines `kLayout`, a constant copy of the layout, and the arrays behind it.
std::string CppTables(const BinaryLayout& layout);

}  // namespace databuild::schema
