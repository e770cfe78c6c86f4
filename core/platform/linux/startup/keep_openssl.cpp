// oneTBB's and gRPC's threads outlive main(), and may use OpenSSL after its cleanup at exit. Only
// a process's first call into OpenSSL can turn that off, and cpp-httplib makes one as it loads.
#include <openssl/crypto.h>
#include <unistd.h>

namespace {

void KeepOpenSsl(int /*count*/, char** /*words*/, char** environment) {
  // The C library has not set it yet, and OpenSSL reads its processor settings only once.
  environ = environment;
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
}

// Runs before any library's constructor. Only a program may have this section.
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kAtStart = &KeepOpenSsl;

}  // namespace
