#include "core/platform/memory.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

#include <memory>

namespace databuild {

void PreferHugePages(void* memory, size_t size) {
  constexpr size_t kHugePage = size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, memory, size) != nullptr)
    madvise(memory, size / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void ReturnFreeMemory() {
  static void* const kCollect = dlsym(RTLD_DEFAULT, "mi_collect");
  // Under mimalloc the C library's allocator has never started, and two threads must not start it.
  if (kCollect != nullptr) return reinterpret_cast<void (*)(bool)>(kCollect)(true);
  malloc_trim(0);
}

void ForgetMappedPages(ByteView mapped) {
  if (!mapped.empty()) madvise(const_cast<char*>(mapped.data()), mapped.size(), MADV_DONTNEED);
}

}  // namespace databuild
