#include <gmock/gmock.h>

#include "core/digest.h"
#include "core/glob.h"
#include "core/guid.h"
#include "core/json.h"
#include "core/path.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/wire.h"
#include "formats/manifest.h"

namespace databuild {
namespace {

bool Matches(std::string_view pattern, std::string_view path) {
  return Glob::Parse(pattern)->Matches(Fold(path));
}

TEST(Wire, ADamagedCountReservesLittle) {
  constexpr size_t kSize = 100'000;
  const Bytes damaged = Encode(kSize) + Bytes(kSize, '\xff');
  std::vector<ManifestEntry> entries;
  EXPECT_FALSE(WireReader(damaged).Read(entries).done());
  EXPECT_LT(entries.capacity() * sizeof(ManifestEntry), 17 * kSize);

  const std::vector<std::string> empty_strings(kSize);
  EXPECT_EQ(Decode<std::vector<std::string>>(Encode(empty_strings)), empty_strings);
}

TEST(Glob, FollowsGitignore) {
  EXPECT_TRUE(Matches("*.psd", "art/deep/Hero.PSD"));
  EXPECT_TRUE(Matches("ui/**", "ui/a/b.png"));
  EXPECT_TRUE(Matches("ui/", "menu/ui/b.png"));
  EXPECT_TRUE(Matches("ui\\*.png", "ui/b.png"));
  EXPECT_TRUE(Matches("a/**/c/*.{png,jpg}", "a/c/x/c/y.jpg"));
  EXPECT_TRUE(Matches("lod[0-2]?.obj", "lod1é.obj"));
  EXPECT_TRUE(Matches(Glob::Escape("a[1]/*{b,c}"), "a[1]/*{b,c}"));
  EXPECT_FALSE(Matches(Glob::Escape("a*"), "ab"));
  EXPECT_FALSE(Matches("ui/**", "gui/b.png"));
  EXPECT_FALSE(Matches("ui/*.png", "menu/ui/b.png"));
  EXPECT_FALSE(Matches("/*.png", "ui/b.png"));
  EXPECT_FALSE(Matches("lod[!0-2].obj", "lod1.obj"));
  EXPECT_FALSE(Matches("*a*a*a*a*a*a*a*a*a*a*a*a*b", std::string(200, 'a')));
  EXPECT_FALSE(Glob::Parse("{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}").ok());
}

TEST(Path, ResolvesAndRelates) {
  EXPECT_EQ(ResolveName("a/b", "..\\c/./d.png"), "a/c/d.png");
  EXPECT_EQ(ResolveName("a/b", "/d.png"), "d.png");
  EXPECT_EQ(ResolveName("a", "../../d.png"), std::nullopt);
  EXPECT_EQ(ResolveName("a", "C:\\art\\d.png"), std::nullopt);
  EXPECT_EQ(RelativeName("a/bc", "a/b/d.png"), "../b/d.png");
  EXPECT_EQ(RelativeName("a", "a"), "../a");
}

TEST(Guid, HasTheLayoutOfTheInterface) {
  EXPECT_EQ(Guid::Make(0xFFF, 0).value, 0x0FFF000000000000U);
  EXPECT_EQ(Guid::Make(0, 0, {.platform = 15}).value, 0x0000F00000000000U);
  EXPECT_EQ(Guid::Make(0, 0, {.region = 31}).value, 0x00000F8000000000U);
  EXPECT_EQ(Guid::Make(0, 7, {.locale = 31}).ToString(), "0x0000001f00000007");
}

// Ids and keys are stored, so these may never change.
TEST(Digest, MatchesPublishedValues) {
  EXPECT_EQ(Sha256("abc").Hex(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(Hash128("").Hex(), "99aa06d3014798d86001c324468d497f");
  EXPECT_EQ(Hash64(""), 0x2d06800538d394c2U);
}

TEST(Json, ReadsWhatPeopleWrite) {
  const Result<Json> json = ParseJson(
      "\xEF\xBB\xBF{ // c\r\n \"é\": [5.0, 18446744073709551615, 5.5, -12e2,], /**/ \"s\": "
      "\"\\ud83d\\ude00\",}");
  ASSERT_TRUE(json.ok());
  const std::vector<Json>& numbers = (*json)["é"].items;
  EXPECT_EQ(numbers[0].AsInt(), 5);
  EXPECT_EQ(numbers[0].at, (Position{2, 8}));
  EXPECT_EQ(numbers[1].AsUint(), UINT64_MAX);
  EXPECT_EQ(numbers[1].AsInt(), std::nullopt);
  EXPECT_EQ(numbers[2].AsInt(), std::nullopt);
  EXPECT_EQ(numbers[3].AsInt(), -1200);
  EXPECT_EQ((*json)["s"].text, "😀");
}

TEST(Json, NamesTheFault) {
  EXPECT_EQ(
      Format(ParseJson("{\"a\": 1,\n \"a\": 2}").error().In("f")),
      "f:2:2: error[duplicate-key]: duplicate key 'a', first on line 1\n  fix: keep one of them\n");
  EXPECT_EQ(ParseJson(std::string(100000, '[')).error().code, "too-deep");
  EXPECT_EQ(ParseJson("\n\"\xE9\"").error().at.line, 2U);
  const std::string whole = R"({"a": [1.5e3, "x\u00e9", true, null]})";
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_FALSE(ParseJson(whole.substr(0, size)).ok());
}

TEST(TextFile, EditsKeepTheEncodingAndLineEnds) {
  const Bytes utf16(
      "\xFF\xFE"
      "a\0\r\0\n\0b\0",
      10);
  EXPECT_EQ(*DecodeText(utf16), "a\nb");
  EXPECT_EQ(*EditText(utf16, {{2, 1, "é"}}), Bytes("\xFF\xFE"
                                                   "a\0\r\0\n\0\xE9\0",
                                                   10));
}

TEST(Manifest, RefusesEveryTruncation) {
  const Bytes shard = EncodeManifestShard(
      {{.guid = Guid::Make(2, 7), .path = "a.png", .references = {{Guid::Make(3, 1)}}}});
  EXPECT_EQ(DecodeManifestShard(shard)->at(0).references.at(0).target, Guid::Make(3, 1));
  for (size_t size = 0; size < shard.size(); ++size)
    EXPECT_FALSE(DecodeManifestShard(shard.substr(0, size)).ok());
}

}  // namespace
}  // namespace databuild
