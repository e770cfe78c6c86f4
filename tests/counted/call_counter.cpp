// A library for LD_PRELOAD that counts some calls, of every process that has it, in the file
// $CALL_COUNTS: one 64-bit number for each Counter.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace {

enum Counter : uint8_t { kComparisons, kBlocksDecompressed, kEntriesListed, kCounters };

uint64_t* counts = nullptr;

[[gnu::constructor]] void MapCounts() {
  const char* path = std::getenv("CALL_COUNTS");
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return;
  void* mapped =
      mmap(nullptr, kCounters * sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapped != MAP_FAILED) counts = static_cast<uint64_t*>(mapped);
  close(file);
}

void Count(Counter counter) {
  if (counts != nullptr) __atomic_fetch_add(&counts[counter], 1, __ATOMIC_RELAXED);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

int memcmp(const void* left, const void* right, size_t size) noexcept {
  Count(kComparisons);
  const auto* a = static_cast<const unsigned char*>(left);
  const auto* b = static_cast<const unsigned char*>(right);
  for (size_t at = 0; at < size; ++at) {
    if (a[at] != b[at]) return a[at] - b[at];
  }
  return 0;
}

size_t ZSTD_decompressDCtx(void* context, void* to, size_t room, const void* from, size_t size) {
  Count(kBlocksDecompressed);
  // By its library's name, as a program may have loaded that for itself alone.
  static const auto real = reinterpret_cast<decltype(&ZSTD_decompressDCtx)>(
      dlsym(dlopen("libzstd.so.1", RTLD_NOW), "ZSTD_decompressDCtx"));
  return real(context, to, room, from, size);
}

dirent* readdir(DIR* folder) {
  Count(kEntriesListed);
  static const auto real = reinterpret_cast<decltype(&readdir)>(dlsym(RTLD_NEXT, "readdir"));
  return real(folder);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
