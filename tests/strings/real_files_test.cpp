// Catalogs and tables as translators leave them, through the real program.
#include "core/platform/charset.h"
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::HasSubstr;

class StringFiles : public ::testing::Test, public TestProject {
 protected:
  /// The entries that Python's gettext reads from an MO file.
  std::string Loaded(ByteView mo) const {
    Write("loaded.mo", mo);
    const Outcome outcome = Sandbox::Run({"/usr/bin/python3", "-X", "utf8", "-c", R"(import gettext
entries = gettext.GNUTranslations(open("loaded.mo", "rb"))._catalog
print({key: text for key, text in entries.items() if key != ""}, end=""))"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
  std::string Compiled(const std::string& path, ByteView bytes) const {
    Add(path, bytes);
    const Built built = Build();
    EXPECT_THAT(built.Diagnostics(), ::testing::ElementsAre()) << built.err;
    return Loaded(Cat(path));
  }
};

Bytes Encoded(const std::string& charset, const std::string& text) {
  return ConvertCharset(text, "UTF-8", charset).value_or(Conversion{}).text;
}

std::string WithRule(const std::string& rule) {
  return "msgid \"\"\nmsgstr \"\"\n\"Language: fr\\n\"\n\"Plural-Forms: " + rule +
         "\\n\"\n\nmsgid \"yes\"\nmsgstr \"oui\"\n";
}

TEST_F(StringFiles, EscapesInEastAsianCharsetsAreMsgfmts) {
  // But for the Korean, each of these has a backslash for its second byte.
  for (const auto& [charset, word] : std::map<std::string, std::string>{{"Shift_JIS", "表ソ"},
                                                                        {"CP932", "表ソ"},
                                                                        {"BIG5", "許功"},
                                                                        {"GBK", "乗"},
                                                                        {"GB18030", "乗"},
                                                                        {"JOHAB", "한"}}) {
    const Bytes text = Encoded(charset, word);
    const std::string read = Compiled(
        "a.po", "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=" + charset + "\\n\"\n" +
                    R"(msgid "Hello\n~\\" msgstr ")" + text + R"(\n\"~)" + text + "\"\n");
    EXPECT_EQ(read, R"({'Hello\n~\\': ')" + word + R"(\n"~)" + word + "'}") << charset;
    // From 0.22 it converts to UTF-8 unless told not to, and so makes a backslash a yen sign.
    const Outcome theirs = Shell("msgfmt --no-convert assets/a.po -o - || msgfmt assets/a.po -o -");
    EXPECT_EQ(read, Loaded(theirs.out)) << charset;
  }
}

TEST_F(StringFiles, AShiftJisTableKeepsItsAscii) {
  Configure("[[rule]]\nmatch = \"*.csv\"\nstrings.charset = \"Shift_JIS\"\n");
  EXPECT_EQ(Compiled("a.strings.csv", "key,text\na\\b~," + Encoded("Shift_JIS", "表￥")),
            R"({'a\\b~': '表￥'})");
  EXPECT_EQ(Compiled("a.strings.csv", "key,text\na,b\\c"), R"({'a': 'b\\c'})");
}

TEST_F(StringFiles, APluralRuleThatIsNoneIsDroppedOrAnError) {
  const std::string plural =
      R"(msgid "coin" msgid_plural "coins" msgstr[0] "sou" msgstr[1] "sous")";
  for (const char* rule :
       {"nplurals=INTEGER; plural=EXPRESSION;", "nplurals=2; plural=EXPRESSION;", "",
        "nplurals=; plural=;", "nplurals=2;", "nplurals=2; plural=(n > 1;", "nplurals=2 plural=n>1",
        "nplurals=2; plural=n>1 ? 1;", "nplurals=2; plural=n=1;"}) {
    SCOPED_TRACE(rule);
    EXPECT_EQ(Compiled("a.po", WithRule(rule)), "{'yes': 'oui'}");
    Add("a.po", WithRule(rule) + plural);
    EXPECT_THAT(Build(), FailsWith({"a.po:4 strings-plural"}));
  }
  for (const std::string rule :
       {"nplurals=2; plural=n>1", "nplurals=2; plural= !(n == 1);",
        "nplurals=2; plural=(n%10==1 && n%100!=11 ? 0 : n<=2 || (n-1)/2>=4 ? 1 : 0);"}) {
    EXPECT_THAT(Compiled("a.po", WithRule(rule) + plural), HasSubstr("('coin', 1): 'sous'"));
    EXPECT_THAT(Cat("a.po"), HasSubstr(rule));
  }
}

TEST_F(StringFiles, AColumnNamedIdMayBeIndonesian) {
  const std::string rows = "\nYES,Yes,Ya\nkey,Key,Kunci\n";
  Add("a.strings.csv", ",en,id" + rows);
  EXPECT_THAT(Build().err, HasSubstr("any of the columns en, id"));
  Add("a.strings.csv.meta", "strings.column = \"id\"");
  for (const std::string header : {",en,id", "Name,English,ID", "id,en,id", "keys,en,id"})
    EXPECT_EQ(Compiled("a.strings.csv", header + rows), "{'YES': 'Ya', 'key': 'Kunci'}") << header;

  Add("a.strings.csv.meta", "strings.column = \"en\"");
  for (const std::string header : {",en,id", ",en,de"})
    EXPECT_EQ(Compiled("a.strings.csv", header + rows), "{'YES': 'Yes', 'key': 'Key'}") << header;
  EXPECT_EQ(Compiled("a.strings.csv", "notes,id,en\nmenu,YES,Yes"), "{'YES': 'Yes'}");
  for (const std::string header : {",id,en", "Name,en,id"}) {
    Add("a.strings.csv", header + rows);
    const Built built = Build();
    EXPECT_THAT(built, FailsWith({"a.strings.csv:1 csv-header"}));
    EXPECT_THAT(built.err, HasSubstr("could hold the keys, or Indonesian"));
  }
  Delete("a.strings.csv.meta");
  EXPECT_EQ(Compiled("a.strings.csv", ",id,text\n0,YES,Yes"), "{'YES': 'Yes'}");
}

TEST_F(StringFiles, ANulIsNamed) {
  Add("a.strings.csv", std::string("key,text\na,b") + '\0');
  Add("b.po", std::string("msgid \"a\"\nmsgstr \"") + '\0' + '"');
  Add("c.strings.csv", Encoded("UTF-16LE", "key,text\n"));
  const Built built = Build();
  EXPECT_EQ(built.status, 1);
  for (const std::string place : {"a.strings.csv:2:4", "b.po:2:9", "c.strings.csv:1:2"}) {
    EXPECT_THAT(built.err, HasSubstr(place + ": error[text-encoding]: the text holds a NUL "
                                             "character (byte 0x00)\n  fix: remove it; or, if the "
                                             "file is UTF-16"));
  }
}

}  // namespace
}  // namespace databuild::testing
