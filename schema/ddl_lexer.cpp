#include "schema/ddl_lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/json.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild::schema {
namespace {

constexpr size_t kMaxSchemaBytes = size_t{16} << 20;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

// Takes what C++ programmers write, too: 0xFF, .5, 1. and 1.0f.
std::optional<std::string> AsJsonNumber(std::string_view written) {
  const std::string sign = written.starts_with('-') ? "-" : "";
  std::string digits = AsciiLower(written.substr(sign.size()));
  if (digits.starts_with("0x")) {
    uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    const auto read = std::from_chars(digits.data() + 2, end, value, 16);
    if (read.ec != std::errc() || read.ptr != end) return std::nullopt;
    return sign + std::to_string(value);
  }
  if (digits.ends_with('f')) digits.pop_back();
  if (digits.ends_with('.')) digits.pop_back();
  if (digits.starts_with('.')) digits.insert(0, "0");
  if (!ParseJson(digits).ok()) return std::nullopt;
  return sign + digits;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  Result<std::vector<Token>> Run() {
    std::vector<Token> tokens;
    while (true) {
      DB_TRY(SkipSpace());
      Token& token = tokens.emplace_back(Token{.at = Here()});
      if (next_ >= text_.size()) return tokens;
      DB_TRY(Read(token));
    }
  }

 private:
  char Peek(size_t ahead = 0) const {
    return next_ + ahead < text_.size() ? text_[next_ + ahead] : '\0';
  }
  std::string_view Since(size_t start) const { return text_.substr(start, next_ - start); }

  Position Here() {
    const Position step = PositionAt(text_.substr(counted_), next_ - counted_);
    at_ = step.line > 1 ? Position{at_.line + step.line - 1, step.column}
                        : Position{at_.line, at_.column + step.column - 1};
    counted_ = next_;
    return at_;
  }

  Status SkipSpace() {
    while (true) {
      while (Peek() == ' ' || Peek() == '\t' || Peek() == '\n' || Peek() == '\f') ++next_;
      if (Peek() != '/' || (Peek(1) != '/' && Peek(1) != '*')) return {};
      if (Peek(1) == '/') {
        next_ = std::min(text_.find('\n', next_), text_.size());
        continue;
      }
      const size_t end = text_.find("*/", next_ + 2);
      if (end == std::string_view::npos) {
        return Error(codes::kSchemaSyntax, "this comment never ends", "close it with */", Here());
      }
      next_ = end + 2;
    }
  }

  Status Read(Token& token) {
    const size_t start = next_;
    const char first = Peek();
    if (first == '"') return String(token);
    const size_t sign = first == '-' ? 1 : 0;
    if (IsDigit(Peek(sign)) || (Peek(sign) == '.' && IsDigit(Peek(sign + 1)))) return Number(token);
    ++next_;
    if (IsLetter(first) || first == '#' || first == '$') {
      while (IsLetter(Peek()) || IsDigit(Peek())) ++next_;
      token.kind = IsLetter(first) ? Token::Kind::kWord : Token::Kind::kString;
      token.text = Since(start);
      return {};
    }
    if (std::string_view("{}[]()<>,;:.=|?@").find(first) == std::string_view::npos) {
      while ((Peek() & 0xC0) == 0x80) ++next_;
      return Error(codes::kSchemaSyntax, fmt::format("unexpected '{}'", Printable(Since(start))),
                   "remove it; a name has ASCII letters, digits and _", token.at);
    }
    token.kind = Token::Kind::kSymbol;
    token.text = Since(start);
    if (first == ':' && Peek() == ':') {
      ++next_;
      token.text = ".";
    }
    return {};
  }

  Status Number(Token& token) {
    const size_t start = next_++;
    const auto in_exponent = [&] {
      return (Peek() == '-' || Peek() == '+') && (text_[next_ - 1] | 0x20) == 'e';
    };
    while (IsDigit(Peek()) || IsLetter(Peek()) || Peek() == '.' || in_exponent()) ++next_;
    std::optional<std::string> number = AsJsonNumber(Since(start));
    if (!number) {
      return Error(codes::kSchemaSyntax, fmt::format("'{}' is not a number", Since(start)),
                   "write it as 12, -1.5, 2e3 or 0xFF", token.at);
    }
    token.kind = Token::Kind::kNumber;
    token.text = *std::move(number);
    return {};
  }

  Status String(Token& token) {
    const size_t start = next_++;
    while (next_ < text_.size() && Peek() != '"' && Peek() != '\n') next_ += Peek() == '\\' ? 2 : 1;
    if (Peek() != '"') {
      return Error(codes::kSchemaSyntax, "this string never ends", "close it on the same line",
                   token.at);
    }
    ++next_;
    Result<Json> value = ParseJson(Since(start));
    if (!value.ok()) {
      return Error(codes::kSchemaSyntax, value.error().cause, value.error().fix, token.at);
    }
    token.kind = Token::Kind::kString;
    token.text = std::move(value->text);
    return {};
  }

  std::string_view text_;
  size_t next_ = 0;
  size_t counted_ = 0;
  Position at_{1, 1};
};

}  // namespace

Result<std::vector<Token>> Tokenize(ByteView bytes) {
  if (bytes.size() > kMaxSchemaBytes) {
    return Error(codes::kTooLarge, "a schema file may be 16 MiB at most", "split it into several");
  }
  DB_ASSIGN(const std::string text, DecodeText(bytes));
  return Lexer(text).Run();
}

}  // namespace databuild::schema
