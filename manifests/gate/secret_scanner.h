// Finds secret words in text and in the bytes of any file.
#pragma once
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "store/blob_store.h"

namespace databuild {

struct SecretHit {
  /// An index in the scanner's words, and then its keys.
  size_t word = 0;
  /// A short printable excerpt around the first match.
  std::string context;

  DATABUILD_FIELDS(word, context)
};

/// How far archives are unpacked. Past any of these, a scan is the error "unscannable".
struct ArchiveLimits {
  /// Archives within archives, the outermost included.
  int depth = 4;
  /// Of one archive, which is held in memory.
  uint64_t packed_bytes = uint64_t{1} << 30;
  /// Of all that one scan unpacks.
  uint64_t unpacked_bytes = uint64_t{4} << 30;
};

class KeyFinder;
class SecretTrie;

/// Matches whole words in UTF-8 and UTF-16, in any letter case and normal form, unless they are
/// inside an allowed phrase. Keys match anywhere, and have no excerpt. Hits are in word order, one
/// a word at most. Any thread may scan.
class SecretScanner {
 public:
  SecretScanner(const std::vector<std::string>& words,
                const std::vector<std::string>& allowed_phrases,
                const std::vector<Bytes>& keys = {});

  /// For what is known to be text, such as a path.
  std::vector<SecretHit> ScanText(std::string_view text) const;
  /// Passes over matches that noise would give by chance. Also scans what a gzip, zstd or zip file
  /// holds: one that cannot be unpacked is the error "unscannable".
  Result<std::vector<SecretHit>> ScanBytes(const ByteSource& source,
                                           const ArchiveLimits& limits = {}) const;

 private:
  std::shared_ptr<const SecretTrie> words_;
  std::shared_ptr<const SecretTrie> allowed_;
  std::shared_ptr<const KeyFinder> keys_;
};

}  // namespace databuild
