#pragma once
#include <fmt/core.h>

#include <cstring>

#include "tests/support/server.h"
#include "tests/support/test_project.h"

namespace databuild::testing {

/// Asks with curl. The outcome's status is HTTP's.
inline Outcome Http(const Sandbox& place, const std::string& url, const std::string& flags = "") {
  Outcome outcome = place.Shell(fmt::format(
      "curl -sS --noproxy '*' -m 60 -w '%{{stderr}}%{{http_code}}' {} {}", flags, ShellQuote(url)));
  const Result<Json> status = ParseJson(outcome.err);
  outcome.status = static_cast<int>(status.ok() ? status->AsInt().value_or(0) : 0);
  return outcome;
}

inline std::string Posting(const std::string& json) {
  return "-H 'Content-Type: application/json' -d " + ShellQuote(json);
}

inline Json JsonOf(const Outcome& outcome) {
  const Result<Json> json = ParseJson(outcome.out);
  EXPECT_TRUE(json.ok()) << outcome.out << outcome.err;
  return json.ok() ? *json : Json();
}

/// Those of a GLB file, as written.
inline std::vector<std::string> ImageUris(const Bytes& glb) {
  constexpr size_t kJsonStart = 20;
  uint32_t size = 0;
  if (glb.starts_with("glTF")) std::memcpy(&size, glb.data() + kJsonStart - 8, sizeof size);
  const Result<Json> json = ParseJson(glb.substr(std::min(kJsonStart, glb.size()), size));
  std::vector<std::string> uris;
  if (!json.ok()) return uris;
  for (const Json& image : (*json)["images"].items) uris.push_back(image["uri"].text);
  return uris;
}

/// A project with a sword, its icon, and a spare texture.
class Served : public ::testing::Test, public TestProject {
 protected:
  Served() {
    Write("schemas/game.ddl",
          "class ItemData { int32 power; ref<Texture> icon; } asset Item = 0x100 { ItemData; }");
    Add("ui/icon.png", Png(1));
    Add("ui/spare.png", Png(2));
    SetPower(1);
  }

  void SetPower(int power) const {
    Add("sword.item.json", fmt::format(R"({{"power": {}, "icon": "ui/icon.png"}})", power));
  }
  void Start(const std::string& command = "serve") {
    server_.Start(fmt::format("databuild -C {} {} --listen 127.0.0.1:0", root().string(), command));
  }
  Outcome Get(const std::string& path, const std::string& flags = "") const {
    return Http(*this, server_.url() + path, flags);
  }
  Json State() const { return JsonOf(Get("/status")); }
  /// What a build of a copy with no state gives.
  Bytes Fresh(const std::string& path) const {
    CleanBuild();
    return Cat(path, "-C ../clean");
  }

  Server server_;
};

}  // namespace databuild::testing
