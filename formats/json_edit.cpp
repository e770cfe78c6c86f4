#include "formats/json_edit.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/json.h"
#include "core/text.h"
#include "core/text_file.h"

namespace databuild {
namespace {

const Json* Child(const Json& parent, const std::string& key) {
  if (!parent.is_array()) return parent.Find(key);
  size_t index = 0;
  const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), index);
  const bool whole = error == std::errc() && end == key.data() + key.size();
  return whole && index < parent.items.size() ? &parent.items[index] : nullptr;
}

// Finds places in the normalized text of a file that has been parsed.
class Layout {
 public:
  Layout(std::string text, bool crlf) : text_(std::move(text)), crlf_(crlf) {}

  std::vector<TextEdit> Replace(const Json& old, const std::string& value) const {
    return {{old.offset, old.length, WithLineEnds(value)}};
  }

  std::vector<TextEdit> Append(const Json& object, const std::string& member) const {
    if (object.members.empty()) return {{object.offset + 1, 0, WithLineEnds(member)}};
    const size_t key = KeyOf(object, object.members.size() - 1);
    const size_t end = EndOf(object.members.back().value);
    const size_t line = text_.rfind('\n', key) + 1;
    const size_t line_end = text_.find('\n', end);
    if (!IsBlank(line, key) || line_end >= EndOf(object))
      return {{end, 0, WithLineEnds(", " + member)}};
    const std::string added = WithLineEnds("\n" + text_.substr(line, key - line) + member);
    // After a comment on the last member's line, when that is where the line ends.
    const size_t next = SkipSpace(end);
    const bool has_comma = text_[next] == ',';
    if (text_.find("/*", end) < line_end || (has_comma && next > line_end) || line_end == end)
      return {{end, 0, "," + added}};
    if (has_comma) return {{line_end, 0, added + ","}};
    return {{end, 0, ","}, {line_end, 0, added}};
  }

  std::vector<TextEdit> Remove(const Json& object, size_t index) const {
    size_t begin = KeyOf(object, index);
    size_t end = EndOf(object.members[index].value);
    std::vector<TextEdit> edits;
    if (const size_t next = SkipSpace(end); text_[next] == ',') {
      end = next + 1;
    } else if (index > 0) {
      edits.push_back({SkipSpace(EndOf(object.members[index - 1].value)), 1, ""});
    }
    const size_t line = text_.rfind('\n', begin);
    const size_t line_end = text_.find('\n', end);
    if (line != std::string::npos && IsBlank(line + 1, begin) && line_end != std::string::npos &&
        IsBlank(end, line_end)) {
      begin = line;
      end = line_end;
    } else if (!edits.empty() && IsBlank(edits[0].offset + 1, begin)) {
      begin = edits[0].offset + 1;
    } else if (text_[end] == ' ') {
      ++end;
    }
    edits.push_back({begin, end - begin, ""});
    return edits;
  }

 private:
  static size_t EndOf(const Json& value) { return size_t{value.offset} + value.length; }
  bool IsBlank(size_t from, size_t to) const { return text_.find_first_not_of(" \t", from) >= to; }

  size_t SkipSpace(size_t at) const {
    while (true) {
      at = text_.find_first_not_of(" \t\n", at);
      if (text_.compare(at, 2, "//") == 0) {
        at = text_.find('\n', at);
      } else if (text_.compare(at, 2, "/*") == 0) {
        at = text_.find("*/", at + 2) + 2;
      } else {
        return at;
      }
    }
  }

  size_t KeyOf(const Json& object, size_t index) const {
    if (index == 0) return SkipSpace(object.offset + 1);
    return SkipSpace(SkipSpace(EndOf(object.members[index - 1].value)) + 1);
  }

  std::string WithLineEnds(const std::string& text) const {
    std::string converted;
    for (const char c : text) converted += c == '\n' && crlf_ ? "\r\n" : std::string(1, c);
    return converted;
  }

  const std::string text_;
  const bool crlf_;
};

// Without what surrounds it, as a comment at its end would swallow the rest of a line.
Result<std::string> BareValue(const std::string& text) {
  DB_ASSIGN(const Json value, ParseJson(text));
  DB_ASSIGN(const std::string normalized, NormalizeText(text));
  return normalized.substr(value.offset, value.length);
}

}  // namespace

Result<Bytes> SetJsonField(ByteView file, const std::vector<std::string>& field,
                           const std::optional<std::string>& value) {
  DB_ASSIGN(const Json root, ParseJson(file));
  DB_ASSIGN(std::string text, NormalizeText(file));
  const Layout layout(std::move(text), file.find('\r') != ByteView::npos);
  DB_ASSIGN(const std::string bare, value ? BareValue(*value) : std::string());
  const Json* parent = nullptr;
  const Json* found = &root;
  size_t depth = 0;
  for (; depth < field.size() && found != nullptr; ++depth) {
    parent = found;
    found = Child(*parent, field[depth]);
  }
  std::vector<TextEdit> edits;
  if (found != nullptr && value) {
    edits = layout.Replace(*found, bare);
  } else if (parent == nullptr || !parent->is_object()) {
    return Error(codes::kNoSuchField,
                 fmt::format("there is no field '{}' to change", Join(field, ".")),
                 "name an object's member, or an item that its array has");
  } else if (value) {
    std::string member = WriteJson(field.back()) + ": " + bare;
    for (size_t i = field.size() - 1; i >= depth; --i)
      member = fmt::format("{}: {{{}}}", WriteJson(field[i - 1]), member);
    edits = layout.Append(*parent, member);
  } else if (found != nullptr) {
    const auto member = std::ranges::find(parent->members, field.back(), &JsonMember::key);
    edits = layout.Remove(*parent, member - parent->members.begin());
  }
  DB_ASSIGN(Bytes edited, EditText(file, std::move(edits)));
  DB_TRY(ParseJson(edited));
  return edited;
}

}  // namespace databuild
