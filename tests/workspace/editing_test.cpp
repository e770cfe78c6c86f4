// The journal, and the local API.
#include <random>

#include "core/text.h"
#include "tests/workspace/studio.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string Tree(const Desk& desk) {
  return desk
      .Shell("find assets databuild.ids -type f ! -name '.*' -size +0 | sort | xargs sha256sum")
      .out;
}

Json Ask(const Desk& desk, const std::string& method, const std::string& params) {
  desk.Write("../request",
             fmt::format(R"({{"jsonrpc": "2.0", "id": 7, "method": "{}", "params": {}}})", method,
                         params));
  const Result<Json> reply = ParseJson(desk.Shell("databuild asset api < ../request").out);
  EXPECT_TRUE(reply.ok() && (*reply)["id"].AsInt() == 7);
  return reply.ok() ? *reply : Json();
}

TEST_F(Studio, EachOperationIsUndoneAndRedone) {
  std::vector<std::pair<std::string, std::vector<std::string>>> states = {{Tree(ana_), {}}};
  for (const char* operation :
       {"checkout items", "move icon.png ui/badge.png", "delete water.frag", "revert water.frag"}) {
    ASSERT_THAT(ana_.Do(std::string("asset ") + operation), Works());
    states.emplace_back(Tree(ana_), ana_.Changes());
  }
  for (size_t i = states.size() - 1; i-- > 0;) {
    ASSERT_THAT(ana_.Do("asset undo"), Works());
    EXPECT_EQ(std::pair(Tree(ana_), ana_.Changes()), states[i]);
  }
  EXPECT_THAT(ana_.Do("asset undo"), IsRefused("nothing-to-do"));
  for (size_t i = 1; i < states.size(); ++i) {
    ASSERT_THAT(ana_.Do("asset redo"), Works());
    EXPECT_EQ(std::pair(Tree(ana_), ana_.Changes()), states[i]);
  }
}

TEST_F(Studio, ARevertedEditComesBack) {
  ana_.Add(kSword, Item("Hours of work", 1));
  ASSERT_THAT(ana_.Do("asset revert items"), Works());
  EXPECT_EQ(ana_.Asset(kSword), Item("Sword", 1));
  ana_.Shell("rm -r .databuild");
  ASSERT_THAT(ana_.Do("asset undo"), Works());
  EXPECT_EQ(ana_.Asset(kSword), Item("Hours of work", 1));
}

TEST_F(Studio, AKilledMoveIsWholeOrAbsentAndCanBeUndone) {
  for (int i = 0; i < 40; ++i) ana_.Add(fmt::format("items/{}.item.json", i), Item("Spare", i));
  ASSERT_THAT(ana_.Do("asset add items"), Works());
  ASSERT_THAT(ana_.Do("asset commit -m spares"), Works());
  const std::string before = Tree(ana_);
  ASSERT_THAT(ana_.Do("asset move items weapons"), Works());
  const std::string after = Tree(ana_);
  ASSERT_THAT(ana_.Do("asset undo"), Works());
  std::mt19937 random(5);
  for (int round = 0; round < 12; ++round) {
    // Killed once some of the files have arrived.
    ana_.Shell(fmt::format(R"(databuild asset move items weapons & id=$!
        while kill -0 $id && set -- assets/weapons/* && [ $# -le {} ]; do :; done; kill -9 $id; wait)",
                           random() % 30));
    const bool moved = ana_.Changes().size() > 41;
    ASSERT_EQ(Tree(ana_), moved ? after : before);
    if (moved) {
      ASSERT_THAT(ana_.Do("asset undo"), Works());
    }
    ASSERT_EQ(Tree(ana_), before);
  }
}

TEST_F(Studio, AnEditorSharesTheViewTheJournalAndTheFeed) {
  const std::string cursor = Ask(ben_, "changes", "{}")["result"]["cursor"].text;
  EXPECT_EQ(Ask(ben_, "find", R"({"name": "SWO"})")["result"]["assets"].items.at(0)["path"].text,
            kSword);
  const Json read = Ask(ben_, "read", R"({"path": "items/sword.item.json"})")["result"];
  EXPECT_EQ(read["text"].text, Item("Sword", 1));
  EXPECT_FALSE(ben_.Exists("assets/items"));

  const std::string set =
      fmt::format(R"({{"path": "{}", "field": ["power"], "value": 4, "if_digest": "{}"}})", kSword,
                  read["digest"].text);
  EXPECT_EQ(Ask(ben_, "set", set)["result"]["operation"].text, "edit");
  EXPECT_EQ(ben_.Asset(kSword), Item("Sword", 4));
  EXPECT_THAT(ben_.Changes(), ElementsAre("modified items/sword.item.json held"));
  EXPECT_EQ(Ask(ben_, "set", set)["error"]["data"]["code"].text, "stale");

  ben_.Add("saved.txt", "by another program");
  EXPECT_EQ(WriteJson(Ask(ben_, "changes", "{\"since\": " + cursor + "}")["result"]["paths"]),
            WriteJson(Json::Array({kSword, "saved.txt"})));
  ben_.Delete("saved.txt");
  ASSERT_THAT(ben_.Do("asset undo"), Works());
  EXPECT_THAT(ben_.Changes(), IsEmpty());
}

TEST_F(Studio, TheApiAnswersEachBadRequestAndGoesOn) {
  ben_.Write("../requests", R"({"id": 1, "method"
{"id": 2, "method": "lsit"}
{"id": 3, "method": "read", "params": {"path": 5}}
{"id": 4, "method": "write", "params": {"path": "../../x", "text": ""}}
{"method": "status"}
{"id": 5, "method": "status"}
)");
  std::vector<std::string> codes;
  const std::string replies = ben_.Shell("databuild asset api < ../requests").out;
  for (const std::string_view line : Split(Trim(replies), '\n'))
    codes.push_back((*ParseJson(line))["error"]["code"].text);
  EXPECT_THAT(codes, ElementsAre("-32700", "-32601", "-32602", "1", ""));
}

}  // namespace
}  // namespace databuild::testing
