#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "core/wire.h"
#include "formats/id_file.h"
#include "repository/transfer.h"
#include "tests/repository/fixture.h"

namespace databuild::testing {
namespace {

using namespace repository;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

using Commits = Served;
ON_BOTH_DATABASES(Commits);

// Two names that give one id.
Files CollidingFiles() {
  std::unordered_map<uint32_t, std::string> seen;
  for (int i = 0;; ++i) {
    const std::string name = fmt::format("{}.txt", i);
    const auto [other, added] = seen.emplace(IdFile::NaturalId(name), name);
    if (!added) return {{name, "one"}, {other->second, "other"}};
  }
}

std::vector<std::string> Story(const std::vector<Version>& versions) {
  std::vector<std::string> lines;
  lines.reserve(versions.size());
  for (const auto& [entry, commit] : versions) {
    lines.push_back(fmt::format("{} {} {} {}", commit.id, commit.user,
                                entry.deleted ? "deleted" : "wrote", entry.path));
  }
  return lines;
}

TEST_P(Commits, GiveTheIdsThatAFolderGives) {
  Files files = CollidingFiles();
  const std::string second = files.rbegin()->first;
  files["UI/Caf\xC3\xA9.txt"] = "folded";
  for (const auto& [path, bytes] : files) Write("game/assets/" + path, bytes);
  const Outcome listed = Shell(
      "cd game && databuild init >&2 && databuild --compile all >&2 && "
      "databuild manifest list --json");
  ASSERT_EQ(listed.status, 0) << listed.err;

  const Client ana = As("ana");
  ana.Save(files);
  const std::vector<std::string_view> lines = Split(Trim(listed.out), '\n');
  ASSERT_THAT(lines, SizeIs(3));
  for (const std::string_view line : lines) {
    const Json asset = Must(ParseJson(line));
    EXPECT_EQ(ana.Find(asset["path"].text).value().guid.id(),
              Guid::Parse(asset["guid"].text).value().id());
  }
  EXPECT_EQ(ana.Read("databuild.ids"), Read("game/databuild.ids"));

  // The newcomer gives way, whatever the order of the paths.
  const Guid kept = ana.Find(second).value().guid;
  Must(ana.Commit({ana.Deleting(files.begin()->first)}));
  ana.Save({{second, "edited"}});
  EXPECT_EQ(ana.Find(second).value().guid, kept);

  Change special = ana.Writing("logo@china.png", "red");
  special.entry.name = "logo.png";
  special.entry.guid = Guid::Make(1, 0, {.region = 2});
  Must(ana.Commit({special, ana.Writing("logo.png", "blue")}));
  const uint32_t id = IdFile::NaturalId("logo.png");
  EXPECT_EQ(ana.Find("logo.png").value().guid, Guid::Make(1, id));
  EXPECT_EQ(ana.Find("logo@china.png").value().guid, Guid::Make(1, id, {.region = 2}));
}

TEST_P(Commits, KeepAGuidAndItsHistoryAcrossRenames) {
  const Client ana = As("ana");
  const Client bo = As("bo");
  ana.Save({{"a.txt", "1"}, {"x.txt", "x"}});
  const Guid guid = ana.Find("a.txt").value().guid;
  // Made at the same time, so that both change databuild.ids.
  const std::vector<Change> other_move = ana.Moving("x.txt", "y.txt");
  Must(bo.Commit(bo.Moving("a.txt", "b.txt")));
  Must(ana.Commit(other_move));
  ana.Save({{"b.txt", "2"}});
  Must(bo.Commit(bo.Moving("b.txt", "sub/c.txt")));
  EXPECT_EQ(ana.Find("sub/c.txt").value().guid, guid);
  EXPECT_EQ(ana.Find("y.txt").value().guid.id(), IdFile::NaturalId("x.txt"));

  ana.Save({{"a.txt", "a newcomer"}});
  EXPECT_NE(ana.Find("a.txt").value().guid, guid);
  Must(bo.Commit({bo.Deleting("sub/c.txt")}));
  const std::vector<Version> history = ana.History("sub/c.txt");
  ASSERT_THAT(Story(history),
              ElementsAre("7 bo deleted sub/c.txt", "5 bo wrote sub/c.txt", "4 ana wrote b.txt",
                          "2 bo wrote b.txt", "1 ana wrote a.txt"));
  EXPECT_EQ(ana.Download(history.back().entry.content.file), "1");
  EXPECT_THAT(Story(Must(ana->History({"main", "b.txt", 4, 2})).versions),
              ElementsAre("4 ana wrote b.txt", "2 bo wrote b.txt"));
  EXPECT_THAT(ana.History(), SizeIs(7));

  ana.Save({{"sub/c.txt", "restored"}});
  EXPECT_EQ(ana.Find("sub/c.txt").value().guid, guid);
}

TEST_P(Commits, TakeEffectOnceAndArePulledInOrder) {
  const Client ana = As("ana");
  const Bytes movie = Bytes(5 << 20, 'm') + Bytes(4 << 20, 'n');
  const CommitRequest request =
      ana.Request({ana.Writing("empty.txt", ""), ana.Writing("movie.dat", movie)});
  const CommitReply first = Must(ana->Commit(request));
  EXPECT_EQ(Encode(Must(ana->Commit(request))), Encode(first));
  EXPECT_TRUE(ana.Tree() == (Files{{"empty.txt", ""}, {"movie.dat", movie}}));

  // More than a page, both of a commit and of a pull.
  std::vector<Change> many;
  for (int i = 0; i < 30; ++i) {
    many.push_back(Client::Adding(fmt::format("many/{:02}.txt", i), ""));
    many.back().entry.content.sidecar = Bytes(400'000, 's');
  }
  EXPECT_EQ(Must(ana.Commit(many)).commit.changes, 30);
  ana.Save({{"last.txt", "3"}});
  EXPECT_TRUE(Must(ana->Pull({ana.workspace()})).more);
  const std::vector<Entry> pulled = ana.Pull(first.commit);
  ASSERT_THAT(pulled, SizeIs(31));
  for (size_t i = 0; i < many.size(); ++i) {
    EXPECT_EQ(pulled[i].path, many[i].entry.path);
    EXPECT_TRUE(pulled[i].content == many[i].entry.content);
  }
  EXPECT_THAT(ana.Pull(ana.History()[0].commit), IsEmpty());
  const PullReply one = Must(ana->Pull({.workspace = ana.workspace(), .one_commit = true}));
  EXPECT_THAT(one.entries, SizeIs(2));
  EXPECT_EQ(one.head.id, 1);

  EXPECT_THAT(ana->Pull({ana.workspace(), 1, "another"}), IsRefused("other-history", "commit 1"));
  CommitRequest broken = ana.Request({Client::Adding("b.txt", "")});
  broken.pages = 1;
  EXPECT_THAT(ana->Commit(broken), IsRefused("missing-upload", "a page"));
  broken.first = true;
  EXPECT_THAT(ana->Commit(broken), IsRefused("not-empty", "has commits"));
}

}  // namespace
}  // namespace databuild::testing
