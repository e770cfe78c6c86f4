#include "core/platform/huge_pages.h"

#include <sys/mman.h>

#include <memory>

namespace databuild {

void PreferHugePages(void* memory, size_t size) {
  constexpr size_t kHugePage = size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, memory, size) != nullptr)
    madvise(memory, size / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace databuild
