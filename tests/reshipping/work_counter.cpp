// A library for LD_PRELOAD that counts work into $WORK_COUNTS, a file of four 64-bit zeros.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace {

enum Counter : uint8_t { kDatabaseBytes, kCompressedBytes, kCopiedBytes, kSearches, kCounters };

uint64_t* counts = nullptr;

[[gnu::constructor]] void MapCounts() {
  const char* path = std::getenv("WORK_COUNTS");
  void* mapped = mmap(nullptr, kCounters * sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED,
                      path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1, 0);
  if (mapped != MAP_FAILED) counts = static_cast<uint64_t*>(mapped);
}

void Count(Counter counter, uint64_t amount) {
  if (counts != nullptr) __atomic_fetch_add(&counts[counter], amount, __ATOMIC_RELAXED);
}

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void* memmove(void* to, const void* from, size_t size);

int sqlite3_column_bytes(void* statement, int column) {
  static const auto kReal = REAL(sqlite3_column_bytes);
  const int size = kReal(statement, column);
  Count(kDatabaseBytes, static_cast<uint64_t>(size));
  return size;
}

size_t ZSTD_compressCCtx(void* context, void* to, size_t room, const void* from, size_t size,
                         int level) {
  static const auto kReal = REAL(ZSTD_compressCCtx);
  Count(kCompressedBytes, size);
  return kReal(context, to, room, from, size, level);
}

void* memcpy(void* to, const void* from, size_t size) {
  Count(kCopiedBytes, size);
  return memmove(to, from, size);
}

// Matching a pattern looks for each slash of a path with this.
const void* memchr(const void* bytes, int wanted, size_t size) {
  Count(kSearches, 1);
  for (const auto* next = static_cast<const uint8_t*>(bytes); size > 0; --size, ++next) {
    if (*next == static_cast<uint8_t>(wanted)) return next;
  }
  return nullptr;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
