#include "core/digest.h"
#include "core/path.h"
#include "core/text.h"
#include "tests/serve/served.h"

namespace databuild::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

const std::string kNamed = "../kit's game/assets/";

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
  Built Send(const std::string& flags = "") const {
    const std::string folder = (root().parent_path() / "kit's game").string();
    return Invoke("sync " + ShellQuote((GetParam() ? "adb:kit:5555:" : "") + folder) + flags,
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
    return Shell("cd " + folder + " && find . -type f -print0 | sort -z | xargs -0 sha256sum").out;
  }
  void ExpectAsAFirstSync() const {
    ASSERT_EQ(Shell("rm -rf ../first; databuild sync ../first").status, 0);
    EXPECT_EQ(Files("../kit*"), Files("../first"));
  }
  void AddModels() const {
    Add("props/mesh.bin", TriangleBuffer(1));
    Add("props/crate.gltf", Gltf("mesh.bin", "../ui/icon.png"));
    Add("props/fox.gltf", Gltf("mesh.bin", DataUri(Png(3))));
  }
  std::string Named() const {
    return Shell("cd ../kit*/assets && find . ! -type d -o -empty | LC_ALL=C sort").out;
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

TEST_P(Sync, EveryUriLeadsToItsFileAndNothingTravelsTwice) {
  AddModels();
  const std::string odd = "props/it's $(touch run) `a` \"b\" *\n -c.gltf";
  Add(odd, Gltf("mesh.bin", DataUri(Png(4))));
  const Built first = Send();
  EXPECT_EQ(first.Count("assets_written"), 6) << first.err;
  ASSERT_EQ(Invoke("export ../exported").status, 0);
  for (const std::string& model : {odd, std::string("props/fox.gltf")})
    EXPECT_EQ(Read(kNamed + model + ".glb"), Read("../exported/" + model + ".glb"));
  for (const std::string model : {"crate", "fox"}) {
    const std::string uri = ImageUris(Read(kNamed + "props/" + model + ".gltf.glb")).at(0);
    EXPECT_EQ(Read(kNamed + "props/" + uri), Read("../exported/props/" + uri));
  }
  EXPECT_FALSE(Exists(kNamed + "ui/spare.png.ktx2"));
  EXPECT_EQ(Shell("stat -c %h ../kit*/assets/ui/icon.png.ktx2").out, GetParam() ? "1\n" : "2\n");
  EXPECT_EQ(Send().Count("assets_written"), 0);

  Add("ui/icon.png", Png(5));
  Delete(odd);
  const Built second = Send();
  EXPECT_EQ(second.Count("assets_written"), 1) << second.err;
  EXPECT_EQ(second.Count("assets_removed"), 2);
  int64_t bytes = 0;
  for (const Json& path : second.report["sent"].items) {
    EXPECT_FALSE(IsWithin(path.text, "assets"));
    bytes += std::ssize(Read("../kit's game/" + path.text));
  }
  EXPECT_EQ(second.Count("bytes"), bytes);
  EXPECT_EQ(Read(kNamed + "ui/icon.png.ktx2"), Cat("ui/icon.png"));
  EXPECT_EQ(Shell("find .. -name run").out, "");
  ExpectAsAFirstSync();
}

TEST_P(Sync, TouchesOnlyTheNamedFilesThatItWrote) {
  AddModels();
  Write(kNamed + "ui/icon.png.ktx2", "mine");
  EXPECT_THAT(Send().err, HasSubstr("'assets/ui/icon.png.ktx2' is in the way"));
  EXPECT_FALSE(Exists("../kit's game/blobs"));
  Shell("cd ../kit*/assets && mv ui mine && ln -s mine ui");
  EXPECT_THAT(Send().err, HasSubstr("'assets/ui' is in the way"));
  Shell("rm ../kit*/assets/ui");
  Sent();

  Shell("cd ../kit*/assets/props && rm crate.gltf.glb && echo edited > crate.gltf.glb");
  EXPECT_THAT(Send().err, HasSubstr("folder-in-use"));
  Shell("rm assets/props/*.gltf");
  Sent();
  EXPECT_EQ(Named(), "./mine/icon.png.ktx2\n./props/crate.gltf.glb\n");
  EXPECT_THAT(Invoke("sync .").err, HasSubstr("holds the project's sources"));
}

TEST_P(Sync, ANameMayBecomeAFolder) {
  AddModels();
  Sent();
  Delete("props/fox.gltf");
  Add("props/fox.gltf.glb/cub.gltf", Gltf("../mesh.bin"));
  Sent();
  ExpectAsAFirstSync();
  Shell("rm -r assets/props/fox.gltf.glb");
  AddModels();
  Sent();
  ExpectAsAFirstSync();
}

TEST_P(Sync, WhatIsWithheldLeavesTheNamedFiles) {
  AddModels();
  Add("game.package.json", R"({"roots": ["props/crate.gltf"]})");
  Sent();
  EXPECT_THAT(Named(), HasSubstr("fox"));
  const Built shipped = Send(" --environment shipping");
  EXPECT_EQ(shipped.status, 0) << shipped.err;
  EXPECT_EQ(Named(), "./props/crate.gltf.glb\n./ui/icon.png.ktx2\n");
}

TEST_P(Sync, NamesAreAddedToAFolderOfBlobsAlone) {
  AddModels();
  Sent();
  Shell("cd ../kit* && rm -r assets .databuild-assets");
  EXPECT_THAT(Sent(), IsEmpty());
  ExpectAsAFirstSync();
}

TEST_P(Sync, NamedFilesOfAnInterruptedSyncAreStillItsOwn) {
  AddModels();
  Sent();
  for (int pushes = 0; pushes < (GetParam() ? 7 : 1); ++pushes) {
    Add("ui/icon.png", Png(10 + pushes));
    Add("props/cub.gltf", Gltf("mesh.bin"));
    Write("../tools/pushes-left", std::to_string(pushes));
    if (!GetParam()) Shell("cd ../kit* && rm manifest && mkdir manifest");
    EXPECT_EQ(Send().status, 2) << pushes;
    if (!GetParam()) Shell("rmdir ../kit*/manifest");
    Add("ui/icon.png", Png(20 + pushes));
    Delete("props/cub.gltf");
    Sent();
    ExpectAsAFirstSync();
  }
}

INSTANTIATE_TEST_SUITE_P(To, Sync, ::testing::Bool(),
                         [](const auto& way) { return way.param ? "Adb" : "Folder"; });

}  // namespace
}  // namespace databuild::testing
