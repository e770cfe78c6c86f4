#include <fmt/core.h>

#include "core/digest.h"
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kBranch = ".databuild/branches/default.db";
constexpr const char* kBranchless = ".databuild/cache/branchless.db";

class Verify : public ::testing::Test, public TestProject {
 protected:
  void SetUp() override {
    Add("icon.png", Png(1));
    Add("note.txt", "a small note");
    Add("movie.dat", Bytes(300'000, 'm'));
    manifests_ = Build().Manifests();
    ASSERT_EQ(Invoke("verify").Count("damaged"), 0);
  }
  /// Changes one bit of `old`, wherever the file has it.
  void Flip(const std::string& path, ByteView old) const {
    Bytes bytes = Read(path);
    ASSERT_NE(bytes.find(old), Bytes::npos);
    for (size_t at = bytes.find(old); at != Bytes::npos; at = bytes.find(old))
      bytes[at + old.size() - 1] ^= 1;
    Write(path, bytes);
  }
  void Scribble(const std::string& path) const {
    const Bytes bytes = Read(path);
    Write(path, bytes.substr(0, 16384) + Bytes(bytes.size() - 16384, 'x'));
  }
  void ExpectRepairCompiles(int64_t count) const {
    for (int look = 0; look < 2; ++look) EXPECT_EQ(Invoke("verify").status, 1);
    const Built repaired = Invoke("verify --repair");
    EXPECT_EQ(repaired.status, 0) << repaired.err;
    EXPECT_EQ(repaired.Count("compiled"), count);
    const Built again = Invoke("verify");
    EXPECT_EQ(again.status, 0) << again.err;
    const Built built = Build();
    EXPECT_THAT(built, CompilesNothing());
    EXPECT_EQ(built.Manifests(), manifests_);
    EXPECT_EQ(Cat("note.txt"), "a small note");
  }

  std::string manifests_;
};

TEST_F(Verify, ADamagedBlobAloneIsMadeAgain) {
  Flip(".databuild/cache/packs/000001.pack", "a small note");
  ExpectRepairCompiles(1);
  Shell("printf x | dd of=$(echo .databuild/cache/blobs/*/*) conv=notrunc");
  ExpectRepairCompiles(1);
}

TEST_F(Verify, DamagedDatabasesAndManifestsCostNoCompile) {
  for (const char* path : {kBranch, kBranchless}) {
    Scribble(path);
    ExpectRepairCompiles(0);
  }
  Shell("truncate -s 20 .databuild/manifests/*");
  ExpectRepairCompiles(0);
}

TEST_F(Verify, OneWrongBitInARowIsFound) {
  Flip(kBranch, Sha256(Cat("icon.png")).view());
  ExpectRepairCompiles(0);
  Flip(kBranch, Sha256(Png(1)).view());
  ExpectRepairCompiles(0);
  Flip(kBranchless, "bc");
  ExpectRepairCompiles(0);
}

TEST_F(Verify, ABuildReplacesALostDatabaseAndSaysSo) {
  for (const char* path : {kBranch, kBranchless}) {
    for (const int way : {0, 1, 2}) {
      if (way == 0) Shell(fmt::format("rm {}", path));
      if (way == 1) Write(path, "not a database at all, whatever its name may say");
      if (way == 2) Scribble(path);
      const Built built = Build("--strict");
      EXPECT_THAT(built, CompilesNothing()) << path << way;
      EXPECT_THAT(built.Diagnostics(), ElementsAre(":1 rescan")) << path << way;
      EXPECT_EQ(built.Manifests(), manifests_);
      EXPECT_THAT(Build().Diagnostics(), ElementsAre());
    }
  }
  EXPECT_THAT(Shell("databuild verify").out, HasSubstr("3 sources: 0 damaged"));
}

}  // namespace
}  // namespace databuild::testing
