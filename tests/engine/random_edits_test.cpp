// After any edit, an incremental build gives what a clean one does.
#include <fmt/core.h>

#include <random>

#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

constexpr int kSteps = 24;
constexpr const char* kAxes =
    "[locales]\nde = 1\n[targets.desktop]\n[targets.mobile]\ntexture = \"rgba\"\n";
constexpr const char* kEverything =
    "--targetplatform all --locale dev,de --environment development";

class Editor {
 public:
  Editor(const TestProject& project, uint32_t seed) : project_(project), random_(seed) {}

  // Few names and few contents, so that edits collide, undo each other and mend broken links.
  void WriteSomething() {
    const int variant = Pick(3);
    switch (Pick(13)) {
      case 10:
      case 11:
        return project_.Add(Name(Pick(4) == 0 ? "@de.item.json" : ".item.json"), Item(variant));
      case 12:
        return project_.Add(Name(".kit.json"),
                            fmt::format(R"({{"items": ["/{}"]}})", Name(".item.json")));
      case 0:
        return project_.Add(Name(".png"), Png(variant));
      case 1:
        return project_.Add(Name(Pick(2) == 0 ? "@de.png" : ".PNG"),
                            Pick(5) == 0 ? "broken" : Png(variant));
      case 2:
        return project_.Add(Name(".glsl"),
                            fmt::format("{}#define K {}\n", Pick(4) == 0 ? Include() : "",
                                        variant == 0 ? "oops" : "1"));
      case 3:
        return project_.Add(Name(".frag"),
                            Frag(Include() + "#ifndef N\n#define N 0\n#endif", "K + N"));
      case 4:
        return project_.Add(
            Name(".material.json"),
            fmt::format(
                R"({{"shaders": ["/{}"], "defines": {{"N": {}}}, "textures": {{"t": "/{}"}}}})",
                Name(".frag"), variant, Name(".png")));
      case 5:
        return project_.Add(Name(".gltf"), Gltf("x.bin", Pick(2) == 0 ? DataUri(Png(variant))
                                                                      : "../" + Name(".png")));
      case 6:
        return project_.Add(Name(".bin"), TriangleBuffer(static_cast<float>(variant) / 2));
      case 7:
        return project_.Add(Name(".wav"), Wav(variant));
      case 8:
        return project_.Add(Name(Pick(2) == 0 ? ".png.meta" : ".gltf.meta"), Setting());
      default:
        return project_.Add(Name(".txt"), std::to_string(variant));
    }
  }

  void WriteSchema() {
    project_.Write("schemas/game.ddl", fmt::format(R"(
      class ItemData {{ int32 n; int32 m = {}; @expect("width > 2") ref<Texture> icon; weakref<Raw> blob; }}
      class KitData {{ array<ref<Item>> items; }}
      asset Item = 0x100 {{ ItemData; specializes locale; }}
      asset Kit = 0x101 {{ KitData; dependson Item; }})",
                                                   Pick(2)));
  }

  void Step() {
    const std::string file =
        fmt::format("\"$(find * -type f | LC_ALL=C sort | sed -n {}p)\"", 1 + Pick(30));
    const std::string folder(1, static_cast<char>('a' + Pick(3)));
    switch (Pick(13)) {
      case 8:
        return WriteSchema();
      case 0:
        return InAssets("rm -f " + file);
      case 1:
        return InAssets(fmt::format("mkdir -p {0} && mv {1} {0}/", folder, file));
      case 2:
        return InAssets(fmt::format("databuild mv {} {}/", file, folder));
      case 3:
        return InAssets(fmt::format("mv a t; mv {0} a; mv t {0}", folder));
      case 4:
        return project_.Configure(fmt::format(
            "{}{}[[rule]]\nmatch = \"{}/**\"\n{}", Pick(4) == 0 ? "ignore = [\"y.*\"]\n" : "",
            Pick(5) == 0 ? std::string(kAxes).replace(10, 0, "fr = 2\n") : kAxes, folder,
            Setting()));
      case 5:
        return InAssets("rm -rf ../../saved; cp -r .. ../../saved");
      case 6:
        return InAssets(
            "cd ..; test -d ../saved && rm -rf assets databuild.* && cp -r ../saved/* .");
      case 7:
        return InAssets(fmt::format("databuild --compile {}", Pick(2) == 0 ? "Texture" : folder));
      default:
        return WriteSomething();
    }
  }

 private:
  int Pick(int choices) { return static_cast<int>(random_() % choices); }
  std::string Name(const std::string& suffix) {
    return std::string{static_cast<char>('a' + Pick(2)), '/', static_cast<char>('x' + Pick(2))} +
           suffix;
  }
  std::string Item(int variant) {
    const std::string base =
        Pick(2) == 0 ? fmt::format(R"("$base": "/{}", )", Name(".item.json")) : "";
    const std::string icon = Name(".png");
    return fmt::format(R"({{{}"n": {}, "icon": "/{}", "blob": "/{}"}})", base, variant, icon,
                       Name(".bin"));
  }
  std::string Include() { return fmt::format("#include \"/{}\"\n", Name(".glsl")); }
  std::string Setting() {
    constexpr const char* kSettings[] = {"texture.mips = false", "texture.max_size = 2",
                                         "type = \"Raw\"",       "texture.wat = 1",
                                         "stage = \"future\"",   ""};
    return kSettings[Pick(6)];
  }
  void InAssets(const std::string& script) const { project_.Shell("cd assets; " + script); }

  const TestProject& project_;
  std::mt19937 random_;
};

class RandomEdits : public ::testing::TestWithParam<uint32_t> {};

TEST_P(RandomEdits, GiveTheManifestsAndDiagnosticsOfACleanBuild) {
  const TestProject project(kAxes);
  Editor editor(project, GetParam());
  editor.WriteSchema();
  for (int i = 0; i < 90; ++i) editor.WriteSomething();
  std::set<std::string> seen;
  for (int step = 0; step < kSteps; ++step) {
    for (int edits = 0; edits <= step % 3; ++edits) editor.Step();
    const Built incremental = project.Build(std::string("-j8 ") + kEverything);
    const Built clean =
        project.CleanBuild(std::string(step % 2 == 0 ? "-j1 " : "-j2 ") + kEverything);
    ASSERT_LE(incremental.status, 1) << incremental.err;
    ASSERT_EQ(incremental.Manifests(), clean.Manifests()) << "step " << step;
    ASSERT_EQ(WriteJson(incremental.report["diagnostics"]), WriteJson(clean.report["diagnostics"]))
        << "step " << step;
    seen.insert(incremental.Manifests());
  }
  EXPECT_GT(seen.size(), kSteps / 3) << "the edits must matter";
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomEdits, ::testing::Range(1U, 5U));

}  // namespace
}  // namespace databuild::testing
