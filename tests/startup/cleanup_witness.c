// Preloaded: starts OpenSSL before the program's own constructors, and says if its cleanup runs.
#include <openssl/crypto.h>
#include <stdio.h>

static void ReportCleanup(void) { dprintf(2, "cleaned up\n"); }

__attribute__((constructor)) static void Watch(void) {
  if (!OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CRYPTO_STRINGS, NULL)) return;
  if (OPENSSL_atexit(ReportCleanup)) dprintf(2, "watching\n");
}
