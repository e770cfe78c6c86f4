#pragma once
#include <algorithm>
#include <cstddef>
#include <vector>

namespace databuild::serve {

inline constexpr size_t kPageOfRows = 100;

/// Cuts `rows` down to those of a page that starts at `skip`, and returns how many there were.
template <typename T>
size_t KeepPage(std::vector<T>& rows, size_t skip) {
  const size_t total = rows.size();
  rows.resize(std::min(total, skip + kPageOfRows));
  rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(std::min(skip, total)));
  return total;
}

}  // namespace databuild::serve
