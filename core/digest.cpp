#include "core/digest.h"

#include <openssl/evp.h>
#include <xxhash.h>

#include <cstdlib>

namespace databuild {
namespace {

// OpenSSL fails here only without memory or without SHA-256, and no digest may be made up.
void Require(int status) {
  if (status != 1) std::abort();
}

void Restart(void* context) {
  // Fetched once: the implicit fetch costs more than hashing a small file.
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Require(EVP_DigestInit_ex(static_cast<EVP_MD_CTX*>(context), kAlgorithm, nullptr));
}

}  // namespace

Sha256Stream::Sha256Stream()
    : context_(EVP_MD_CTX_new(),
               [](void* old) { EVP_MD_CTX_free(static_cast<EVP_MD_CTX*>(old)); }) {
  Restart(context_.get());
}

void Sha256Stream::Update(ByteView bytes) {
  Require(EVP_DigestUpdate(static_cast<EVP_MD_CTX*>(context_.get()), bytes.data(), bytes.size()));
}

Digest Sha256Stream::Finish() {
  Digest digest;
  Require(
      EVP_DigestFinal_ex(static_cast<EVP_MD_CTX*>(context_.get()), digest.bytes.data(), nullptr));
  Restart(context_.get());
  return digest;
}

Digest Sha256(ByteView bytes) {
  thread_local Sha256Stream stream;
  stream.Update(bytes);
  return stream.Finish();
}

Hash Hash128(ByteView bytes) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes.data(), bytes.size()));
  return std::bit_cast<Hash>(canonical);
}

uint64_t Hash64(ByteView bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace databuild
