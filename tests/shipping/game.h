#pragma once
#include "tests/support/test_project.h"

namespace databuild::testing {

inline constexpr const char* kGameAxes = R"([targets.desktop]
platforms = ["pc", "xbox"]
[targets.mobile]
texture = "rgba"
platforms = ["phone"]
[platforms]
pc = 1
xbox = 2
phone = 3
[regions]
global = 1
china = 2
[locales]
en = 1
de = 2
es = 3
es_MX = 4
)";

inline constexpr const char* kShipping = "--environment shipping ";
inline constexpr const char* kBundles = ".databuild/bundles/desktop.shipping.dev.dev.dev";

/// A project with items, and heroes that each make a package.
class Game : public ::testing::Test, public TestProject {
 protected:
  Game() : TestProject(kGameAxes) {
    Write("schemas/game.ddl", R"(
      class ItemData {
        string name; string note; ref<Texture> icon; array<ref<Item>> related; weakref<Item> sequel;
        scope editor: string comment; ref<Texture> concept_art;
      }
      class HeroData { @secret string name; string ships; string key; ref<Texture> portrait; }
      asset Item = 0x100 { ItemData; specializes locale, region, platform; }
      asset Hero = 0x101 { HeroData; package ships ships key key; })");
  }

  /// As of a fixed day, unless `flags` name another.
  Built Ship(const std::string& flags = "--date 2087-01-01") const {
    return Build(std::string("--bundle ") + kShipping + flags);
  }
  /// The names of the files that a player can take out of the bundles, a line each.
  std::string Extracted(const std::string& flags = "") const {
    return Shell(std::string("rm -rf ../files; databuild package extract ") + kBundles +
                 " --out ../files " + flags + " >&2; cd ../files && find * -type f | LC_ALL=C sort")
        .out;
  }
  std::string BundleDigests() const {
    return Shell(std::string("cd ") + kBundles + " && sha256sum *").out;
  }
};

}  // namespace databuild::testing
