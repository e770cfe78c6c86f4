#include "tests/units/in_memory.h"

namespace databuild::testing {
namespace {

using GraphUpdate = InMemory;

TEST_F(GraphUpdate, LooksAtNothingWhenNothingHasChanged) {
  files_ = {{"a.txt", "ref b.txt"}, {"b.txt", "b"}};
  EXPECT_EQ(Build().scanned, (Names{"a.txt", "b.txt"}));
  EXPECT_EQ(Build().scanned, Names{});
}

TEST_F(GraphUpdate, AnEditSpreadsThroughContentAndStopsAtAReference) {
  files_ = {
      {"a.txt", "a"}, {"b.txt", "include a.txt"}, {"c.txt", "base b.txt"}, {"d.txt", "ref c.txt"}};
  Build();
  const Hash before = Find("c.txt")->source_hash;
  files_["a.txt"] = "edited";
  EXPECT_EQ(Build().scanned, (Names{"a.txt", "b.txt", "c.txt"}));
  EXPECT_NE(Find("c.txt")->source_hash, before);
}

TEST_F(GraphUpdate, ANameThatWasMissingIsFoundWhenItsFileComes) {
  files_ = {{"a.txt", "ref b.txt"}, {"other.txt", ""}};
  Build();
  EXPECT_EQ(CodesOf("a.txt"), Names{"missing-file"});
  files_["b.txt"] = "b";
  EXPECT_EQ(Build().scanned, (Names{"a.txt", "b.txt"}));
  EXPECT_EQ(CodesOf("a.txt"), Names{});
}

TEST_F(GraphUpdate, ACycleBlocksItsMembersAndTheirHeirsUntilItIsBroken) {
  files_ = {{"a.txt", "base b.txt"}, {"b.txt", "base a.txt"}, {"heir.txt", "base a.txt\n"}};
  EXPECT_EQ(Build().compiled, Names{});
  EXPECT_EQ(CodesOf("heir.txt"), Names{"cycle"});
  files_["b.txt"] = "b";
  EXPECT_EQ(Build().compiled, (Names{"a.txt", "b.txt", "heir.txt"}));
}

TEST_F(GraphUpdate, AFileThatComesOrGoesOpensOnlyThePatternsThatMatchIt) {
  files_ = {{"a.txt", "glob /x/**/*.txt"}, {"b.txt", "glob /x/*.dat"}, {"c.txt", "glob /y/*.txt"}};
  Build();
  files_["x/deep/new.txt"] = "";
  EXPECT_EQ(Build().scanned, (Names{"a.txt", "x/deep/new.txt"}));
  EXPECT_EQ(Find("a.txt")->tree_size(), 2);
  files_.erase("x/deep/new.txt");
  EXPECT_EQ(Build().scanned, Names{"a.txt"});
  EXPECT_EQ(Find("a.txt")->tree_size(), 1);
}

TEST_F(GraphUpdate, ImportersGoFirstSoThatTheirUsersAreScannedOnce) {
  files_ = {{"a.txt", "ref z.imp#x.txt"}, {"z.imp", "leave x.txt"}};
  EXPECT_EQ(Build().scanned, (Names{"a.txt", "z.imp", "z.imp#x.txt"}));
  EXPECT_EQ(CodesOf("a.txt"), Names{});
  files_["z.imp"] = "leave y.txt";
  Build();
  EXPECT_EQ(Find("z.imp#x.txt"), nullptr);
  EXPECT_EQ(CodesOf("a.txt"), Names{"missing-file"});
}

TEST_F(GraphUpdate, EqualImportsShareOneJob) {
  files_ = {{"a.imp", "leave x.txt"}, {"b.imp", "leave x.txt"}};
  EXPECT_EQ(Build().imported, Names{"a.imp"});
  EXPECT_NE(Find("b.imp#x.txt"), nullptr);
}

TEST_F(GraphUpdate, AnEqualResultStopsTheSpread) {
  files_ = {{"a.txt", "one"}, {"b.imp", "result a.txt"}};
  Build();
  files_["a.txt"] = "one\n# and a comment";
  EXPECT_EQ(Build().imported, Names{});
  files_["a.txt"] = "two";
  EXPECT_EQ(Build().imported, Names{"b.imp"});
}

}  // namespace
}  // namespace databuild::testing
