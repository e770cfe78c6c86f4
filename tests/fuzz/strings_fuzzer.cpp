// The input is a byte of options, then a CSV or PO file for the Strings builder.
#include <algorithm>

#include "builders/strings/csv_table.h"
#include "builders/strings/strings_builder.h"
#include "core/text.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

constexpr uint8_t kPo = 1;
constexpr uint8_t kCharset = 2;
constexpr uint8_t kColumn = 4;
constexpr uint8_t kPadded = 8;

void RequireSameWhenQuoted(std::string_view text, CsvDialect dialect) {
  const CsvTable table = ParseCsv(text, dialect, SIZE_MAX);
  std::string quoted;
  for (const CsvRow& row : table.rows) {
    for (const std::string& cell : row.cells) {
      quoted += '"';
      for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
      quoted += {'"', dialect.delimiter};
    }
    quoted.back() = '\n';
  }
  const CsvTable again = ParseCsv(quoted, dialect, SIZE_MAX);
  Require(!again.error &&
              std::ranges::equal(table.rows, again.rows, {}, &CsvRow::cells, &CsvRow::cells),
          "quoted cells read back the same");
}

// As gettext needs it: keys in order up to their first NUL, and UTF-8 throughout.
void RequireSoundMo(ByteView mo) {
  const auto word = [&](size_t at) { return Input(mo.substr(at)).Number<uint32_t>(); };
  const auto string = [&](size_t at) { return mo.substr(word(at + 4), word(at)); };
  ByteView before;
  for (size_t index = 0; index < word(8); ++index) {
    const ByteView keys = string(word(12) + index * 8);
    const ByteView text = string(word(16) + index * 8);
    const ByteView key = keys.substr(0, keys.find('\0'));
    Require(index == 0 ? keys.empty() : before < key, "keys are distinct and in order");
    Require(key != keys || text.find('\0') == ByteView::npos, "only a plural has several texts");
    Require(FindInvalidUtf8(keys) == ByteView::npos && FindInvalidUtf8(text) == ByteView::npos,
            "compiled strings are UTF-8");
    before = key;
  }
}

}  // namespace

bool Fuzz(ByteView bytes) {
  static const std::unique_ptr<Builder> builder = MakeStringsBuilder();
  Input input(bytes);
  const auto options = input.Number<uint8_t>();
  if ((options & kPo) == 0) RequireSameWhenQuoted(input.rest(), {',', (options & kPadded) != 0});

  Job job{{{Bytes(input.rest()), (options & kPo) != 0 ? "po" : "strings.csv"}}};
  if ((options & kCharset) != 0) job.settings.Set("charset", std::string("windows-1252"));
  if ((options & kColumn) != 0) job.settings.Set("column", std::string("de"));
  const Result<CompileOutput> output = builder->Compile(job);
  if (!output.ok() || output->bytes.empty()) return false;
  RequireSoundMo(output->bytes);
  return true;
}

std::vector<Bytes> Seeds() {
  const auto seed = [](uint8_t options, ByteView file) { return Raw(options).append(file); };
  return {seed(0, "key,text,comment\nplay,Play,menu\nquit,\"Save, then\n\"\"quit\"\"\",\n"),
          seed(kPadded, "# Title\n\nKey, Context, Text\nopen, door, \"Open\"\n"),
          seed(kCharset | kColumn, "sep=;\r\nid;en;de\r\nopen;Open;\xD6\r\n"),
          seed(0, "\xEF\xBB\xBFkey\ttext\na\tb\n"),
          seed(kPo | kCharset, "msgid \"a\"\nmsgstr \"\xE9\"\n"),
          seed(kPo, R"(msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\n"
"POT-Creation-Date: 2030-01-01\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

#, fuzzy
msgctxt "door"
msgid "Open"
msgstr "Öffnen"

#~ msgid "old"
#~ msgstr "alt"

msgid "heart\t\x41\101\""
msgid_plural "hearts"
msgstr[0] "Herz"
msgstr[1] "Herzen"
)"),
          seed(kPo,
               "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=Shift_JIS\\n\"\n"
               "msgid \"a\"\nmsgstr \"\x95\x5C\"\n")};
}

}  // namespace databuild::fuzz
