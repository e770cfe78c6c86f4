#include <gmock/gmock.h>

#include <random>
#include <set>

#include "builders/strings/strings_builder.h"
#include "core/digest.h"
#include "core/platform/charset.h"
#include "tests/support/sandbox.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

struct BuiltMo {
  Bytes bytes;
  Settings facts;
  std::string log;
};

BuiltMo Build(const std::string& suffix, const Bytes& bytes, const Settings& settings) {
  const auto output =
      MakeStringsBuilder()->Compile({.files = {{bytes, suffix}}, .settings = settings});
  if (!output.ok()) return {.log = Format(output.error().In("f"))};
  BuiltMo built{output->bytes, output->facts};
  for (const JobDiagnostic& item : output->diagnostics)
    built.log += Format(item.diagnostic.In("f"));
  return built;
}

BuiltMo Po(const Bytes& bytes, const Settings& settings = {}) {
  return Build("po", bytes, settings);
}
BuiltMo Csv(const Bytes& bytes, const Settings& settings = {}) {
  return Build("strings.csv", bytes, settings);
}
Settings With(const std::string& name, const std::string& value) { return {{{name, value}}}; }

Bytes In(const std::string& charset, const std::string& text) {
  return ConvertCharset(text, "UTF-8", charset).value_or(Conversion{}).text;
}

std::string Replace(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string Header(const std::string& charset) {
  return "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=" + charset + "\\n\"\n";
}

Bytes Msgfmt(const std::string& po) {
  const Sandbox sandbox;
  sandbox.Write("a.po", po);
  const Outcome outcome = sandbox.Shell("msgfmt --endianness=little a.po -o a.mo");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return sandbox.Read("a.mo");
}

const std::string kPo = R"(# A comment.
#, fuzzy
msgid ""
msgstr ""
"POT-Creation-Date: 2020-01-01\n"
"Content-Type: text/plain; "
"charset=UTF-8\n"
"Plural-Forms: nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2;\n"

#: menu.c:1
msgid "Open"
msgstr "Öffnen €"

msgctxt "door"
msgid "Open"
msgstr "Offen"

msgctxt ""
msgid "Open"
msgstr "# leer"

#, c-format, fuzzy
#| msgid "Old"
msgid "Unsure"
msgstr "Vielleicht"

msgid "Untranslated"
msgstr ""

#, fuzzy
#~ msgid "Gone"
#~ msgstr "Weg"

msgid "coin"
msgid_plural "coins"
msgstr[0] "Münze"
msgstr[1] "Paar"
msgstr[2] "Münzen"

msgid ""
"Two\n" "lines é"
msgstr "\t\"\\\101\x42\n"
"Zeilen"
)";

const std::string kCsv = "key,text\nopen,Öffnen €\nsay,\"a, \"\"b\"\";\nc\"\nlater,\n";

TEST(Po, GivesWhatMsgfmtGives) {
  const BuiltMo built = Po(kPo);
  EXPECT_EQ(built.log, "");
  EXPECT_EQ(built.bytes, Msgfmt(kPo));
  EXPECT_EQ(built.facts.Int("strings"), 5);
  EXPECT_EQ(built.facts.Int("untranslated"), 2);
}

TEST(Po, HashTablesOfAnySizeAreMsgfmts) {
  std::mt19937 random(1);
  for (const int count : {1, 2, 3, 6, 18, 37, 2000}) {
    std::string po = Header("UTF-8");
    for (int i = 0; i < count; ++i) {
      std::string key = std::to_string(i) + " ";
      while (random() % 12 != 0)
        key += random() % 4 == 0 ? "語" : std::string(1, 'a' + random() % 26);
      po += "msgid \"" + key + "\"\nmsgstr \"" + std::to_string(random()) + "\"\n";
    }
    EXPECT_TRUE(Po(po).bytes == Msgfmt(po)) << count;
  }
}

TEST(Po, GettextFindsItsStrings) {
  const Sandbox sandbox;
  sandbox.Write("de/LC_MESSAGES/game.mo", Po(kPo).bytes);
  // A newer glibc translates nothing in a locale that is named C.
  const Outcome outcome = sandbox.Shell(R"(ln -s /usr/lib/locale/C.utf8 de_DE.UTF-8
export LOCPATH=$PWD TEXTDOMAINDIR=$PWD LC_ALL=de_DE.UTF-8 LANGUAGE=de
msgunfmt de/LC_MESSAGES/game.mo | grep -c '^msgid '
gettext -d game -s Open Unsure; gettext -d game -c door Open; ngettext -d game coin coins 2)");
  EXPECT_EQ(outcome.out, "6\nÖffnen € Unsure\nOffenPaar") << outcome.err;
}

TEST(Po, HoweverItIsSavedGivesTheSameBytes) {
  const std::string windows = Replace(kPo, "UTF-8", "CP1252");
  for (const Bytes& po :
       {Replace(kPo, "\n", "\r\n"), "\xEF\xBB\xBF" + kPo, In("UTF-16", kPo),
        kPo.substr(0, kPo.size() - 1), Replace(kPo, "\n", " \n  "), In("CP1252", windows),
        "\xEF\xBB\xBF" + windows, In("CP1252", Replace(windows, "Ö", "\\326")),
        Replace(kPo, "Ö", "\\303\\226"), Replace(kPo, "UTF-8", "CHARSET")}) {
    const BuiltMo built = Po(po);
    EXPECT_EQ(built.log, "");
    EXPECT_EQ(built.bytes, Po(kPo).bytes);
  }
  // The second byte of 表 is a backslash.
  const std::string entry = "msgid \"table\"\nmsgstr \"表\"\n";
  EXPECT_EQ(Po(In("SHIFT_JIS", Header("Shift_JIS") + entry)).bytes,
            Msgfmt(Header("UTF-8") + entry));
  EXPECT_EQ(Po(entry).bytes, Msgfmt(Header("UTF-8") + entry));
}

TEST(Po, ACharsetMustBeDeclared) {
  EXPECT_THAT(Po(In("CP1252", kPo)).log, StartsWith("f:12:9: error[text-encoding]"));
  EXPECT_EQ(Po(In("CP1252", kPo), With("charset", "windows-1252")).bytes, Po(kPo).bytes);
  EXPECT_THAT(Po(Replace(kPo, "UTF-8", "latin1")).log, HasSubstr("warning[po-charset]"));
  EXPECT_THAT(Po(Header("klingon")).log, HasSubstr("unknown charset 'klingon'"));
  EXPECT_THAT(Po("msgid \"a\"\nmsgstr \"charset=latin1 \xE9\"").log, StartsWith("f:2:"));
}

TEST(Po, MistakesNameTheirLine) {
  for (const auto& [po, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "f:1:1: error[strings-empty]"},
           {"msgid \"a\"\nmsgstr \"b\"\n\nmsgid \"a\"\nmsgstr \"\"",
            "f:4:1: error[strings-duplicate]: 'a' is on line 1 and again on line 4"},
           {"msgid \"a\"\n",
            "f:1:10: error[po-syntax]: expected msgstr, found the end of the file"},
           {"msgid \"a\nmsgstr \"b\"", "f:1:9: error[po-syntax]: the string has no closing quote"},
           {"msgid \"a\"\nmsgstr \"say \"hi\"\"", "f:2:14: error[po-syntax]: expected msgid"},
           {"msgid \"a\"\nmsgstr \"C:\\dir\"", "f:2:11: error[po-syntax]: '\\d' is not"},
           {"msgid \"a\"\nmsgstr \"\\0\"", "f:2:1: error[po-syntax]"},
           {"msgid \"a\"\nmsgstr \"\\351\"", "f:2:1: error[po-syntax]"},
           {"msgid \"a\\4b\"\nmsgstr \"c\"", "f:1:1: error[strings-key]"},
           {"msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[1] \"c\"", "f:3:8: error[po-syntax]"},
           {"msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[0] \"c\"", "f:1:1: warning[strings-plural]"},
           {"<<<<<<< HEAD\n", "f:1:1: error[po-syntax]: expected msgid, found '<<<<<<<'"}}) {
    EXPECT_THAT(Po(po).log, StartsWith(message));
  }
}

TEST(Csv, GivesWhatItsPoWouldGive) {
  const BuiltMo built = Csv(kCsv);
  EXPECT_EQ(built.bytes, Msgfmt(Header("UTF-8") + R"(msgid "open" msgstr "Öffnen €"
msgid "say" msgstr "a, \"b\";\nc")"));
  EXPECT_EQ(built.facts.Int("strings"), 2);
  EXPECT_EQ(built.facts.Int("untranslated"), 1);
  EXPECT_EQ(
      Csv("Comment,Translation,Context,String ID\nx,1,door,a\n,2 ,,a\nonly a note").bytes,
      Msgfmt(Header("UTF-8") + R"(msgctxt "door" msgid "a" msgstr "1" msgid "a" msgstr "2 ")"));
}

TEST(Csv, HoweverItIsSavedGivesTheSameBytes) {
  // In a header, @ is the delimiter and $ ends a row.
  const auto table = [](const std::string& header, const std::string& delimiter,
                        const std::string& end) {
    const std::string rows = header + "$open@Öffnen €$say@\"a, \"\"b\"\";\nc\"$later@$";
    return Replace(Replace(rows, "@", delimiter), "$", end);
  };
  std::vector<Bytes> files = {Replace(kCsv, "\n", "\r\n"),     Replace(kCsv, "\n", "\r"),
                              "\xEF\xBB\xBF" + kCsv,           In("UTF-16", kCsv),
                              kCsv.substr(0, kCsv.size() - 1), kCsv + "key,text\n"};
  for (const std::string delimiter : {",", ";", "\t", "|", ", "}) {
    for (const std::string header : {"key@text", "\"ID\"@Value", "Schlüssel@Deutsch", "msgid@de",
                                     "@de", "Menu@$@$key@text", "# Menu: one, two; three$$key@text",
                                     "Menu$Name@Deutsch", "key@text@notes", "Name@Deutsch@Notes"}) {
      for (const std::string& end : {std::string("\n"), delimiter + delimiter + "\n \n"}) {
        files.push_back(table(header, delimiter, end));
      }
    }
  }
  files.push_back(table("sep=:$a@b", ":", "\n"));
  files.push_back(table("@key@text", ",", "\n,"));
  for (const Bytes& file : files) {
    const BuiltMo built = Csv(file);
    EXPECT_EQ(built.log, "") << file;
    EXPECT_TRUE(built.bytes == Csv(kCsv).bytes) << file;
  }
}

TEST(Csv, NoRowIsLostInSilence) {
  EXPECT_EQ(Csv("Name,Deutsch\ndoor,Tür\nkey,Schlüssel\n").facts.Int("strings"), 2);
  const BuiltMo titled = Csv("Menu, German\n" + kCsv);
  EXPECT_THAT(titled.log, StartsWith("f:1:1: warning[csv-title]"));
  EXPECT_EQ(titled.bytes, Csv(kCsv).bytes);
}

TEST(Csv, SettingsSettleWhatIsAmbiguous) {
  const std::string languages = "key,en,de\nyes,Yes,Ja\n";
  EXPECT_THAT(Csv(languages).log, HasSubstr("any of the columns en, de"));
  EXPECT_THAT(Csv(languages).log, HasSubstr("strings.column = \"de\""));
  EXPECT_THAT(Csv("key,text,de\n").log, HasSubstr("error[csv-column]"));
  EXPECT_THAT(Csv(languages, With("column", "fr")).log, HasSubstr("no column is named 'fr'"));
  const Bytes german = Csv("key,text\nyes,Ja").bytes;
  EXPECT_EQ(Csv(languages, With("column", "DE")).bytes, german);
  EXPECT_EQ(Csv(",en,de\nyes,Yes,Ja", With("column", "de")).bytes, german);
  EXPECT_EQ(Csv("key,source,translation,limit\nyes,Yes,Ja,9").bytes, german);

  EXPECT_THAT(Csv(In("CP1252", kCsv)).log, StartsWith("f:2:6: error[text-encoding]"));
  EXPECT_THAT(Csv(In("CP1252", kCsv)).log, HasSubstr("strings.charset"));
  for (const Bytes& file : {In("CP1252", kCsv), "\xEF\xBB\xBF" + kCsv}) {
    EXPECT_EQ(Csv(file, With("charset", "Windows-1252")).bytes, Csv(kCsv).bytes);
  }
  EXPECT_THAT(Csv(kCsv, With("charset", "Windows-1252")).log, HasSubstr("reads as UTF-8 too"));
}

TEST(Csv, MistakesNameTheirLine) {
  for (const auto& [csv, message] : std::vector<std::pair<std::string, std::string>>{
           {"\n", "f:1:1: error[strings-empty]"},
           {"one column\na\n", "f:1:1: error[csv-header]"},
           {"a,b,c\n1,2,3\n", "f:1:1: error[csv-column]"},
           {"text,name\n1,2\n", "f:1:1: error[csv-header]: no column is named as the key"},
           {"key,text\na,\"x\ny\"\nb,Hello, world\n", "f:4:1: error[csv-row]: the row has 3 cells"},
           {"key,text\n,lost\n", "f:2:1: error[csv-row]"},
           {"key,text\na,\"cut\noff", "f:2:3: error[csv-syntax]"},
           {"key,text\na,\"Hi\" she said\n", "f:2:3: error[csv-syntax]"},
           {"key,text\na,1\n\na,2\n", "f:4:1: error[strings-duplicate]: 'a' is on line 2 and"}}) {
    EXPECT_THAT(Csv(csv).log, StartsWith(message));
  }
}

TEST(Strings, EveryTruncationIsAnErrorOrAValidFile) {
  std::set<Bytes> outputs;
  for (const auto& [suffix, text] : {std::pair{"po", kPo}, std::pair{"strings.csv", kCsv}}) {
    for (size_t size = 0; size < text.size(); ++size) {
      const BuiltMo built = Build(suffix, text.substr(0, size), {});
      EXPECT_NE(built.bytes.empty(), built.log.find(": error[") == std::string::npos) << size;
      if (!built.bytes.empty()) outputs.insert(built.bytes);
    }
  }
  const Sandbox sandbox;
  for (const Bytes& bytes : outputs) sandbox.Write(Hash128(bytes).Hex() + ".mo", bytes);
  const Outcome outcome = sandbox.Shell("for mo in *.mo; do msgunfmt $mo || exit 1; done");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST(Strings, Golden) {
  EXPECT_EQ(MakeStringsBuilder()->info().versions.at("builder") + " " +
                Hash128(Po(kPo).bytes + Csv(kCsv).bytes).Hex(),
            "2 fdfc5bededec4642f96dcbb551004667");
}

}  // namespace
}  // namespace databuild::testing
