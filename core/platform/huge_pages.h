#pragma once
#include <cstddef>

namespace databuild {

/// Asks for memory that is not yet touched to be given in large pages, where the system has them.
/// Faulting in small ones takes longer than filling them.
void PreferHugePages(void* memory, size_t size);

}  // namespace databuild
