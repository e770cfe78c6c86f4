#include "runtime/bundle_key.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <climits>
#include <cstring>
#include <memory>

namespace databuild::runtime {
namespace {

using bundle::BytesOf;
using bundle::Check;

const uint8_t* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

// OpenSSL's SIV takes the text in one update, and a context serves one message.
bool RunSiv(bool encrypts, std::string_view key, std::string_view associated, Check& tag,
            std::string& text) {
  static const EVP_CIPHER* const kSiv128 = EVP_CIPHER_fetch(nullptr, "AES-128-SIV", nullptr);
  static const EVP_CIPHER* const kSiv256 = EVP_CIPHER_fetch(nullptr, "AES-256-SIV", nullptr);
  const EVP_CIPHER* cipher = key.size() == 64 ? kSiv256 : key.size() == 32 ? kSiv128 : nullptr;
  if (cipher == nullptr || associated.empty() || text.empty()) return false;
  if (associated.size() > INT_MAX || text.size() > INT_MAX) return false;
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owner(EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* context = owner.get();
  const auto move_tag = [&](int direction) {
    return EVP_CIPHER_CTX_ctrl(context, direction, sizeof tag, tag.data()) == 1;
  };
  auto* data = reinterpret_cast<uint8_t*>(text.data());
  int count = 0;
  return context != nullptr &&
         EVP_CipherInit_ex2(context, cipher, Unsigned(key), nullptr, encrypts, nullptr) == 1 &&
         (encrypts || move_tag(EVP_CTRL_AEAD_SET_TAG)) &&
         EVP_CipherUpdate(context, nullptr, &count, Unsigned(associated),
                          static_cast<int>(associated.size())) == 1 &&
         EVP_CipherUpdate(context, data, &count, data, static_cast<int>(text.size())) == 1 &&
         EVP_CipherFinal_ex(context, data + text.size(), &count) == 1 &&
         (!encrypts || move_tag(EVP_CTRL_AEAD_GET_TAG));
}

template <typename T>
bool Derive(std::string_view secret, std::string_view label, T& out) {
  std::array<uint8_t, 64> mac{};
  const bool made = HMAC(EVP_sha512(), secret.data(), static_cast<int>(secret.size()),
                         Unsigned(label), label.size(), mac.data(), nullptr) != nullptr;
  std::memcpy(&out, mac.data(), sizeof out);
  OPENSSL_cleanse(mac.data(), mac.size());
  return made;
}

}  // namespace

std::optional<Check> SivEncrypt(std::string_view key, std::string_view associated,
                                std::string& text) {
  Check tag{};
  if (!RunSiv(true, key, associated, tag, text)) return std::nullopt;
  return tag;
}

bool SivDecrypt(std::string_view key, std::string_view associated, const Check& tag,
                std::string& text) {
  Check expected = tag;
  return RunSiv(false, key, associated, expected, text);
}

std::optional<BundleKey> BundleKey::Parse(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\uFEFF";
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  if (text.empty()) return std::nullopt;
  text.remove_prefix(text.find_first_not_of(kSpace));
  if (text.size() != 2 * kSecretSize) return std::nullopt;
  std::array<uint8_t, kSecretSize> secret{};
  bool valid = true;
  for (size_t at = 0; at < text.size(); ++at) {
    const int digit = OPENSSL_hexchar2int(static_cast<uint8_t>(text[at]));
    valid = valid && digit >= 0;
    secret[at / 2] = static_cast<uint8_t>(secret[at / 2] << 4 | (digit & 15));
  }
  std::optional<BundleKey> key = valid ? FromSecret(BytesOf(secret)) : std::nullopt;
  OPENSSL_cleanse(secret.data(), secret.size());
  return key;
}

std::optional<BundleKey> BundleKey::FromSecret(std::string_view secret) {
  BundleKey key;
  if (secret.size() != kSecretSize || !Derive(secret, "DataBuild 1 cipher", key.cipher_key_) ||
      !Derive(secret, "DataBuild 1 id", key.id_) || !Derive(secret, "DataBuild 1 salt", key.salt_))
    return std::nullopt;
  return key;
}

BundleKey::~BundleKey() {
  OPENSSL_cleanse(cipher_key_.data(), cipher_key_.size());
  OPENSSL_cleanse(&salt_, sizeof salt_);
}

std::optional<bundle::Sha> Sha256Of(std::string_view bytes) {
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  bundle::Sha digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, kAlgorithm, nullptr) != 1)
    return std::nullopt;
  return digest;
}

std::optional<Check> SealBlock(const BundleKey* key, bundle::Section section, std::string& block) {
  if (key != nullptr) return SivEncrypt(key->cipher_key(), BytesOf(SealedAs(section)), block);
  const std::optional<bundle::Sha> digest = Sha256Of(block);
  if (!digest) return std::nullopt;
  Check check{};
  std::memcpy(check.data(), digest->data(), check.size());
  return check;
}

bool UnsealBlock(const BundleKey* key, bundle::Section section, const Check& check,
                 std::string& block) {
  return key != nullptr ? SivDecrypt(key->cipher_key(), BytesOf(SealedAs(section)), check, block)
                        : SealBlock(nullptr, section, block) == check;
}

std::optional<std::string> MakeFiller(const BundleKey& key, size_t size) {
  std::string filler(bundle::kFilePadding, '\0');
  if (!SealBlock(&key, bundle::Section::kFiller, filler)) return std::nullopt;
  filler.resize(size);
  return filler;
}

}  // namespace databuild::runtime
