#pragma once
#include <algorithm>
#include <span>

namespace databuild {

/// The items of `sorted` whose `key_of` is `key`. It stands for std::ranges::equal_range, whose
/// subrange Clang 14 cannot compile against libstdc++ 12.
template <typename Items, typename Key, typename KeyOf>
auto WithKey(Items& sorted, const Key& key, const KeyOf& key_of) {
  return std::span(std::ranges::lower_bound(sorted, key, {}, key_of),
                   std::ranges::upper_bound(sorted, key, {}, key_of));
}

}  // namespace databuild
