#pragma once
#include <fmt/core.h>

#include "tests/support/server.h"
#include "tests/support/test_project.h"

namespace databuild::testing {

inline constexpr const char* kItemSchema = R"(
  class ItemData { string name; int32 power; ref<Texture> icon; }
  asset Item = 0x100 { ItemData; })";
inline constexpr const char* kSword = "items/sword.item.json";

inline std::string Item(const std::string& name, int power, const std::string& icon = "/icon.png") {
  return fmt::format("{{\n  \"name\": \"{}\",\n  \"power\": {},\n  \"icon\": \"{}\"\n}}\n", name,
                     power, icon);
}

/// A person's folder.
class Desk : public TestProject {
 public:
  explicit Desk(std::string user) : user_(std::move(user)) {}

  Built Do(const std::string& arguments) const {
    return Invoke(arguments, "DATABUILD_USER=" + user_);
  }
  Built Pull(const std::string& flags = "") const {
    return Do("--sourcepull --compile all " + flags);
  }
  Built Clone(const std::string& url, const std::string& flags = "") const {
    Shell("rm -r *");
    return Do("repo clone " + url + " . " + flags);
  }
  Bytes Asset(const std::string& path) const { return Read("assets/" + path); }
  /// "state path", with " held" and " stale".
  std::vector<std::string> Changes() const {
    std::vector<std::string> lines;
    const Built status = Do("asset status");
    EXPECT_EQ(status.status, 0) << status.err;
    for (const Json& change : status.report["changes"].items) {
      lines.push_back(change["state"].text + " " + change["path"].text +
                      (change["checked_out"].boolean ? " held" : "") +
                      (change["stale"].boolean ? " stale" : ""));
    }
    return lines;
  }

 private:
  std::string user_;
};

MATCHER(Works, "exits with status 0") { return arg.status == 0; }
MATCHER_P(IsRefused, code, "") {
  const auto& found = arg.report["diagnostics"].items;
  return arg.status != 0 && !found.empty() && found[0]["code"].text == code;
}

/// A small project that Ana has imported, and Ben has cloned.
class Studio : public ::testing::Test {
 protected:
  void SetUp() override {
    ana_.Write("schemas/game.ddl", kItemSchema);
    ana_.Add("icon.png", Png(1));
    ana_.Add(kSword, Item("Sword", 1));
    ana_.Add("fog.glsl", "const float kFog = 0.5;\n");
    ana_.Add("water.frag", Frag("#include \"fog.glsl\"", "kFog"));
    ASSERT_THAT(ana_.Do("repo import " + server_.url()), Works());
    ASSERT_THAT(ben_.Clone(server_.url()), Works());
  }

  RepositoryServer server_;
  Desk ana_{"ana"};
  Desk ben_{"ben"};
};

}  // namespace databuild::testing
