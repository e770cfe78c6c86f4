#include "tests/repository/fixture.h"

namespace databuild::testing {
namespace {

using namespace repository;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

using Refusals = Served;
ON_BOTH_DATABASES(Refusals);

TEST_P(Refusals, AStaleCommitOrAnothersCheckout) {
  const Client ana = As("ana");
  const Client bo = As("bo");
  ana.Save({{"m.txt", "1"}, {"gone.txt", "1"}, {"z.png", "1"}});
  const Change late = bo.Writing("m.txt", "bo's");
  const Change orphan = bo.Writing("gone.txt", "bo's");
  // Sorts first, so that it is written before the refusal.
  const Change innocent = bo.Writing("a.txt", "new");
  Must(ana.Commit({ana.Writing("m.txt", "2"), ana.Deleting("gone.txt")}));
  Must(ana->Checkout({ana.workspace(), {"z.png"}}));
  Must(bo->Checkout({bo.workspace(), {"a.txt"}}));

  const std::string before = State();
  EXPECT_THAT(bo.Commit({innocent, late}),
              IsRefused("stale", "m.txt: ana committed it in commit 2"));
  EXPECT_THAT(bo.Commit({innocent, orphan}), IsRefused("stale", "ana deleted it in commit 2"));
  EXPECT_THAT(bo.Commit({Client::Adding("m.txt", "new")}), IsRefused("stale", "ana committed"));
  EXPECT_THAT(bo.Commit({innocent, bo.Writing("z.png", "2")}),
              IsRefused("checked-out", "z.png: ana has it checked out, at ana's desk"));
  EXPECT_THAT(bo.Commit({bo.Deleting("z.png")}), IsRefused("checked-out", "ana"));
  EXPECT_THAT(bo->Checkout({bo.workspace(), {"m.txt", "Z.PNG"}}), IsRefused("checked-out", "ana"));
  const Client laptop = As("ana");
  EXPECT_THAT(laptop->Checkout({laptop.workspace(), {"z.png"}}), IsRefused("checked-out", "ana"));
  Must(bo->Checkout({.workspace = bo.workspace(), .release = {"z.png"}}));
  EXPECT_EQ(State(), before);

  EXPECT_THAT(Must(ana->Pull({ana.workspace()})).checked_out, ElementsAre("z.png"));
  ana.Save({{"z.png", "ana's"}});
  bo.Save({{"a.txt", "new"}, {"z.png", "bo's"}});
  EXPECT_THAT(Must(bo->Overview({})).checkouts, IsEmpty());
}

TEST_P(Refusals, ABranchThatIsLockedRetiredOrBadlyNamed) {
  const Client ana = As("ana");
  ana.Save({{"a.txt", "1"}});
  const std::string longest(32, 'b');
  Must(ana->CreateBranch({longest, "main"}));
  Must(ana->CreateBranch({"old", "main"}));
  const Client child = As("bo", longest);
  const Client old = As("bo", "old");
  child.Save({{"b.txt", "1"}});
  const Change change = ana.Writing("a.txt", "2");
  Must(ana->SetBranch({"main", BranchState::kLocked}));
  Must(ana->SetBranch({"old", BranchState::kRetired}));

  const std::string before = State();
  const auto is_locked = IsRefused("branch-locked", "'main' is locked");
  EXPECT_THAT(ana.Commit({change}), is_locked);
  EXPECT_THAT(ana->Checkout({ana.workspace(), {"a.txt"}}), is_locked);
  EXPECT_THAT(ana->Integrate({longest, "main"}), is_locked);
  EXPECT_THAT(old.Commit({change}), IsRefused("branch-retired", "'old' is retired"));
  for (const std::string& name : std::vector<std::string>{longest + "b", "a b", "a\tb", "", "-x"})
    EXPECT_THAT(ana->CreateBranch({name, "main"}), IsRefused("bad-name", "cannot name a branch"));
  EXPECT_THAT(ana->CreateBranch({"MAIN", "main"}), IsRefused("bad-name", "already"));
  EXPECT_THAT(ana->CreateBranch({"new", "mian"}), IsRefused("no-such-branch", "'mian'"));
  EXPECT_THAT(ana->SetBranch({"main", BranchState::kRetired}), IsRefused("usage", "is in use"));
  EXPECT_EQ(State(), before);

  Must(ana->SetBranch({"main", BranchState::kOpen}));
  Must(ana.Commit({change}));
  EXPECT_EQ(child.Read("a.txt"), "2");
}

TEST_P(Refusals, ABadPathOrUpload) {
  const Client ana = As("ana");
  ana.Save({{"ui/a.txt", "1"}});
  const std::string before = State();
  const std::string files = Shell("find store/files -type f | sort").out;

  for (const std::string path : {"../a.txt", "/a.txt", "ui/../../a.txt", "ui//a.txt", ""}) {
    const Change change = Client::Adding(path, "1");
    const auto leaves = IsRefused("bad-path", "leaves the workspace");
    EXPECT_THAT(ana.Commit({Client::Adding("b.txt", "1"), change}), leaves);
    EXPECT_THAT(ana->Checkout({ana.workspace(), {"b.txt", path}}), leaves);
    EXPECT_THAT(ana->Shelve({{.name = "work", .changes = {change}}}), leaves);
  }
  for (const std::string path : {"..\\a.txt", ".databuild/a", "keys/winter.key", "a\n.txt"})
    EXPECT_THAT(ana.Commit({Client::Adding(path, "1")}), IsRefused("bad-path", "cannot hold"));
  for (const std::string path : {"ui", "ui/a.txt/b.txt"})
    EXPECT_THAT(ana.Commit({Client::Adding(path, "1")}), IsRefused("name-clash", "and a folder"));
  EXPECT_THAT(ana.Commit({Client::Adding("UI/A.txt", "1")}), IsRefused("name-clash", "same asset"));

  const FileId file = FileId::Of("right");
  const auto wrong = IsRefused("wrong-digest", file.digest.Hex());
  EXPECT_THAT(ana->Upload({"1", {{FileId::Of("good"), 0, "good"}, {file, 0, "wrong"}}}), wrong);
  EXPECT_THAT(ana->Upload({"2", {{file, 0, "right!"}}}), wrong);
  Must(ana->Upload({"3", {{file, 0, "rig"}}}));
  EXPECT_THAT(ana.Commit({Client::Adding("b.txt", "right")}), IsRefused("missing-upload", "b.txt"));
  EXPECT_THAT(ana->Upload({"3", {{file, 4, "t"}}}), wrong);
  EXPECT_THAT(ana->Upload({"3", {{file, 3, "id"}}}), wrong);
  EXPECT_EQ(State(), before);
  EXPECT_EQ(Shell("find store/files -type f | sort").out, files);
  EXPECT_EQ(Shell("find store/incoming -type f").out, "");

  Must(ana->Upload({"4", {{file, 0, "rig"}}}));
  Must(ana->Upload({"4", {{file, 3, "ht"}}}));
  EXPECT_EQ(Read(PathOf("right")), "right");
}

TEST_P(Refusals, AWrongTokenOrTooLowARole) {
  const Access admin = AddUser("ana", "admin");
  const Access writer = AddUser("bo", "write");
  const Client ana(admin, "");
  const Client bo(writer, "ana");
  const Client cy(AddUser("cy", "read"), "");
  bo.Save({{"a.txt", "1"}});
  EXPECT_EQ(cy.History()[0].commit.user, "bo");
  EXPECT_EQ(cy.Tree(), (Files{{"a.txt", "1"}}));
  Must(bo->Checkout({bo.workspace(), {"a.txt"}}));
  const std::string before = Everything(admin);

  Write("wrong", "0123456789abcdef0123456789abcdef");
  Access stranger = AccessTo(server_.url());
  const auto nobody = Must(Connect(stranger));
  stranger.token_file = root() / "wrong";
  const auto mistaken = Must(Connect(stranger));
  const auto expect_denied = [&](Role role, const auto& call) {
    EXPECT_THAT(call(*nobody), IsRefused("repository-denied", "needs a token"));
    EXPECT_THAT(call(*mistaken), IsRefused("repository-denied", "the token is wrong"));
    const std::string needs = "needs the " + std::string(NameOf(role)) + " role";
    if (role == Role::kRead) return;
    EXPECT_THAT(call(*cy), IsRefused("repository-denied", needs + ", and cy has read"));
    if (role == Role::kWrite) return;
    EXPECT_THAT(call(*bo), IsRefused("repository-denied", needs + ", and bo has write"));
  };
  // The roles are written out, so that a change to the table of calls is noticed.
  const std::map<std::string, Role> roles = {
      {"Join", Role::kRead},          {"Seed", Role::kRead},       {"Pull", Role::kRead},
      {"History", Role::kRead},       {"Download", Role::kRead},   {"Shelves", Role::kRead},
      {"Overview", Role::kRead},      {"Upload", Role::kWrite},    {"FindMissing", Role::kWrite},
      {"Checkout", Role::kWrite},     {"Stage", Role::kWrite},     {"Commit", Role::kWrite},
      {"Shelve", Role::kWrite},       {"Integrate", Role::kWrite}, {"Resolve", Role::kWrite},
      {"CreateBranch", Role::kWrite}, {"SetBranch", Role::kAdmin}, {"SetUser", Role::kAdmin},
      {"Prune", Role::kAdmin}};
#define EXPECT_DENIED(name, role, writes)                           \
  expect_denied(roles.at(#name), [](Repository& caller) -> Status { \
    DB_TRY(caller.name({}));                                        \
    return {};                                                      \
  });
  DATABUILD_REPOSITORY_CALLS(EXPECT_DENIED)
#undef EXPECT_DENIED
  EXPECT_THAT(bo->Checkout({bo.workspace(), {}, {"a.txt"}, true}),
              IsRefused("repository-denied", "admin"));
  EXPECT_THAT(bo->Seed({"main", true}), IsRefused("repository-denied", "admin"));
  EXPECT_THAT(ana->SetUser({{"ana", Role::kNone}}), IsRefused("usage", "no administrator"));
  EXPECT_EQ(Everything(admin), before);

  Must(ana->Checkout({ana.workspace(), {}, {"a.txt"}, true}));
  ana.Save({{"a.txt", "2"}});
  ASSERT_EQ(
      Shell("databuild repo user revoke bo --repo-token-file ana --repo " + server_.url()).err, "");
  EXPECT_THAT(bo->Overview({}), IsRefused("repository-denied", "revoked"));
  const Client renewed(AddUser("cy", "write"), "");
  renewed.Save({{"a.txt", "3"}});
  EXPECT_THAT(cy->Overview({}), IsRefused("repository-denied", "revoked"));
}

}  // namespace
}  // namespace databuild::testing
