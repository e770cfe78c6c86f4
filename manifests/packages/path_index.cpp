#include "manifests/packages/path_index.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace databuild {
namespace {

// In passes over all the paths.
constexpr size_t kCostOfSorting = 4;
constexpr size_t kCostOfTrigrams = 8;
constexpr size_t kMostTrigramBuckets = size_t{1} << 18;

template <typename Visit>
void ForEachTrigram(std::string_view text, size_t buckets, const Visit& visit) {
  uint32_t last = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    last = (last << 8 | static_cast<uint8_t>(text[at])) & 0xFFFFFF;
    if (at >= 2) visit(uint64_t{last * 0x9E3779B1U} * buckets >> 32);
  }
}

// Texts that each match has, once a slash is put before it.
std::vector<std::string> LiteralsOf(const PathPattern& pattern) {
  std::string text = "/" + pattern.path;
  const bool has_braces = text.find('{') != std::string::npos;
  if (const size_t first = text.find_first_of("[{"); first != std::string::npos)
    text.replace(first, text.find_last_of("[]{}") + 1 - first, "?");
  std::vector<std::string> literals;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find_first_of("*?", begin), text.size());
    std::string literal = text.substr(begin, end - begin);
    // `**` may stand for no folder, and braces may leave a name that is empty or a dot.
    if (has_braces || text.compare(end, 2, "**") == 0)
      literal.erase(literal.find_last_not_of("./") + 1);
    if (has_braces) literal.erase(0, literal.find_first_not_of("./"));
    literals.push_back(std::move(literal));
    begin = end + 1;
  }
  return literals;
}

}  // namespace

void PathIndex::IndexTrigrams() {
  const size_t buckets = std::min(std::bit_ceil(16 * paths_.size()), kMostTrigramBuckets);
  const auto for_each = [&](const auto& visit) {
    std::vector<uint32_t> last(buckets, UINT32_MAX);
    std::string text;
    for (uint32_t place = 0; place < paths_.size(); ++place) {
      ForEachTrigram(text.assign(1, '/').append(paths_[place].first), buckets, [&](size_t bucket) {
        if (std::exchange(last[bucket], place) != place) visit(bucket, place);
      });
    }
  };
  starts_.resize(buckets + 1);
  for_each([&](size_t bucket, uint32_t) { ++starts_[bucket]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  places_.resize(starts_.back());
  for_each([&](size_t bucket, uint32_t place) { places_[--starts_[bucket]] = place; });
}

void PathIndex::ForEachMatch(const PathPattern& pattern,
                             const std::function<bool(uint32_t)>& visit) {
  if (!sorted_ && tried_ > kCostOfSorting * paths_.size()) {
    std::ranges::sort(paths_);
    sorted_ = true;
  }
  if (starts_.empty() && tried_ > kCostOfTrigrams * paths_.size()) IndexTrigrams();

  const auto has_prefix = [&](const Path& path) { return path.first.starts_with(pattern.prefix); };
  size_t begin = 0;
  size_t end = paths_.size();
  if (sorted_) {
    const auto first = std::ranges::lower_bound(paths_, pattern.prefix, {}, &Path::first);
    begin = first - paths_.begin();
    end = std::partition_point(first, paths_.end(), has_prefix) - paths_.begin();
  }
  bool by_trigram = false;
  for (const std::string& literal :
       starts_.empty() ? std::vector<std::string>() : LiteralsOf(pattern)) {
    ForEachTrigram(literal, starts_.size() - 1, [&](size_t bucket) {
      if (starts_[bucket + 1] - starts_[bucket] >= end - begin) return;
      begin = starts_[bucket];
      end = starts_[bucket + 1];
      by_trigram = true;
    });
  }
  for (size_t next = begin; next < end; ++next) {
    const Path& path = paths_[by_trigram ? places_[next] : next];
    ++tried_;
    if (has_prefix(path) && pattern.Matches(path.first) && !visit(path.second)) return;
  }
}

}  // namespace databuild
