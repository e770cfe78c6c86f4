#include "core/platform/memory.h"

#include <malloc.h>

#include "core/platform/windows/win32.h"

namespace databuild {

// Large pages need a privilege that users do not have.
void PreferHugePages(void* /*memory*/, size_t /*size*/) {}

void ReturnFreeMemory() { _heapmin(); }

// Unlocking pages that are not locked takes them out of the working set.
void ForgetMappedPages(ByteView mapped) {
  if (!mapped.empty()) VirtualUnlock(const_cast<char*>(mapped.data()), mapped.size());
}

}  // namespace databuild
