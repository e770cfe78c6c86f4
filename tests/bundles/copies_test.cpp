// Equal assets, through the real program.
#include <filesystem>
#include <random>

#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

class BundledCopies : public ::testing::Test {
 protected:
  static constexpr size_t kSize = 100000;

  void SetUp() override {
    std::mt19937_64 random(1);
    while (noise_.size() < kSize) AppendRaw(noise_, random());
  }

  void AddPackage(const std::string& name, const std::string& rest) const {
    project_.Add(name + "/copy.dat", noise_);
    project_.Add(name + ".package.json", R"({"roots": [")" + name + R"(/**")" + rest + "}");
  }
  void Bundle() const {
    const Outcome outcome = project_.Shell(
        "databuild --bundle --out built && rm -rf out && cp -r built/* out && "
        "databuild package extract out files --keys keys");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
  size_t CopiesIn(const std::string& bundle) const {
    return project_.Read("out/" + bundle).size() / kSize;
  }
  std::string PlainBundles() const {
    return project_.Shell("cd out; sha256sum a.bundle b.bundle alone.bundle shared.bundle").out;
  }

  const TestProject project_;
  Bytes noise_;
};

TEST_F(BundledCopies, EightModelsThatEmbedOneImageShipItOnce) {
  std::filesystem::create_directory(project_.root() / "keys");
  const auto add = [&](int number) {
    const std::string name = "model" + std::to_string(number);
    project_.Add(name + ".gltf", Gltf(name + ".bin", DataUri(Png(1, 256))));
    project_.Add(name + ".bin", TriangleBuffer(static_cast<float>(number)));
  };
  add(1);
  Bundle();
  const size_t one = project_.Read("out/main.bundle").size();
  ASSERT_GT(one, 20000);
  for (int number = 2; number <= 8; ++number) add(number);
  Bundle();
  EXPECT_LT(project_.Read("out/main.bundle").size(), one + 4000);
  const std::map<std::string, Json> manifest = project_.Manifest();
  EXPECT_EQ(manifest.size(), 16);
  for (const auto& [path, entry] : manifest) {
    EXPECT_TRUE(project_.Read("files/" + path) == project_.Cat(path)) << path;
  }
}

TEST_F(BundledCopies, CrossPackagesOnlyWhereNoneNeedsOrShowsMore) {
  ASSERT_EQ(project_.Shell("databuild package keygen winter").status, 0);
  project_.Add("common.dat", "common");
  AddPackage("a", R"(, "common.dat"])");
  AddPackage("b", R"(, "common.dat"])");
  AddPackage("alone", "]");
  project_.Add("alone/again.dat", noise_);
  Bundle();
  EXPECT_EQ(CopiesIn("a.bundle") + CopiesIn("b.bundle"), 0);
  EXPECT_EQ(CopiesIn("shared.bundle"), 1);
  EXPECT_EQ(CopiesIn("alone.bundle"), 1);
  const std::string plain = PlainBundles();
  ASSERT_EQ(std::ranges::count(plain, '\n'), 4);

  // Each shares an asset with `alone` too, and neither may move it.
  AddPackage("hidden", R"(, "common.dat", "alone/again.dat"], "key": "winter")");
  AddPackage("later", R"(, "common.dat", "alone/again.dat"], "ships": "2999-01-01")");
  Bundle();
  EXPECT_EQ(PlainBundles(), plain);
  for (const std::string name : {"a", "b", "alone", "hidden"}) {
    EXPECT_TRUE(project_.Read("files/" + name + "/copy.dat") == noise_) << name;
  }
  EXPECT_EQ(project_.Shell("databuild package extract out open").status, 0);
  EXPECT_FALSE(project_.Exists("open/hidden") || project_.Exists("files/later"));
  EXPECT_EQ(project_.Shell("databuild package extract out/alone.bundle one").status, 0);
  EXPECT_TRUE(project_.Read("one/alone/copy.dat") == noise_);
}

}  // namespace
}  // namespace databuild::testing
