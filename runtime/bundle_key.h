// Keys, and the checks and encryption of a bundle's blocks. Link DataBuild::bundles.
#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "formats/bundle.h"

namespace databuild::runtime {

/// AES-SIV of RFC 5297, in place, with a key of 32 or 64 bytes and one associated string. Neither
/// that nor the text may be empty. After a failure the text is of no use.
std::optional<bundle::Check> SivEncrypt(std::string_view key, std::string_view associated,
                                        std::string& text);
[[nodiscard]] bool SivDecrypt(std::string_view key, std::string_view associated,
                              const bundle::Check& tag, std::string& text);

/// What is derived from a key file. Every copy wipes itself. Threads may share one.
class BundleKey {
 public:
  static constexpr size_t kSecretSize = 32;

  /// From a key file's text: 64 hex digits, with any white space or UTF-8 mark around them.
  static std::optional<BundleKey> Parse(std::string_view text);
  static std::optional<BundleKey> FromSecret(std::string_view secret);

  BundleKey(const BundleKey&) = default;
  BundleKey& operator=(const BundleKey&) = default;
  ~BundleKey();

  /// Public: it is in the bundle's header and, in hex, its file name.
  const bundle::KeyId& id() const { return id_; }
  /// Moves the boundaries of blocks, so that they say nothing of GUIDs or contents.
  uint64_t salt() const { return salt_; }
  std::string_view cipher_key() const { return bundle::BytesOf(cipher_key_); }

 private:
  BundleKey() = default;

  std::array<uint8_t, 64> cipher_key_{};
  bundle::KeyId id_{};
  uint64_t salt_ = 0;
};

std::optional<bundle::Sha> Sha256Of(std::string_view bytes);

/// Encrypts in place when there is a key, and returns the block's check.
std::optional<bundle::Check> SealBlock(const BundleKey* key, bundle::Section section,
                                       std::string& block);
[[nodiscard]] bool UnsealBlock(const BundleKey* key, bundle::Section section,
                               const bundle::Check& check, std::string& block);
/// What rounds an encrypted file up. `size` is under bundle::kFilePadding.
std::optional<std::string> MakeFiller(const BundleKey& key, size_t size);

}  // namespace databuild::runtime
