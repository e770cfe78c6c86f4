// Searching assets for words and keys, and remembering what each one holds.
#pragma once
#include <functional>
#include <map>

#include "manifests/bundles/keys.h"
#include "manifests/gate/secret_scanner.h"
#include "manifests/manifest_edits.h"

namespace databuild {

/// An asset taken apart, as its format sets strings end to end, with no boundaries.
struct DecodedContent {
  /// Its strings, a line each.
  std::string text;
  /// Its arrays of numbers.
  std::vector<Bytes> binaries;
};
/// Nullopt, without reading, for an asset of any other format. Any thread may call it.
using ContentReader = std::function<Result<std::optional<DecodedContent>>(Guid, const ByteSource&)>;

struct AssetHits {
  std::vector<SecretHit> in_path;
  std::vector<SecretHit> in_content;
  bool unreadable = false;

  bool empty() const { return in_path.empty() && in_content.empty() && !unreadable; }
  DATABUILD_FIELDS(in_path, in_content, unreadable)
};

/// What was sought in one manifest's assets, and what was found.
struct SearchMemory {
  std::vector<std::string> words;
  std::vector<std::string> phrases;
  Bytes root;
  /// Sorted. These were not searched, and all others were.
  std::vector<Guid> unshipped;
  /// None is empty.
  std::map<Guid, AssetHits> hits;

  DATABUILD_FIELDS(words, phrases, root, unshipped, hits)
};

/// Any thread may search.
class ContentSearch {
 public:
  /// For the words and phrases of `sought`.
  static Result<ContentSearch> For(const SearchMemory& sought, const KeyRing& keys,
                                   ContentReader decode);

  bool seeks_anything() const { return seeks_anything_; }
  std::vector<SecretHit> InText(std::string_view text) const { return scanner_.ScanText(text); }
  Result<std::vector<SecretHit>> InContent(Guid guid, const ByteSource& source) const;
  /// After an error, `hits` has those of the path.
  Status InAsset(const ManifestEntry& entry, BlobStore& store, AssetHits& hits) const;

  /// Searches the edited assets, and returns how many it read. Nullopt when one cannot be read, or
  /// holds a word that it lacked; otherwise `memory` is then of `manifest`.
  std::optional<size_t> InEdits(const std::vector<ByteEdit>& edits, const ManifestReader& manifest,
                                SearchMemory& memory) const;

 private:
  ContentSearch(SecretScanner scanner, ContentReader decode, bool seeks_anything)
      : scanner_(std::move(scanner)), decode_(std::move(decode)), seeks_anything_(seeks_anything) {}

  SecretScanner scanner_;
  ContentReader decode_;
  bool seeks_anything_;
};

/// The earlier searches that a new one would only repeat.
class StandingSearches {
 public:
  /// `earlier` must outlive this.
  StandingSearches(const SearchMemory& earlier, const SearchMemory& sought,
                   const ManifestReader& manifest);

  /// Null when this asset of the manifest has to be searched.
  const AssetHits* Of(Guid guid) const;

 private:
  const SearchMemory& earlier_;
  /// Nullopt for all.
  std::optional<std::vector<Guid>> changed_;
};

}  // namespace databuild
