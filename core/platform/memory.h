// Giving memory back to the system, so that a budget counts all that is held.
#pragma once
#include "core/bytes.h"

namespace databuild {

/// What this thread has freed, and the allocator has kept.
void ReturnFreeMemory();

/// `mapped` is all of a MappedFile. Its bytes stay readable, and are loaded again when next read.
void ForgetMappedPages(ByteView mapped);

}  // namespace databuild
