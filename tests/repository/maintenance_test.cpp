#include <fmt/core.h>

#include "core/json.h"
#include "tests/repository/fixture.h"

namespace databuild::testing {
namespace {

using namespace repository;
using ::testing::HasSubstr;
using ::testing::SizeIs;

using Maintenance = Served;
ON_BOTH_DATABASES(Maintenance);

TEST_P(Maintenance, ASeedAndAPullGiveTheHead) {
  const Client ana = As("ana");
  EXPECT_EQ(ana.Tree(), Files());
  ana.Save({{"a.txt", "1"}, {"ui/b.txt", "1"}, {"ui/c.txt", "1"}});
  Must(ana.Commit({ana.Deleting("ui/c.txt")}));
  const Json made = Must(ParseJson(Repo("seed --json").out));
  EXPECT_EQ(made["commit"].AsInt(), 2);
  EXPECT_EQ(made["files"].AsInt(), 2);

  Must(ana.Commit({ana.Deleting("a.txt"), ana.Writing("ui/b.txt", "2")}));
  const SeedReply seed = Must(ana->Seed({"main"}));
  EXPECT_EQ(seed.commit, 2);
  EXPECT_THAT(ana.Pull({.id = seed.commit, .token = seed.token}), SizeIs(2));
  EXPECT_EQ(ana.Tree(), (Files{{"ui/b.txt", "2"}}));

  std::filesystem::remove(root() / PathOf(ana.Download(seed.file)));
  EXPECT_EQ(Must(ana->Seed({"main"})).commit, 3);
  Must(ana->CreateBranch({"winter", "main"}));
  EXPECT_EQ(As("bo", "winter").Tree(), ana.Tree());
}

TEST_P(Maintenance, PruningKeepsWhatIsStillNamed) {
  const Client ana = As("ana");
  ana.Save({{"a.txt", "superseded"}, {"b.txt", "deleted"}, {"c.txt", "archived"}});
  const CommitInfo first = ana.History()[0].commit;
  Must(ana.Commit(
      {ana.Writing("a.txt", "at the fork"), ana.Deleting("b.txt"), ana.Deleting("c.txt", true)}));
  Must(ana->CreateBranch({.name = "release", .parent = "main", .follows = false}));
  Must(ana->CreateBranch({.name = "old", .parent = "main", .follows = false}));
  As("bo", "old").Save({{"d.txt", "retired"}});
  Must(ana->SetBranch({"old", BranchState::kRetired}));
  ana.Save({{"a.txt", "current"}});
  Must(ana->Shelve({{.name = "idea", .changes = {ana.Writing("e.txt", "shelved")}}}));
  ana.Writing("f.txt", "abandoned");
  ASSERT_EQ(Shell("find store/files -type f -exec touch -d '2 hours ago' {} +").status, 0);
  const Change pending = ana.Writing("g.txt", "about to be committed");

  const std::string before = State();
  const std::string counted = Repo("prune --days 0 --dry-run --json").out;
  EXPECT_EQ(State(), before);
  EXPECT_TRUE(Exists(PathOf("abandoned")));
  EXPECT_THAT(Repo("prune --days 30 --dry-run").out, HasSubstr("0 versions and 1 file, 9 bytes"));
  EXPECT_EQ(Repo("prune --days 0 --json").out, counted);
  for (const char* gone : {"superseded", "deleted", "retired", "abandoned"})
    EXPECT_FALSE(Exists(PathOf(gone))) << gone;
  for (const char* kept : {"archived", "at the fork", "current", "shelved"})
    EXPECT_TRUE(Exists(PathOf(kept))) << kept;

  EXPECT_THAT(ana.History(), SizeIs(3));
  EXPECT_THAT(ana.History("a.txt"), SizeIs(2));
  // A workspace that slept through it still learns of the deletions.
  EXPECT_THAT(ana.Pull(first), SizeIs(4));
  Must(ana.Commit({pending}));
  const Client release = As("bo", "release");
  EXPECT_EQ(release.Tree(), (Files{{"a.txt", "at the fork"}}));
  Must(ana->Integrate({"main", "release"}));
  EXPECT_EQ(release.Tree(), ana.Tree());
}

TEST_P(Maintenance, ABackupHoldsEverythingAndOverwritesNothingElse) {
  const Access admin = AddUser("ana", "admin");
  const Client ana(admin, "");
  ana.Save({{"a.png", "1"}});
  Must(ana->CreateBranch({"winter", "main"}));
  Client(admin, "", "winter").Save({{"a.png", "2"}});
  EXPECT_EQ(Repo("backup copy").out, "Copied 2 commits, and 2 new files\n");
  ana.Save({{"a.png", "3"}});
  Must(ana->Checkout({ana.workspace(), {"a.png"}}));
  Must(ana->Shelve({{.name = "idea", .changes = {ana.Writing("b.png", "4")}}}));
  EXPECT_EQ(Repo("backup copy").out, "Copied 3 commits, and 2 new files\n");

  const std::string restored = NewStore("restored");
  ASSERT_EQ(Shell("databuild repo restore copy " + restored).err, "");
  const RepositoryServer second(restored);
  Access again = AccessTo(second.url());
  again.token_file = admin.token_file;
  const std::string state = Everything(admin);
  EXPECT_EQ(Everything(again), state);
  const Client there(again, "");
  EXPECT_THAT(there.Conflicts(), SizeIs(1));
  EXPECT_EQ(there.Download(FileId::Of("4")), "4");

  EXPECT_THAT(Repo("restore copy").err, HasSubstr("has commits already"));
  there.Save({{"c.png", "5"}});
  EXPECT_EQ(Shell("databuild repo backup copy " + restored).status, 0);
  EXPECT_THAT(Repo("backup copy").err, HasSubstr("holds commits that this repository does not"));
  Write(PathOf("1"), "x");
  EXPECT_THAT(Repo("backup other").err, HasSubstr("is damaged"));
  EXPECT_THAT(Shell("databuild repo backup other --store absent").err, HasSubstr("no-repository"));
  // With the wrong database, every file would seem to be unused.
  const std::string other = GetParam() == "SQLite" ? "--database dbname=none" : "";
  EXPECT_THAT(Shell("databuild repo prune --days 0 --store store " + other).err,
              HasSubstr("not kept in this kind of database"));
  EXPECT_EQ(Everything(admin), state);
}

TEST(ANewerPostgresDatabase, IsRefusedByItsVersion) {
  const Sandbox disk;
  const std::string database = SharedPostgres().NewDatabase();
  const std::string add = "databuild repo user add --store store --database " + database;
  ASSERT_EQ(disk.Shell(add + " ana").status, 0);
  ASSERT_EQ(disk.Run({"psql", database, "-c", "UPDATE databuild_version SET version = 99"}).status,
            0);
  const Outcome refused = disk.Shell(add + " bo");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("error[newer-format]"));
  EXPECT_THAT(refused.err, HasSubstr("format version 99"));
}

TEST(AStore, GoesOnlyWithItsOwnDatabase) {
  const Sandbox disk;
  const auto flags = [&](const char* folder, const std::string& database) {
    return fmt::format("--store {} --database {}", ShellQuote((disk.root() / folder).string()),
                       database);
  };
  const std::string ours = SharedPostgres().NewDatabase();
  const std::string theirs = SharedPostgres().NewDatabase();
  const RepositoryServer server(flags("ours", ours));
  const RepositoryServer other(flags("theirs", theirs));
  const Client ana(AccessTo(server.url()), "ana");
  ana.Save({{"a.txt", "1"}});
  ASSERT_EQ(disk.Shell("find ours/files -type f -exec touch -d '2 hours ago' {} +").status, 0);

  for (const std::string& command :
       {"prune --days 0 " + flags("ours", theirs), "user add bo " + flags("unshared", ours)}) {
    EXPECT_THAT(disk.Shell("databuild repo " + command).err, HasSubstr("files are not those in"));
  }
  EXPECT_EQ(ana.Read("a.txt"), "1");
}

}  // namespace
}  // namespace databuild::testing
