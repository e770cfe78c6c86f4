// oneTBB's threads outlive main(), and may use OpenSSL after its cleanup at exit. Only a process's
// first call into OpenSSL can turn that off, and cpp-httplib makes one as it starts.
#include <openssl/crypto.h>

namespace {

[[gnu::constructor(101)]] void KeepOpenSsl() {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
}

}  // namespace
