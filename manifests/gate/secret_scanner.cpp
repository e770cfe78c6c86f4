#include "manifests/gate/secret_scanner.h"

#include <algorithm>
#include <map>

#include "manifests/gate/secret_archives.h"
#include "manifests/gate/secret_context.h"
#include "manifests/gate/secret_keys.h"
#include "manifests/gate/secret_trie.h"

namespace databuild {
namespace {

using secret::Span;
using secret::Text;

constexpr size_t kSpansAtOnce = 256;
constexpr size_t kWindowSize = size_t{256} << 10;

/// The state of one call of the scanner.
class Search {
 public:
  Search(const SecretTrie& words, const SecretTrie& allowed, const KeyFinder& keys, bool binary)
      : words_(words), allowed_(allowed), keys_(keys), binary_(binary) {}

  /// Tries each offset of `range`. `bytes` reaches a margin beyond it, or to the data's edge.
  void Scan(ByteView bytes, Span range) {
    for (const size_t key : keys_.Find(bytes)) contexts_.try_emplace(key);
    if (words_.empty()) return;
    const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
    const auto pair = [&](size_t offset) { return data[offset] + data[offset + 1] * size_t{256}; };
    const uint8_t* starts = words_.starts();
    const uint8_t* seconds = words_.seconds();
    const size_t pairs_end = std::min(range.end, std::max<size_t>(bytes.size(), 3) - 3);
    size_t offset = range.begin;
    while (offset < pairs_end) {
      // Gathered without a branch, which the processor would often mispredict.
      std::array<size_t, kSpansAtOnce> candidates;
      size_t count = 0;
      for (const size_t end = std::min(pairs_end, offset + kSpansAtOnce); offset < end; ++offset) {
        candidates[count] = offset;
        count += (starts[pair(offset)] & seconds[pair(offset + 2)]) != 0 ? 1 : 0;
      }
      for (size_t i = 0; i < count; ++i) TryEach(bytes, candidates[i], starts[pair(candidates[i])]);
    }
    for (; offset < range.end; ++offset) {
      TryEach(bytes, offset, offset + 1 < bytes.size() ? starts[pair(offset)] : 1);
    }
  }

  /// `depth` counts the archives that the source is in.
  Status ScanFile(const ByteSource& source, const ArchiveLimits& limits, int depth) {
    Stream stream;
    DB_TRY(source([&](ByteView piece) -> Status {
      if (depth > 0 && (unpacked_ += piece.size()) > limits.unpacked_bytes) {
        return TooBig("it unpacks to", limits.unpacked_bytes);
      }
      for (size_t offset = 0; offset < piece.size(); offset += kWindowSize) {
        Feed(stream, piece.substr(offset, kWindowSize));
        if (stream.packing && stream.window.size() > limits.packed_bytes) {
          return TooBig("it has", limits.packed_bytes);
        }
      }
      return {};
    }));
    Scan(stream.window, {stream.scanned, stream.window.size()});
    // With only keys to find, an archive of any kind is no cause to stop a release.
    if (!words_.empty()) DB_TRY(secret::RefuseOtherArchive(stream.start));
    if (!stream.packing) return {};
    if (depth >= limits.depth) {
      return secret::Unscannable("archives are nested more than " + std::to_string(limits.depth) +
                                 " deep");
    }
    return secret::Unpack(stream.window, *stream.packing, [&](const ByteSource& file) {
      return ScanFile(file, limits, depth + 1);
    });
  }

  std::vector<SecretHit> TakeHits() {
    std::vector<SecretHit> hits;
    hits.reserve(contexts_.size());
    for (auto& [word, context] : contexts_) hits.push_back({word, std::move(context)});
    return hits;
  }

 private:
  struct Stream {
    /// The latest bytes, or all of an archive.
    Bytes window;
    Bytes start;
    size_t scanned = 0;
    std::optional<secret::Packing> packing;
  };

  static Diagnostic TooBig(const std::string& what, uint64_t limit) {
    return secret::Unscannable(what + " more than " + std::to_string(limit) + " bytes");
  }

