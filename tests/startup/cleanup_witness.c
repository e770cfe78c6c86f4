// Preloaded: starts OpenSSL before the program's own constructors, and says if its cleanup runs.
#include <openssl/crypto.h>
#include <stdio.h>

static void ReportCleanup(void) { dprintf(2, "cleaned up\n"); }

__attribute__((constructor)) static void Watch(void) {
  if (OPENSSL_init_crypto(0, NULL) && OPENSSL_atexit(ReportCleanup)) dprintf(2, "watching\n");
}
