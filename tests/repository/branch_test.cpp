#include <fmt/core.h>

#include <random>

#include "tests/repository/fixture.h"

namespace databuild::testing {
namespace {

using namespace repository;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

using Branches = Served;
ON_BOTH_DATABASES(Branches);

std::string Sword(int damage, int cost) {
  return fmt::format("{{\n  \"damage\": {},  // Tuned.\n  \"cost\": {}\n}}\n", damage, cost);
}

TEST_P(Branches, TakeCommitsFromUpstreamAndMergeFields) {
  const Client ana = As("ana");
  ana.Save({{"sword.json", Sword(1, 1)}, {"old.txt", "1"}});
  Must(ana->CreateBranch({"winter", "main"}));
  Must(ana->CreateBranch({"snow", "winter"}));
  Must(ana->CreateBranch({.name = "frozen", .parent = "main", .follows = false}));
  Must(ana->CreateBranch({.name = "fixes", .parent = "main", .follows = false, .feeds = true}));
  const Client bo = As("bo", "winter");
  const Client cy = As("cy", "snow");
  bo.Save({{"sword.json", Sword(1, 2)}});
  Must(bo.Commit(bo.Moving("sword.json", "blade.json")));
  const int64_t edit =
      Must(ana.Commit({ana.Writing("sword.json", Sword(3, 1)), ana.Deleting("old.txt")})).commit.id;

  EXPECT_EQ(cy.Tree(), (Files{{"blade.json", Sword(3, 2)}}));
  EXPECT_EQ(ana.Tree(), (Files{{"sword.json", Sword(3, 1)}}));
  EXPECT_EQ(As("di", "frozen").Read("sword.json"), Sword(1, 1));
  const CommitInfo carried = bo.History()[0].commit;
  EXPECT_EQ(carried.user, "ana");
  EXPECT_EQ(carried.integrates, edit);
  EXPECT_EQ(cy.Find("blade.json").value().guid, ana.Find("sword.json").value().guid);
  EXPECT_EQ(cy.History("blade.json").back().commit.branch, "main");

  As("di", "fixes").Save({{"fix.txt", "up, then down"}});
  EXPECT_EQ(cy.Read("fix.txt"), "up, then down");
  EXPECT_THAT(Must(bo->Integrate({"winter", "main"})).conflicts, IsEmpty());
  EXPECT_EQ(ana.Tree(), bo.Tree());
  const std::string settled = State();
  EXPECT_THAT(Must(bo->Integrate({"winter", "main"})).commits, IsEmpty());
  EXPECT_THAT(bo->Integrate({"snow", "main"}), IsRefused("usage", "neither"));
  EXPECT_EQ(State(), settled);
}

TEST_P(Branches, HoldAConflictUntilItIsResolved) {
  const Client ana = As("ana");
  ana.Save({{"sword.json", Sword(1, 1)}, {"logo.png", "1"}, {"map.png", "1"}});
  Must(ana->CreateBranch({"winter", "main"}));
  const Client bo = As("bo", "winter");
  const int64_t ours = bo.Save({{"sword.json", Sword(2, 1)}, {"logo.png", "bo's"}});
  const int64_t theirs =
      ana.Save({{"sword.json", Sword(3, 1)}, {"logo.png", "ana's"}, {"map.png", "2"}});
  EXPECT_EQ(bo.Tree(),
            (Files{{"sword.json", Sword(2, 1)}, {"logo.png", "bo's"}, {"map.png", "2"}}));

  const std::vector<Conflict> held = bo.Conflicts();
  ASSERT_THAT(held, SizeIs(2));
  EXPECT_EQ(held[0].cause, "both changed it");
  EXPECT_EQ(held[1].path, "sword.json");
  EXPECT_EQ(held[1].cause, "both changed 'damage'");
  EXPECT_THAT(held[1].authors, ElementsAre("ana", "bo"));
  EXPECT_EQ(held[1].their_commit, theirs);
  EXPECT_EQ(held[1].our_commit, ours);
  const auto told = [](const Client& user) {
    return Must(user->Pull({user.workspace()})).conflicts;
  };
  EXPECT_THAT(told(ana), SizeIs(2));
  EXPECT_THAT(told(bo), SizeIs(2));
  EXPECT_THAT(told(As("cy")), IsEmpty());

  ana.Save({{"logo.png", "ana's second"}});
  EXPECT_THAT(Must(ana->Integrate({"main", "winter"})).conflicts, SizeIs(2));
  EXPECT_EQ(bo.Read("logo.png"), "bo's");
  Must(bo->Resolve({"winter", "logo.png", true}));
  Must(bo->Resolve({"winter", "sword.json", false}));
  EXPECT_THAT(bo->Resolve({"winter", "sword.json"}), IsRefused("nothing-to-do", "sword.json"));
  ana.Save({{"sword.json", Sword(3, 4)}});
  EXPECT_EQ(bo.Read("logo.png"), "ana's second");
  EXPECT_EQ(bo.Read("sword.json"), Sword(2, 4));
  EXPECT_THAT(bo.Conflicts(), IsEmpty());

  // Coming to agree settles one too.
  bo.Save({{"map.png", "bo's"}});
  Must(ana.Commit({ana.Deleting("map.png")}));
  EXPECT_EQ(bo.Conflicts().at(0).cause, "one deleted it, and the other changed it");
  Must(bo.Commit({bo.Deleting("map.png")}));
  EXPECT_THAT(bo.Conflicts(), IsEmpty());

  // A checkout or a lock only delays a change.
  Must(bo->Checkout({bo.workspace(), {"logo.png"}}));
  ana.Save({{"logo.png", "third"}});
  EXPECT_TRUE(bo.Conflicts().at(0).waits);
  Must(ana->SetBranch({"winter", BranchState::kLocked}));
  Must(bo->Checkout({.workspace = bo.workspace(), .release = {"logo.png"}}));
  ana.Save({{"late.txt", "1"}});
  EXPECT_EQ(bo.Tree(), (Files{{"sword.json", Sword(2, 4)}, {"logo.png", "ana's second"}}));
  Must(ana->SetBranch({"winter", BranchState::kOpen}));
  EXPECT_EQ(bo.Tree(),
            (Files{{"sword.json", Sword(2, 4)}, {"logo.png", "third"}, {"late.txt", "1"}}));
}

// Adds, edits, deletes or renames one of a few files.
void ChangeAtRandom(const Client& client, std::mt19937& random, int& names) {
  const auto entries = client.Entries();
  auto chosen = std::next(entries.begin(), static_cast<int>(random() % (entries.size() + 1)));
  const std::string fresh = fmt::format("{}.json", ++names);
  if (chosen == entries.end() || chosen->second.project_file) {
    client.Save({{fresh, Sword(0, 0)}});
  } else if (const auto kind = random() % 8; kind == 0) {
    Must(client.Commit({client.Deleting(chosen->first)}));
  } else if (kind < 3) {
    Must(client.Commit(client.Moving(chosen->first, fresh)));
  } else {
    client.Save({{chosen->first, kind % 2 == 0 ? Sword(names, 0) : Sword(0, names)}});
  }
}

TEST_P(Branches, AgreeOnceRandomWorkHasGoneBothWays) {
  const Client ana = As("ana");
  ana.Save({{"a.json", Sword(0, 0)}, {"b.json", Sword(0, 0)}});
  Must(ana->CreateBranch({.name = "side", .parent = "main", .follows = false}));
  const Client bo = As("bo", "side");
  const auto ids = [](const Client& client) {
    std::map<std::string, uint64_t> guids;
    for (const auto& [path, entry] : client.Entries()) {
      if (!entry.project_file) guids[path] = entry.guid.value;
    }
    return guids;
  };
  std::mt19937 random(NextSeed());
  int names = 0;
  int resolved = 0;
  for (int round = 0; round < 12; ++round) {
    for (int i = 0; i < 6; ++i) ChangeAtRandom(random() % 2 == 0 ? ana : bo, random, names);
    if (random() % 3 == 0) Must(ana->Prune({}));
    IntegrateRequest way{"main", "side"};
    if (random() % 2 == 0) std::swap(way.source, way.target);
    for (const Conflict& conflict : Must(ana->Integrate(way)).conflicts) {
      Must(ana->Resolve({conflict.branch, conflict.path, random() % 2 == 0}));
      ++resolved;
    }
    Must(ana->Integrate({way.target, way.source}));
    ASSERT_THAT(ana.Conflicts(), IsEmpty()) << "round " << round;
    ASSERT_EQ(ana.Tree(), bo.Tree()) << "round " << round;
    ASSERT_EQ(ids(ana), ids(bo)) << "round " << round;
  }
  EXPECT_GT(resolved, 0);
}

}  // namespace
}  // namespace databuild::testing
