// mimalloc's own `new` aborts when memory runs out. These throw, so that one asset can fail alone.
#include <cstdlib>
#include <new>

#include "core/platform/memory.h"

void* operator new(std::size_t size) {
  // mimalloc gives a block this large a segment of its own.
  constexpr std::size_t kLarge = std::size_t{32} << 20;
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  if (size >= kLarge) databuild::PreferHugePages(memory, size);
  return memory;
}
void* operator new[](std::size_t size) { return operator new(size); }

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }
