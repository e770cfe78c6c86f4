#include <gmock/gmock.h>
#include <zstd.h>

#include <random>

#include "manifests/gate/secret_scanner.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {

/// Its name is in this program's symbols, and nowhere else.
int heroQuillonv(int value) { return value + 1; }

namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Words = std::vector<std::string>;

Result<std::vector<SecretHit>> Scan(const SecretScanner& scanner, ByteView bytes,
                                    const ArchiveLimits& limits = {}, size_t piece = 1 << 20) {
  const ByteSource source = [&](const ByteSink& sink) -> Status {
    for (size_t at = 0; at < bytes.size(); at += piece) DB_TRY(sink(bytes.substr(at, piece)));
    return {};
  };
  return scanner.ScanBytes(source, limits);
}

/// "found", "clean", or the error's code and cause.
std::string Verdict(const SecretScanner& scanner, ByteView bytes, const ArchiveLimits& limits = {},
                    size_t piece = 1 << 20) {
  const auto hits = Scan(scanner, bytes, limits, piece);
  if (!hits.ok()) return hits.error().code + ": " + hits.error().cause;
  return hits->empty() ? "clean" : "found";
}

void ExpectInText(const SecretScanner& scanner, const Words& found, const Words& clean) {
  for (const std::string& text : found) EXPECT_EQ(scanner.ScanText(text).size(), 1U) << text;
  for (const std::string& text : clean) EXPECT_THAT(scanner.ScanText(text), IsEmpty()) << text;
}

Bytes Utf16(std::u16string_view text, bool big_endian) {
  Bytes bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

Bytes Noise(size_t size, uint32_t seed) {
  std::mt19937 random(seed);
  Bytes bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

Bytes InBinary(const Bytes& bytes) { return "\x91\xfe\x83\x9f" + bytes + "\x9f\x83\xfe\x91"; }

Bytes Zstd(ByteView bytes) {
  Bytes packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 19));
  return packed;
}

Bytes PackWith(const std::string& command, ByteView bytes) {
  const Sandbox box;
  box.Write("in", bytes);
  box.Write("other", "nothing here");
  EXPECT_EQ(box.Shell(command).status, 0);
  return box.Read("out");
}
Bytes Gzip(ByteView bytes) { return PackWith("gzip -n < in > out", bytes); }
Bytes Zip(ByteView bytes) { return PackWith("cmake -E tar cf out --format=zip other in", bytes); }

/// Long and varied enough that no packer stores the name as it is.
Bytes Compressible(const std::string& name) {
  Bytes text;
  for (int i = 0; i < 400; ++i) text += "An analysis of banana " + std::to_string(i * i) + "\n";
  return text + name + " waits\n";
}

TEST(Scanner, FindsWholeWordsOnly) {
  ExpectInText(
      SecretScanner({"Ana"}, {}),
      {"ana",     "aNa",           "ana_rifle",   "AnaRifle",  "heroAna",    "ANA2",     "2ana",
       "ana.png", "a\\nana",       "%20ana",      "x%2Fana",   "\\u00a0ana", "UIAna",    "ANARifle",
       "_Z3anav", "_ZN4hero3AnaE", "_Z7heroAnav", ".?AVAna@@", "「Ana」",    "はAnaです"},
      {"", "an", "banana", "analysis", "Analysis", "BANANA", "ANALOG", "bananA", "a na", "éana",
       "anaïs", "ana\u0301", "ana\\u00efs", "_Z8analysisv", "_Z13AnalyzeEditedv",
       "_ZN7abc8AnalysisE"});
}

TEST(Scanner, IgnoresCaseAndNormalForm) {
  for (const char* word : {"Émile", "E\u0301mile"}) {
    ExpectInText(SecretScanner({word}, {}),
                 {"émile", "ÉMILE", "e\u0301mile", "\"\\u00c9mile\"", "%C3%89mile.png"}, {"mile"});
  }
  ExpectInText(SecretScanner({"Straße"}, {}), {"STRASSE", "straẞe"}, {"strase"});
  ExpectInText(SecretScanner({"Заря"}, {}), {"ЗАРЯ", "геройЗаря"}, {"заряд"});
  ExpectInText(SecretScanner({"Ana"}, {}), {"Ａｎａ"}, {"ｂａｎａｎａ"});
}

TEST(Scanner, NeedsNoBoundaryInScriptsWithoutSpaces) {
  ExpectInText(SecretScanner({"源氏"}, {}), {"新英雄源氏登场"}, {"源 氏"});
  ExpectInText(SecretScanner({"아나"}, {}), {"아나가", "\u110b\u1161\u1102\u1161"},
               {"아난", "\u110b\u1161\u1102\u1161\u11ab"});
  ExpectInText(SecretScanner({"𠮷田"}, {}), {"は𠮷田だ", "\\ud842\\udfb7田"}, {"吉田"});
}

TEST(Scanner, AllowsAnyGapBetweenTheWordsOfAName) {
  ExpectInText(SecretScanner({"Iron Fist", "Irony"}, {}),
               {"iron fist", "iron_fist", "iron-fist", "IronFist", "iron%20fist", "Iron\r\nFist",
                "Iron\\nFist", "Iron\u00a0Fist"},
               {"iron", "iron y", "ir onfist", "iron fists", "iron. Fist"});
  ExpectInText(SecretScanner({"Soldier: 76"}, {}), {"Soldier: 76", "soldier_76"}, {"soldier761"});
  ExpectInText(SecretScanner({"", " ", "C++"}, {}), {"in C++"}, {"c", " "});
  ExpectInText(SecretScanner({"Umbra."}, {}), {"meet Umbra soon", "Umbra."}, {"penumbra."});
}

TEST(Scanner, PassesOverAllowedPhrases) {
  const SecretScanner scanner({"Ana"}, {"Santa Ana", "Ana Maria"});
  ExpectInText(scanner, {"Santa Ana and Ana", "Ana Mariachi"}, {"santa_ana.png", "ANA MARIA"});
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(Verdict(scanner, Utf16(u"Santa Ana winds", big_endian)), "clean");
    EXPECT_EQ(Verdict(scanner, Utf16(u"Ana Maria", big_endian)), "clean");
  }
}

TEST(Scanner, PassesOverDigestsAndBase64) {
  ExpectInText(SecretScanner({"Ada", "Zed"}, {}), {"3ada7"},
               {"9f86d081884c7d653ada7a2feaa0c55a",
                "kX9pQ2mB7vTz4LwR8cYh1NfJ6sGd3Zed5KqW0xEu7HbM2aVn9PtC4yLo8RiD1gSe"});
}

TEST(Scanner, ReportsEachWordOnceWithAPrintableExcerpt) {
  const auto hits = SecretScanner({"Mei", "Zed", "Ana"}, {}).ScanText("\x1b[Ana\tAna\x01Mei");
  ASSERT_EQ(hits.size(), 2U);
  EXPECT_THAT(Words({hits[0].context, hits[1].context}), ElementsAre("Mei", "[Ana\\x09Ana"));
  EXPECT_EQ(hits[0].word, 0U);
  EXPECT_EQ(hits[1].word, 2U);
}

TEST(Scanner, ReadsUtf16InBothOrdersAtAnyAlignment) {
  const SecretScanner scanner({"Ana", "Заря", "源氏"}, {});
  for (const bool big_endian : {false, true}) {
    for (const Bytes& lead : {""s, "\0\0"s, "\x90\0\0"s}) {
      for (const auto* text : {u"ANA", u"\ufeffAna", u"это заря!", u"新英雄源氏登场", u"Anaは"}) {
        EXPECT_EQ(Verdict(scanner, lead + Utf16(text, big_endian) + "\0\0"s), "found");
      }
      for (const auto* text : {u"banana", u"\ufeffbana", u"an anal", u"это заряд"}) {
        EXPECT_EQ(Verdict(scanner, lead + Utf16(text, big_endian)), "clean");
        EXPECT_EQ(Verdict(scanner, lead + Utf16(text, big_endian) + "\0\0"s), "clean");
      }
    }
  }
}

TEST(Scanner, FindsWordsOfOneCharacter) {
  const SecretScanner scanner({"龍", "é", "Q", "𠮷"}, {});
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(scanner.ScanText(Utf16(u"龍!É!q!𠮷", big_endian)).size(), 4U);
  }
  EXPECT_EQ(scanner.ScanText("龍!É!𠮷!q").size(), 4U);
}

TEST(Scanner, FindsNamesAsFormatsStoreThem) {
  const SecretScanner scanner({"Ana", "Sombra"}, {});
  const Words found = {
      "Ana",
      "Ana\n",
      InBinary("\0ana\0"s),
      InBinary("\0menu\4Ana\0"s),                      // MO
      InBinary("JSON{\"name\":\"Ana\"}"),              // GLB
      InBinary("\5\0\3\0\x09\0\0\0ana\0"s),            // SPIR-V
      InBinary("\x09\0\0\0TITLE=Ana"s),                // Opus
      InBinary("\x09\0\0\0TITLE=Anax\0\0\0"s),         // and the next comment's length
      InBinary("TIT2\0\0\0\4\0\0\3Ana"s),              // ID3
      InBinary("TIT2\0\0\0\4\0\0\0ANATPE1"s),          // and the next frame
      InBinary("hsombra"),                             // an opcode
      InBinary("SOMBRAH"),                             // a prefix
      InBinary("\0asombra "s + std::string(90, '.')),  // a length of 97
  };
  for (const Bytes& bytes : found) EXPECT_EQ(Verdict(scanner, bytes), "found") << bytes;
  for (const Bytes& bytes :
       {InBinary("Ana"), InBinary("7ana("), "E\0"s + std::string(66, '_') + "Analysis",
        InBinary("\0banana\0"s), InBinary("\0sombras\0"s), "las sombras largas"s, ""s}) {
    EXPECT_EQ(Verdict(scanner, bytes), "clean") << bytes;
  }
}

TEST(Scanner, FindsASymbolOfAnExecutable) {
  const std::string start = "Quil";
  const Bytes program = Slurp("/proc/self/exe");
  EXPECT_EQ(Verdict(SecretScanner({start + "lonv"}, {}), program), "found");
  EXPECT_EQ(Verdict(SecretScanner({start + "lon"}, {}), program), "clean");
}

TEST(Scanner, IsQuietInNoise) {
  const SecretScanner scanner({"Ana", "Mei", "Zed", "Lux", "Ashe", "Echo", "源氏"}, {});
  const Bytes noise = Noise(8 << 20, 1);
  EXPECT_EQ(Verdict(scanner, noise), "clean");
  EXPECT_FALSE(scanner.ScanText(noise).empty()) << "the noise holds no chance match to pass over";
}

TEST(Scanner, GivesTheSameAnswerWhereverPiecesEnd) {
  const SecretScanner scanner({"Ana"}, {"Santa Ana"});
  EXPECT_EQ(Verdict(scanner, "to Ana", {}, 1), "found");
  EXPECT_EQ(Verdict(scanner, Gzip(Compressible("Ana")), {}, 1), "found");
  // The shifts put the end of a window at each byte of the text.
  for (const auto& [text, verdict] :
       {std::pair("  to Ana  ", "found"), {"bananalog ", "clean"}, {"Santa Ana ", "clean"}}) {
    for (size_t shift = 0; shift < 10; ++shift) {
      Bytes bytes(shift, ' ');
      while (bytes.size() < 300'000) bytes += text;
      EXPECT_EQ(Verdict(scanner, bytes, {}, 4096), verdict) << text << shift;
    }
  }
  for (size_t at = 260'000; at < 270'000; at += 251) {
    Bytes bytes(540'000, '\0');
    EXPECT_EQ(Verdict(scanner, bytes.replace(at, 3, "Ana"), {}, 4096), "found") << at;
  }
}

TEST(Scanner, LooksInsideArchives) {
  const SecretScanner scanner({"Ana"}, {});
  for (const auto pack : {Gzip, Zstd, Zip}) {
    const Bytes packed = pack(Compressible("Ana"));
    EXPECT_EQ(Verdict(scanner, "x" + packed), "clean");
    EXPECT_EQ(Verdict(scanner, packed), "found");
    EXPECT_EQ(Verdict(scanner, pack(Compressible("Bob"))), "clean");
    for (size_t size = 4; size < packed.size(); size += 37) {
      EXPECT_THAT(Verdict(scanner, packed.substr(0, size)), HasSubstr("unscannable")) << size;
    }
  }
  EXPECT_EQ(Verdict(scanner, Gzip("first ") + Gzip(Compressible("Ana"))), "found");
  EXPECT_EQ(Verdict(scanner, Zstd("first ") + Zstd(Compressible("Ana"))), "found");
}

TEST(Scanner, RefusesArchivesPastItsLimits) {
  const SecretScanner scanner({"Ana"}, {});
  const Bytes four_deep = Zip(Gzip(Zstd(Gzip(Compressible("Ana")))));
  EXPECT_EQ(Verdict(scanner, four_deep), "found");
  EXPECT_THAT(Verdict(scanner, Zstd(four_deep)), HasSubstr("nested more than 4 deep"));
  const Bytes zeros = Zstd(Bytes(100'000, '\0'));
  EXPECT_EQ(Verdict(scanner, zeros, {.unpacked_bytes = 100'000}), "clean");
  EXPECT_THAT(Verdict(scanner, zeros, {.unpacked_bytes = 99'999}), HasSubstr("unpacks to more"));
  EXPECT_THAT(Verdict(scanner, zeros, {.packed_bytes = 8}), HasSubstr("has more than 8 bytes"));

  Bytes encrypted = Zip("text");
  encrypted[6] |= 1;
  encrypted[encrypted.find("PK\1\2") + 8] |= 1;
  EXPECT_THAT(Verdict(scanner, encrypted), HasSubstr("it is encrypted"));
}

}  // namespace
}  // namespace databuild::testing
