#include "manifests/digest_owners.h"

#include <tbb/parallel_sort.h>

#include <algorithm>

namespace databuild {
namespace {

void SortAndThin(std::vector<uint64_t>& pairs) {
  tbb::parallel_sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
}

bool HaveOneDigest(uint64_t pair, uint64_t other) { return pair >> 32 == other >> 32; }

}  // namespace

DigestOwners::DigestOwners(std::vector<uint64_t> pairs) {
  SortAndThin(pairs);
  pairs_.assign(reinterpret_cast<const char*>(pairs.data()), pairs.size() * sizeof(uint64_t));
}

size_t DigestOwners::FirstLike(uint64_t pair) const {
  size_t first = 0;
  for (size_t end = size(); first < end;) {
    const size_t middle = (first + end) / 2;
    if (At(middle) >> 32 < pair >> 32) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

std::vector<uint32_t> DigestOwners::Of(const Digest& digest) const {
  const uint64_t pair = Pair(digest, 0);
  std::vector<uint32_t> ids;
  for (size_t next = FirstLike(pair); next < size() && HaveOneDigest(At(next), pair); ++next)
    ids.push_back(static_cast<uint32_t>(At(next)));
  return ids;
}

bool DigestOwners::AddUnshared(std::vector<uint64_t> pairs) {
  SortAndThin(pairs);
  if (std::ranges::adjacent_find(pairs, HaveOneDigest) != pairs.end()) return false;
  // Each new one, after its offset.
  std::vector<std::pair<size_t, uint64_t>> added;
  for (const uint64_t pair : pairs) {
    const size_t first = FirstLike(pair);
    const bool known = first < size() && At(first) == pair;
    const size_t next = first + (known ? 1 : 0);
    if (next < size() && HaveOneDigest(At(next), pair)) return false;
    if (!known) added.emplace_back(first * sizeof(uint64_t), pair);
  }
  size_t end = pairs_.size();
  pairs_.resize(end + added.size() * sizeof(uint64_t));
  for (size_t left = added.size(); left > 0; --left) {
    const auto [offset, pair] = added[left - 1];
    const size_t shift = left * sizeof(uint64_t);
    std::memmove(pairs_.data() + offset + shift, pairs_.data() + offset, end - offset);
    StoreRaw(pairs_, offset + shift - sizeof(uint64_t), pair);
    end = offset;
  }
  return true;
}

}  // namespace databuild
