#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/json.h"
#include "core/packed_json.h"
#include "core/text.h"

namespace databuild {
namespace {

Status CheckKeysAreDistinct(const std::vector<JsonMember>& members) {
  if (members.size() < 2) return {};
  std::vector<const JsonMember*> sorted;
  sorted.reserve(members.size());
  for (const JsonMember& member : members) sorted.push_back(&member);
  std::ranges::sort(sorted, [](const JsonMember* a, const JsonMember* b) {
    const int order = a->key.compare(b->key);
    return order != 0 ? order < 0 : a < b;
  });
  const auto first = std::ranges::adjacent_find(sorted, {}, &JsonMember::key);
  if (first == sorted.end()) return {};
  return Error(
      codes::kDuplicateKey,
      fmt::format("duplicate key '{}', first on line {}", first[0]->key, first[0]->at.line),
      "keep one of them", first[1]->at);
}

class Parser {
 public:
  Parser(std::string_view text, JsonPacking packing) : text_(text), packing_(packing) {}

  Result<Json> Document() {
    Json root;
    DB_TRY(Value(root, 0));
    DB_TRY(SkipSpace());
    if (next_ < text_.size()) return Expected("the end of the file");
    return root;
  }

 private:
  char Peek() const { return next_ < text_.size() ? text_[next_] : '\0'; }
  bool Accept(char c) { return Peek() == c && (++next_, true); }
  bool Accept(std::string_view word) {
    return text_.substr(next_).starts_with(word) && (next_ += word.size(), true);
  }
  bool Digits() {
    const size_t start = next_;
    while (Peek() >= '0' && Peek() <= '9') ++next_;
    return next_ > start;
  }

  // Counts on from the last call, so that all positions together cost one pass.
  Position Here() {
    const Position step = PositionAt(text_.substr(counted_), next_ - counted_);
    at_ = step.line > 1 ? Position{at_.line + step.line - 1, step.column}
                        : Position{at_.line, at_.column + step.column - 1};
    counted_ = next_;
    return at_;
  }

  // Python, JavaScript and printf write these for a number that is not finite.
  Diagnostic BadValue(size_t start, std::string_view expected) {
    const size_t letters =
        start +
        (text_.substr(start).starts_with('-') || text_.substr(start).starts_with('+') ? 1 : 0);
    const size_t end = std::min(text_.find_first_of(" \t\n,]}/(", letters), text_.size());
    const std::string word = AsciiLower(text_.substr(letters, end - letters));
    if (word != "nan" && word != "inf" && word != "infinity") return Expected(expected);
    next_ = start;
    return Error(
        codes::kJsonSyntax,
        fmt::format("'{}' is not a number that JSON can hold", text_.substr(start, end - start)),
        "write a finite number", Here());
  }

  Diagnostic Expected(std::string_view what) {
    size_t end = next_ + 1;
    while (end < text_.size() && (text_[end] & 0xC0) == 0x80) ++end;
    const std::string found = next_ >= text_.size() ? "the end of the file"
                              : Peek() == '\n'
                                  ? "the end of the line"
                                  : fmt::format("'{}'", text_.substr(next_, end - next_));
    const bool conflict = text_.substr(next_).starts_with("<<<<<<<");
    return Error(codes::kJsonSyntax, fmt::format("expected {}, found {}", what, found),
                 conflict ? "resolve the merge conflict" : fmt::format("write {} here", what),
                 Here());
  }

  Status SkipSpace() {
    while (true) {
      while (Peek() == ' ' || Peek() == '\n' || Peek() == '\t') ++next_;
      if (Peek() != '/') return {};
      if (Accept("//")) {
        next_ = std::min(text_.find('\n', next_), text_.size());
      } else if (text_.substr(next_).starts_with("/*")) {
        const size_t end = text_.find("*/", next_ + 2);
        if (end == std::string_view::npos) {
          return Error(codes::kJsonSyntax, "this comment never ends", "close it with */", Here());
        }
        next_ = end + 2;
      } else {
        return {};
      }
    }
  }

  Status Value(Json& value, int depth) {
    DB_TRY(SkipSpace());
    value.at = Here();
    value.offset = static_cast<uint32_t>(next_);
    if (Peek() == '{' || Peek() == '[') {
      DB_TRY(Container(value, depth + 1));
    } else if (Accept('"')) {
      value.kind = Json::Kind::kString;
      DB_TRY(String(value.text));
    } else if (Peek() == '-' || (Peek() >= '0' && Peek() <= '9')) {
      DB_TRY(Number(value));
    } else if (value.boolean = Accept("true"); value.boolean || Accept("false")) {
      value.kind = Json::Kind::kBool;
    } else if (!Accept("null")) {
      return BadValue(value.offset, "a value");
    }
    if (packing_ == JsonPacking::kNone) {
      value.length = static_cast<uint32_t>(next_ - value.offset);
    } else {
      value.offset = 0;
    }
    return {};
  }

