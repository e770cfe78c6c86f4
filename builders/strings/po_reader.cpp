#include "builders/strings/po_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "builders/strings/decode.h"
#include "builders/strings/plural_forms.h"
#include "builders/strings/po_header.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild {
namespace {

bool IsAscii(std::string_view text) {
  return std::ranges::none_of(text, [](char c) { return (c & 0x80) != 0; });
}

class PoParser {
 public:
  /// `charset` is that of the bytes that escapes such as \351 stand for; empty for UTF-8.
  PoParser(std::string_view text, std::string charset)
      : text_(text), charset_(std::move(charset)) {}

  Result<std::vector<Message>> Parse() {
    std::vector<Message> messages;
    for (SkipBlank(); offset_ < text_.size(); SkipBlank()) {
      DB_ASSIGN(Message message, ReadEntry());
      messages.push_back(std::move(message));
    }
    return messages;
  }

 private:
  std::string_view Rest() const { return text_.substr(offset_); }
  std::string_view Word() const { return Rest().substr(0, Rest().find_first_of(" \t\n\"[")); }

  Diagnostic Syntax(std::string cause, std::string fix) const {
    // At the end of the file, the mistake is on the last line that has anything on it.
    const size_t at = std::min(offset_, text_.find_last_not_of(" \t\n") + 1);
    return Error(codes::kPoSyntax, std::move(cause), std::move(fix), PositionAt(text_, at));
  }

  Diagnostic Expected(std::string_view what) const {
    const std::string_view word = Word().empty() ? Rest().substr(0, 1) : Word().substr(0, 40);
    const std::string found = word.empty() ? "the end of the file" : "'" + Printable(word) + "'";
    return Syntax(
        fmt::format("expected {}, found {}", what, found),
        R"(write an entry as msgid "key", then msgstr "text", with \" for a quote in it)");
  }

  void ReadComment() {
    const std::string_view comment = Rest().substr(0, Rest().find('\n'));
    offset_ += comment.size();
    // Flags above an obsolete entry are its own.
    if (comment.starts_with("#~")) fuzzy_ = false;
    if (!comment.starts_with("#,")) return;
    for (const std::string_view flags : Split(comment.substr(2), ',')) {
      for (const std::string_view flag : Split(flags, ' '))
        fuzzy_ = fuzzy_ || Trim(flag) == "fuzzy";
    }
  }

  void SkipBlank() {
    while (offset_ < text_.size()) {
      const char c = text_[offset_];
      if (c == '#') {
        ReadComment();
        continue;
      }
      if (c != ' ' && c != '\t' && c != '\n' && c != '\f') return;
      if (c == '\n') ++line_;
      ++offset_;
    }
  }

  bool Accept(std::string_view keyword) {
    if (Word() != keyword) return false;
    offset_ += keyword.size();
    SkipBlank();
    return true;
  }

  Result<Message> ReadEntry() {
    Message message{.fuzzy = std::exchange(fuzzy_, false)};
    if (Accept("msgctxt")) {
      DB_ASSIGN(message.context, ReadStrings());
    }
    message.line = line_;
    if (!Accept("msgid")) return Expected("msgid");
    DB_ASSIGN(message.key, ReadStrings());
    if (Accept("msgid_plural")) {
      DB_ASSIGN(message.plural_key, ReadStrings());
    }
    while (Accept("msgstr")) {
      if (message.plural_key) DB_TRY(ReadIndex(message.texts.size()));
      DB_ASSIGN(std::string text, ReadStrings());
      message.texts.push_back(std::move(text));
      if (!message.plural_key) break;
    }
    if (message.texts.empty()) return Expected(message.plural_key ? "msgstr[0]" : "msgstr");
    return message;
  }

  Status ReadIndex(size_t expected) {
    const std::string digits = std::to_string(expected);
    for (const std::string_view token : std::initializer_list<std::string_view>{"[", digits, "]"}) {
      if (!Rest().starts_with(token)) {
        return Syntax(fmt::format("expected msgstr[{}]", expected),
                      "number the forms of a plural entry from 0, in order");
      }
      offset_ += token.size();
      SkipBlank();
    }
    return {};
  }

