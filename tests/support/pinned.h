#pragma once
#include <gmock/gmock.h>

namespace databuild::testing {

/// A golden result that depends on a library's version. Other versions fail, until they are pinned.
inline auto IsPinned(const char* debian_12, const char* debian_13) {
  return ::testing::AnyOf(std::string(debian_12), std::string(debian_13));
}

}  // namespace databuild::testing
