// libFuzzer's entry points. `NAME_fuzzer --seeds FOLDER` writes the seeds and ends.
#include "tests/fuzz/fuzzer.h"

#include <cstdio>
#include <cstdlib>

#include "core/platform/file.h"

namespace databuild::fuzz {
namespace {

void WriteSeeds(const std::string& folder) {
  int number = 0;
  for (const Bytes& seed : Seeds()) {
    const std::string path = folder + "/seed-" + std::to_string(++number);
    Must(WriteFile(path, seed, Durability::kLazy));
    Require(Fuzz(seed), path + " is sound");
  }
}

}  // namespace

void Require(bool holds, std::string_view property) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", std::string(property).c_str());
  std::abort();
}

Bytes WithDigest(ByteView bytes) { return Bytes(bytes).append(Sha256(bytes).view()); }

}  // namespace databuild::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  if (*count != 3 || std::string_view((*arguments)[1]) != "--seeds") return 0;
  databuild::fuzz::WriteSeeds((*arguments)[2]);
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  databuild::fuzz::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