  Status Container(Json& value, int depth) {
    if (depth > kMaxJsonDepth) {
      return Error(codes::kTooDeep, fmt::format("values nest more than {} deep", kMaxJsonDepth),
                   "flatten the data, or split it into several assets", Here());
    }
    const bool is_object = text_[next_++] == '{';
    value.kind = is_object ? Json::Kind::kObject : Json::Kind::kArray;
    if (!is_object) return Children(value.items, ']', depth);
    value.members.reserve(8);
    DB_TRY(Children(value.members, '}', depth));
    if (packing_ != JsonPacking::kNone && HasRuns(value))
      return CheckKeysAreDistinct(SuspectedRepeats(value));
    return CheckKeysAreDistinct(value.members);
  }

  template <typename Child>
  Status Children(std::vector<Child>& children, char close, int depth) {
    JsonPacker<Child> packer(packing_);
    while (true) {
      DB_TRY(SkipSpace());
      if (Accept(close)) break;
      DB_TRY(Value(children.emplace_back(), depth));
      packer.NoteAdded(children);
      DB_TRY(SkipSpace());
      if (!Accept(',') && Peek() != close) return Expected(fmt::format("',' or '{}'", close));
    }
    packer.Finish(children);
    return {};
  }

  Status Value(JsonMember& member, int depth) {
    member.at = Here();
    if (!Accept('"')) return Expected("a key in double quotes");
    DB_TRY(String(member.key));
    DB_TRY(SkipSpace());
    if (!Accept(':')) return Expected("':'");
    return Value(member.value, depth);
  }

  Status Number(Json& value) {
    Accept('-');
    if (!Accept('0') && !Digits()) return BadValue(value.offset, "a digit");
    if (Accept('.') && !Digits()) return Expected("a digit");
    if (Accept('e') || Accept('E')) {
      if (!Accept('+')) Accept('-');
      if (!Digits()) return Expected("a digit");
    }
    value.kind = Json::Kind::kNumber;
    value.text = text_.substr(value.offset, next_ - value.offset);
    return {};
  }

  Status String(std::string& out) {
    while (true) {
      const size_t start = next_;
      while (Peek() != '"' && Peek() != '\\' && Peek() != '\n' && Peek() != '\0') ++next_;
      out += text_.substr(start, next_ - start);
      if (Accept('"')) return {};
      if (!Accept('\\')) return Expected("a closing '\"'");
      DB_TRY(Escape(out));
    }
  }

  Status Escape(std::string& out) {
    constexpr std::string_view kNames = "\"\\/bfnrt";
    if (const size_t index = kNames.find(Peek()); index != std::string_view::npos) {
      out += "\"\\/\b\f\n\r\t"[index];
      ++next_;
      return {};
    }
    const std::optional<uint32_t> unit = Accept('u') ? CodeUnit() : std::nullopt;
    if (!unit) {
      return Error(codes::kJsonSyntax, "this is not a JSON escape",
                   "write a backslash as \\\\, or use / in a path", Here());
    }
    uint32_t code_point = *unit;
    if (code_point >= 0xD800 && code_point < 0xE000) {
      const uint32_t low = code_point < 0xDC00 && Accept("\\u") ? CodeUnit().value_or(0) : 0;
      if (low < 0xDC00 || low >= 0xE000) return Expected("both halves of a surrogate pair");
      code_point = 0x10000 + ((code_point - 0xD800) << 10) + (low - 0xDC00);
    }
    AppendUtf8(out, code_point);
    return {};
  }

  std::optional<uint32_t> CodeUnit() {
    if (text_.size() - next_ < 4) return std::nullopt;
    uint32_t unit = 0;
    const char* start = text_.data() + next_;
    if (std::from_chars(start, start + 4, unit, 16).ptr != start + 4) return std::nullopt;
    next_ += 4;
    return unit;
  }

  std::string_view text_;
  const JsonPacking packing_;
  size_t next_ = 0;
  size_t counted_ = 0;
  Position at_{1, 1};
};

}  // namespace

Result<Json> ParseJsonText(std::string_view text, JsonPacking packing) {
  return Parser(text, packing).Document();
}

Result<Json> ParseJsonText(std::string_view text) {
  return ParseJsonText(text, JsonPacking::kNone);
}

}  // namespace databuild