  Result<std::string> ReadStrings() {
    if (!Rest().starts_with('"')) return Expected("text in quotes");
    const uint32_t first_line = line_;
    std::string text;
    for (; Rest().starts_with('"'); SkipBlank()) DB_TRY(ReadString(text));
    if (FindInvalidUtf8(text) == std::string::npos && text.find('\0') == std::string::npos)
      return text;
    return Error(codes::kPoSyntax,
                 "the escapes in this string give NUL, or bytes that are not text",
                 "write the characters themselves", {first_line, 0});
  }

  Status ReadString(std::string& out) {
    for (++offset_; !Rest().starts_with('"');) {
      if (Rest().empty() || Rest().starts_with('\n')) {
        return Syntax("the string has no closing quote",
                      R"(end it with ", and write a line break in it as \n)");
      }
      if (Rest().starts_with('\\')) {
        DB_TRY(ReadEscapes(out));
      } else {
        out += text_[offset_++];
      }
    }
    ++offset_;
    return {};
  }

  // Reads a run of them, since several may make one character.
  Status ReadEscapes(std::string& out) {
    std::string bytes;
    while (Rest().starts_with('\\')) DB_TRY(ReadEscape(bytes));
    if (charset_.empty() || IsAscii(bytes)) {
      out += bytes;
      return {};
    }
    const Result<std::string> converted = ConvertKeepingAscii(bytes, charset_);
    if (!converted.ok()) return Syntax(converted.error().cause, "write the characters themselves");
    out += *converted;
    return {};
  }

  Status ReadEscape(std::string& out) {
    constexpr std::string_view kLetters = "abfnrtv\\\"'?";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\\"'?";
    const std::string_view rest = Rest().substr(1);
    if (rest.starts_with('\n')) {
      ++line_;
      offset_ += 2;
      return {};
    }
    if (const size_t letter = rest.empty() ? std::string::npos : kLetters.find(rest[0]);
        letter != std::string::npos) {
      out += kMeanings[letter];
      offset_ += 2;
      return {};
    }
    const bool hex = rest.starts_with('x');
    const std::string_view digits = hex ? rest.substr(1) : rest.substr(0, 3);
    uint8_t byte = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), byte, hex ? 16 : 8);
    if (error != std::errc()) {
      return Syntax(fmt::format("'\\{}' is not a valid escape", Printable(rest.substr(0, 1))),
                    R"(write a backslash as \\, and other characters as themselves)");
    }
    out += static_cast<char>(byte);
    offset_ = end - text_.data();
    return {};
  }

  std::string_view text_;
  std::string charset_;
  size_t offset_ = 0;
  uint32_t line_ = 1;
  bool fuzzy_ = false;
};

// The declared charset, unless it is UTF-8 or a part of it.
Result<std::string> LegacyCharset(ByteView bytes) {
  if (HasByteOrderMark(bytes)) return std::string();
  DB_ASSIGN(const std::string lines, NormalizeText(bytes));
  const std::string charset = DeclaredCharset(lines);
  const bool unicode = charset.starts_with("utf") || charset == "ascii" || charset == "us-ascii";
  return unicode ? std::string() : charset;
}

}  // namespace

Result<Messages> ReadPo(ByteView bytes, const std::string& fallback_charset) {
  DB_ASSIGN(const std::string charset, LegacyCharset(bytes));
  DB_ASSIGN(const std::string text,
            charset.empty() ? DecodeBySetting(bytes, fallback_charset, "strings.charset",
                                              "the header: \"Content-Type: text/plain; "
                                              "charset=CP1252\\n\"")
                            : DecodeAs(bytes, charset));
  Messages read;
  DB_ASSIGN(read.messages, PoParser(text, charset).Parse());
  DB_TRY(SettlePluralForms(text, read.messages));
  if (!charset.empty() && !IsAscii(bytes) && FindInvalidUtf8(bytes) == std::string::npos) {
    read.warnings.push_back(
        Warning(codes::kPoCharset,
                fmt::format("the header declares {}, but the file looks like UTF-8", charset),
                "if it is, declare charset=UTF-8"));
  }
  return read;
}

}  // namespace databuild