  void Feed(Stream& stream, ByteView piece) {
    const bool at_start = stream.start.size() < secret::kLongestMagic;
    stream.window += piece;
    stream.start += piece.substr(0, secret::kLongestMagic - stream.start.size());
    if (at_start) stream.packing = secret::PackingOf(stream.start);
    const size_t margin =
        secret::kContextBytes + words_.reach() + allowed_.reach() + KeyFinder::kReach;
    if (stream.packing || stream.window.size() < kWindowSize + 2 * margin) return;
    Scan(stream.window, {stream.scanned, stream.window.size() - margin});
    stream.window.erase(0, stream.window.size() - 2 * margin);
    stream.scanned = margin;
  }

  void TryEach(ByteView bytes, size_t begin, unsigned encodings) {
    if ((encodings & 1) != 0 && words_.MayMatchUtf8(bytes.substr(begin))) Try({bytes}, begin);
    if ((encodings & 2) != 0) Try({bytes, secret::Encoding::kUtf16Le}, begin);
    if ((encodings & 4) != 0) Try({bytes, secret::Encoding::kUtf16Be}, begin);
  }

  void Try(const Text& text, size_t begin) {
    matches_.clear();
    words_.MatchAt(text, begin, matches_);
    for (const SecretTrie::Match& match : matches_) {
      const Span span{begin, match.end};
      if (!contexts_.contains(match.word) && secret::IsWholeWord(text, span, binary_) &&
          (!binary_ || secret::StandsOutFromNoise(text, span)) && !IsAllowed(text, span)) {
        contexts_[match.word] = secret::Excerpt(text, span);
      }
    }
  }

  bool IsAllowed(const Text& text, Span word) const {
    if (IsInPhrase(text, word)) return true;
    // Latin UTF-16 also matches one byte off in the other byte order, where a phrase may not.
    if (text.encoding == secret::Encoding::kUtf16Be) {
      return IsInPhrase({text.bytes, secret::Encoding::kUtf16Le}, {word.begin + 1, word.end + 1});
    }
    return text.encoding == secret::Encoding::kUtf16Le && word.begin > 0 &&
           IsInPhrase({text.bytes, secret::Encoding::kUtf16Be}, {word.begin - 1, word.end - 1});
  }

  bool IsInPhrase(const Text& text, Span word) const {
    if (allowed_.empty()) return false;
    std::vector<SecretTrie::Match> phrases;
    for (size_t back = 0; back <= std::min(word.begin, allowed_.reach()); back += text.unit()) {
      phrases.clear();
      allowed_.MatchAt(text, word.begin - back, phrases);
      for (const SecretTrie::Match& phrase : phrases) {
        if (phrase.end >= word.end &&
            secret::IsWholeWord(text, {word.begin - back, phrase.end}, binary_)) {
          return true;
        }
      }
    }
    return false;
  }

  const SecretTrie& words_;
  const SecretTrie& allowed_;
  const KeyFinder& keys_;
  bool binary_;
  uint64_t unpacked_ = 0;
  std::vector<SecretTrie::Match> matches_;
  std::map<size_t, std::string> contexts_;
};

}  // namespace

SecretScanner::SecretScanner(const std::vector<std::string>& words,
                             const std::vector<std::string>& allowed_phrases,
                             const std::vector<Bytes>& keys)
    : words_(std::make_shared<SecretTrie>(words)),
      allowed_(std::make_shared<SecretTrie>(allowed_phrases)),
      keys_(std::make_shared<KeyFinder>(keys, words.size())) {}

std::vector<SecretHit> SecretScanner::ScanText(std::string_view text) const {
  Search search(*words_, *allowed_, *keys_, false);
  search.Scan(text, {0, text.size()});
  return search.TakeHits();
}

Result<std::vector<SecretHit>> SecretScanner::ScanBytes(const ByteSource& source,
                                                        const ArchiveLimits& limits) const {
  Search search(*words_, *allowed_, *keys_, true);
  if (!words_->empty() || !keys_->empty()) DB_TRY(search.ScanFile(source, limits, 0));
  return search.TakeHits();
}

}  // namespace databuild
