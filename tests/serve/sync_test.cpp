#include "core/digest.h"
#include "core/text.h"
#include "tests/serve/served.h"

namespace databuild::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

// Logs its calls, and fails the push that `pushes-left` counts down to.
constexpr const char* kAdb = R"script(#!/bin/sh
here=$(dirname "$0")
[ "$1 $2" = "-s kit:5555" ] || exit 1
shift 2
echo "$1" >> "$here/calls"
if [ "$1" = shell ]; then exec sh -c "$3"; fi
left=$(cat "$here/pushes-left" 2>/dev/null || echo 99)
echo $((left - 1)) > "$here/pushes-left"
[ "$left" != 0 ] || { echo "error: closed" >&2; exit 1; }
cp "$2" "$3"
)script";

class Sync : public Served, public ::testing::WithParamInterface<bool> {
 protected:
  Sync() {
    Write("../tools/adb", kAdb);
    Shell("chmod +x ../tools/adb");
  }
  Built Send() const {
    const std::string folder = (root().parent_path() / "kit's game").string();
    return Invoke("sync " + ShellQuote((GetParam() ? "adb:kit:5555:" : "") + folder),
                  "PATH=$PWD/../tools:$PATH");
  }
  std::vector<std::string> Sent() const {
    const Built built = Send();
    EXPECT_EQ(built.status, 0) << built.err;
    std::vector<std::string> paths;
    for (const Json& path : built.report["sent"].items) paths.push_back(path.text);
    return paths;
  }
  std::string Files(const std::string& folder) const {
    return Shell("cd " + folder + " && find . -type f | sort | xargs sha256sum").out;
  }
  void ExpectAsAFirstSync() const {
    ASSERT_EQ(Shell("rm -rf ../first; databuild sync ../first").status, 0);
    EXPECT_EQ(Files("../kit*"), Files("../first"));
  }
  std::string BlobOf(const std::string& path) const {
    return fmt::format("blobs/{0:.2}/{0}", Sha256(Cat(path)).Hex());
  }
};

TEST_P(Sync, OneEditSendsTheAssetOneShardAndTheRoot) {
  for (int i = 0; i < 30; ++i) Add(fmt::format("notes/{}.txt", i), std::to_string(i));
  EXPECT_GT(Sent().size(), 33);
  if (GetParam()) {
    EXPECT_EQ(Shell("grep -c push ../tools/calls").out, "3\n");
  }
  EXPECT_THAT(Sent(), IsEmpty());
  SetPower(2);
  const std::vector<std::string> sent = Sent();
  EXPECT_THAT(sent, ElementsAre(StartsWith("blobs/"), StartsWith("blobs/"), "manifest"));
  EXPECT_THAT(sent, Contains(BlobOf("sword.item.json")));
  ExpectAsAFirstSync();
}

TEST_P(Sync, RemovesOnlyWhatItPutThere) {
  Write("../kit's game/manifest", "mine");
  EXPECT_THAT(Send().err, HasSubstr("folder-in-use"));
  Shell("cd ../kit* && mv manifest save.dat");
  Sent();
  const std::string spare = "../kit's game/" + BlobOf("ui/spare.png");
  Write(spare + ".note", "mine too");
  Delete("ui/spare.png");
  Sent();
  EXPECT_FALSE(Exists(spare));
  EXPECT_EQ(Read(spare + ".note") + Read("../kit's game/save.dat"), "mine toomine");
}

TEST_P(Sync, GoesOnWhereItStopped) {
  Sent();
  const Bytes old_manifest = Read("../kit's game/manifest");
  SetPower(2);
  Add("ui/icon.png", Png(5));
  // It fails at the manifest, and a blob that had arrived is then cut short.
  Write("../tools/pushes-left", "1");
  if (!GetParam()) Shell("cd ../kit* && mv manifest ../old && mkdir manifest");
  EXPECT_EQ(Send().status, 2);
  if (!GetParam()) Shell("cd ../kit* && rmdir manifest && mv ../old manifest");
  EXPECT_EQ(Read("../kit's game/manifest"), old_manifest);
  Write("../kit's game/" + BlobOf("ui/icon.png"), "cut");
  EXPECT_THAT(Sent(), ElementsAre(BlobOf("ui/icon.png"), "manifest"));
  ExpectAsAFirstSync();
}

INSTANTIATE_TEST_SUITE_P(To, Sync, ::testing::Bool(),
                         [](const auto& way) { return way.param ? "Adb" : "Folder"; });

}  // namespace
}  // namespace databuild::testing
