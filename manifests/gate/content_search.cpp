#include "manifests/gate/content_search.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "core/platform/system.h"

namespace databuild {
namespace {

const AssetHits& HitsOf(const SearchMemory& memory, Guid guid) {
  static const AssetHits kNoHits;
  const auto found = memory.hits.find(guid);
  return found != memory.hits.end() ? found->second : kNoHits;
}

bool AddsNoWord(const std::vector<SecretHit>& hits, const std::vector<SecretHit>& earlier) {
  return std::ranges::all_of(hits, [&](const SecretHit& hit) {
    return std::ranges::find(earlier, hit.word, &SecretHit::word) != earlier.end();
  });
}

}  // namespace

Result<ContentSearch> ContentSearch::For(const SearchMemory& sought, const KeyRing& keys,
                                         ContentReader decode) {
  std::vector<Bytes> secrets;
  for (const std::string& name : keys.names()) {
    DB_ASSIGN(secrets.emplace_back(), keys.ReadSecret(name));
  }
  return ContentSearch(SecretScanner(sought.words, sought.phrases, secrets), std::move(decode),
                       !sought.words.empty() || !secrets.empty());
}

Result<std::vector<SecretHit>> ContentSearch::InContent(Guid guid, const ByteSource& source) const {
  DB_ASSIGN(const std::optional<DecodedContent> content, decode_(guid, source));
  if (!content) return scanner_.ScanBytes(source);
  std::vector<SecretHit> hits = scanner_.ScanText(content->text);
  for (const Bytes& binary : content->binaries) {
    DB_ASSIGN(const std::vector<SecretHit> more,
              scanner_.ScanBytes([&](const ByteSink& sink) { return sink(binary); }));
    hits.insert(hits.end(), more.begin(), more.end());
  }
  return hits;
}

Status ContentSearch::InAsset(const ManifestEntry& entry, BlobStore& store, AssetHits& hits) const {
  hits = {.in_path = InText(entry.path), .unreadable = true};
  if (Interrupted()) return InterruptedError();
  DB_ASSIGN(hits.in_content, InContent(entry.guid, [&](const ByteSink& sink) {
              return store.Stream(entry.digest, sink);
            }));
  hits.unreadable = false;
  return {};
}

std::optional<size_t> ContentSearch::InEdits(const std::vector<ByteEdit>& edits,
                                             const ManifestReader& manifest,
                                             SearchMemory& memory) const {
  std::vector<std::pair<const ManifestEntry*, AssetHits>> found;
  for (const ByteEdit& edit : edits) {
    if (seeks_anything_ && !std::ranges::binary_search(memory.unshipped, edit.after.guid))
      found.emplace_back(&edit.after, AssetHits());
  }
  tbb::parallel_for(size_t{0}, found.size(), [&](size_t i) {
    static_cast<void>(InAsset(*found[i].first, manifest.store(), found[i].second));
  });
  for (const auto& [entry, hits] : found) {
    if (hits.unreadable || !AddsNoWord(hits.in_content, HitsOf(memory, entry->guid).in_content))
      return std::nullopt;
  }
  for (auto& [entry, hits] : found) {
    memory.hits.erase(entry->guid);
    if (!hits.empty()) memory.hits[entry->guid] = std::move(hits);
  }
  memory.root = EncodeManifestRoot(manifest.root());
  return found.size();
}

StandingSearches::StandingSearches(const SearchMemory& earlier, const SearchMemory& sought,
                                   const ManifestReader& manifest)
    : earlier_(earlier) {
  if (earlier.words != sought.words || earlier.phrases != sought.phrases) return;
  Result<std::vector<Guid>> changed = FindChangedAssets(earlier.root, manifest);
  if (changed.ok()) changed_ = *std::move(changed);
}

const AssetHits* StandingSearches::Of(Guid guid) const {
  if (!changed_ || std::ranges::binary_search(*changed_, guid) ||
      std::ranges::binary_search(earlier_.unshipped, guid))
    return nullptr;
  const AssetHits& hits = HitsOf(earlier_, guid);
  return hits.unreadable ? nullptr : &hits;
}

}  // namespace databuild
