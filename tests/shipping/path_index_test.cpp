#include "manifests/packages/path_index.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace databuild::testing {
namespace {

TEST(PathIndex, FindsWhatTryingEveryPathFinds) {
  std::mt19937 random(1);
  const auto join = [&](const std::vector<std::string>& names) {
    std::string path = names[random() % names.size()];
    while (random() % 3 != 0) path += "/" + names[random() % names.size()];
    return path;
  };
  std::vector<std::string> paths;
  PathIndex index;
  for (uint32_t number = 0; number < 300; ++number) {
    paths.push_back(join(
        {"art", "arts", "a", "cave", "x.png", "x.png#as-normal", "t.csv#row", "[a]rt", "{cave"}));
    index.Add(paths.back(), number);
  }
  size_t matched = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string written =
        join({"art", "cave", "x.png", "t.csv", "**", "**", "*", "*ave", "ar?", "[ab]rt", "[a]rt",
              "{art,cave}", "{,cave}", ".{,x}", "*{*,ve}", "{cave", "*.{png,csv}"});
    for (const PathPattern& pattern : ReadingsOf(trial % 4 == 0 ? "[a]rt/p" : "p", written)) {
      std::set<uint32_t> expected;
      for (uint32_t number = 0; number < paths.size(); ++number) {
        if (paths[number].starts_with(pattern.prefix) && pattern.Matches(paths[number]))
          expected.insert(number);
      }
      std::set<uint32_t> found;
      index.ForEachMatch(pattern, [&](uint32_t number) { return found.insert(number).second; });
      ASSERT_EQ(found, expected) << pattern.path;
      matched += found.empty() ? 0 : 1;
    }
  }
  EXPECT_GT(matched, 500);
}

}  // namespace
}  // namespace databuild::testing
