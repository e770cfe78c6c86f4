#include "tests/units/in_memory.h"

namespace databuild::testing {
namespace {

class Tiers : public InMemory {
 protected:
  Tiers() {
    files_ = {{"a.txt", "a"}, {"b.txt", "ref a.txt"}, {"c.txt", "c"}};
    EXPECT_EQ(Build().compiled.size(), 3);
    store_.result_lookups = 0;
  }
};

TEST_F(Tiers, OnlyWhatHasChangedIsLookedUp) {
  EXPECT_EQ(Build().compiled, Names{});
  EXPECT_EQ(store_.result_lookups, 0);
  files_["c.txt"] = "edited";
  EXPECT_EQ(Build().compiled, Names{"c.txt"});
  EXPECT_EQ(store_.result_lookups, 1);
}

TEST_F(Tiers, TheStoreAnswersForAnUndoAMoveAndANewBranch) {
  files_["c.txt"] = "edited";
  Build();
  files_["c.txt"] = "c";
  EXPECT_EQ(Build().compiled, Names{});
  files_["moved.txt"] = files_.extract("c.txt").mapped();
  EXPECT_EQ(Build().compiled, Names{});
  SwitchToNewBranch();
  store_.result_lookups = 0;
  EXPECT_EQ(Build().compiled, Names{});
  EXPECT_EQ(store_.result_lookups, 3);
}

TEST_F(Tiers, AResultWithoutItsBytesIsAMiss) {
  store_.LoseBlobs();
  SwitchToNewBranch();
  EXPECT_EQ(Build().compiled.size(), 3);
}

TEST_F(Tiers, EqualKeysShareOneJob) {
  files_["d.txt"] = files_["e.txt"] = "equal";
  EXPECT_EQ(Build().compiled.size(), 1);
}

TEST_F(Tiers, AFailureIsNeverCached) {
  files_["c.txt"] = "fail";
  EXPECT_EQ(Build().compiled, Names{"c.txt"});
  EXPECT_EQ(Build().compiled, Names{"c.txt"});
}

TEST_F(Tiers, WhatIsNotSelectedStaysDue) {
  files_["a.txt"] = "a2";
  files_["c.txt"] = "c2";
  const Work partial = Build({"a.txt"});
  EXPECT_EQ(partial.compiled, Names{"a.txt"});
  EXPECT_EQ(partial.counts.left_out, 1);
  EXPECT_EQ(Build().compiled, Names{"c.txt"});
}

}  // namespace
}  // namespace databuild::testing
