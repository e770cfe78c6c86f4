#include "formats/json_edit.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <functional>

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

size_t CountIn(const Json& holder) { return holder.items.size() + holder.members.size(); }

const Json& ValueIn(const Json& holder, size_t index) {
  return holder.is_array() ? holder.items[index] : holder.members[index].value;
}

Diagnostic NoFieldToChange(const std::vector<std::string>& field) {
  return Error(codes::kNoSuchField,
               fmt::format("there is no field '{}' to change", Join(field, ".")),
               "name an object's member, or an item that its array has");
}

// Finds places in the normalized text of a file that has been parsed.
class Layout {
 public:
  Layout(std::string text, bool crlf) : text_(std::move(text)), crlf_(crlf) {}

  std::vector<TextEdit> Replace(const Json& old, const std::string& value) const {
    return {{old.offset, old.length, WithLineEnds(value)}};
  }

  std::vector<TextEdit> Append(const Json& holder, const std::string& member) const {
    if (CountIn(holder) == 0) return {{holder.offset + 1, 0, WithLineEnds(member)}};
    const size_t last = StartOf(holder, CountIn(holder) - 1);
    const size_t end = EndOf(ValueIn(holder, CountIn(holder) - 1));
    const size_t line = text_.rfind('\n', last) + 1;
    const size_t line_end = text_.find('\n', end);
    if (!IsBlank(line, last) || line_end >= EndOf(holder))
      return {{end, 0, WithLineEnds(", " + member)}};
    const std::string added = WithLineEnds("\n" + text_.substr(line, last - line) + member);
    // After a comment on the last member's line, when that is where the line ends.
    const size_t next = SkipSpace(end);
    const bool has_comma = text_[next] == ',';
    if (text_.find("/*", end) < line_end || (has_comma && next > line_end) || line_end == end)
      return {{end, 0, "," + added}};
    if (has_comma) return {{line_end, 0, added + ","}};
    return {{end, 0, ","}, {line_end, 0, added}};
  }

  std::vector<TextEdit> Remove(const Json& holder, size_t index) const {
    size_t begin = StartOf(holder, index);
    size_t end = EndOf(ValueIn(holder, index));
    std::vector<TextEdit> edits;
    if (const size_t next = SkipSpace(end); text_[next] == ',') {
      end = next + 1;
    } else if (index > 0) {
      edits.push_back({SkipSpace(EndOf(ValueIn(holder, index - 1))), 1, ""});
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

  std::vector<TextEdit> Swap(const Json& array, size_t first, size_t second) const {
    std::vector<Span> one = PiecesOf(array, first);
    std::vector<Span> other = PiecesOf(array, second);
    std::vector<TextEdit> edits;
    for (size_t i = 0; i < std::min(one.size(), other.size()); ++i) {
      for (const auto& [to, from] : {std::pair(one[i], other[i]), std::pair(other[i], one[i])}) {
        edits.push_back({to.begin, to.end - to.begin,
                         WithLineEnds(text_.substr(from.begin, from.end - from.begin))});
      }
    }
    return edits;
  }

 private:
  struct Span {
    size_t begin = 0;
    size_t end = 0;
  };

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

  // Just past the bracket or the comma that comes before a child.
  size_t SeparatorBefore(const Json& holder, size_t index) const {
    return (index == 0 ? holder.offset : SkipSpace(EndOf(ValueIn(holder, index - 1)))) + 1;
  }
  size_t StartOf(const Json& holder, size_t index) const {
    return SkipSpace(SeparatorBefore(holder, index));
  }

  // The end of the line, if nothing but a line comment lies before it.
  std::optional<size_t> BareLineEnd(size_t from) const {
    const size_t next = text_.find_first_not_of(" \t", from);
    if (text_[next] != '\n' && text_.compare(next, 2, "//") != 0) return std::nullopt;
    return text_.find('\n', next);
  }

  // An item's value; and if it has its lines to itself, the comments above it and beside it.
  std::vector<Span> PiecesOf(const Json& array, size_t index) const {
    const Span value{array.items[index].offset, EndOf(array.items[index])};
    const size_t after = value.end + (text_[value.end] == ',' ? 1 : 0);
    const std::optional<size_t> above = BareLineEnd(SeparatorBefore(array, index));
    const std::optional<size_t> beside = BareLineEnd(after);
    if (!above || !beside) return {value};
    return {value, {*above + 1, value.begin}, {after, *beside}};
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

using Change = std::function<Result<std::vector<TextEdit>>(const Layout&, const Json& root)>;

Result<Bytes> Changed(ByteView file, const Change& change) {
  DB_ASSIGN(const Json root, ParseJson(file));
  DB_ASSIGN(std::string text, NormalizeText(file));
  DB_ASSIGN(std::vector<TextEdit> edits,
            change(Layout(std::move(text), file.find('\r') != ByteView::npos), root));
  DB_ASSIGN(Bytes edited, EditText(file, std::move(edits)));
  DB_TRY(ParseJson(edited));
  return edited;
}

}  // namespace

const Json* FindJsonField(const Json& root, const std::vector<std::string>& field) {
  const Json* found = &root;
  for (size_t i = 0; i < field.size() && found != nullptr; ++i) found = Child(*found, field[i]);
  return found;
}

Result<Bytes> SetJsonField(ByteView file, const std::vector<std::string>& field,
                           const std::optional<std::string>& value) {
  return Changed(file,
                 [&](const Layout& layout, const Json& root) -> Result<std::vector<TextEdit>> {
                   DB_ASSIGN(const std::string bare, value ? BareValue(*value) : std::string());
                   const Json* parent = nullptr;
                   const Json* found = &root;
                   size_t depth = 0;
                   for (; depth < field.size() && found != nullptr; ++depth) {
                     parent = found;
                     found = Child(*parent, field[depth]);
                   }
                   if (found != nullptr && value) return layout.Replace(*found, bare);
                   if (found != nullptr && parent != nullptr) {
                     size_t index = 0;
                     while (&ValueIn(*parent, index) != found) ++index;
                     return layout.Remove(*parent, index);
                   }
                   if (parent == nullptr || !parent->is_object()) return NoFieldToChange(field);
                   if (!value) return std::vector<TextEdit>();
                   std::string member = WriteJson(field.back()) + ": " + bare;
                   for (size_t i = field.size() - 1; i >= depth; --i)
                     member = fmt::format("{}: {{{}}}", WriteJson(field[i - 1]), member);
                   return layout.Append(*parent, member);
                 });
}

Result<Bytes> AppendJsonItem(ByteView file, const std::vector<std::string>& field,
                             const std::string& value) {
  return Changed(file,
                 [&](const Layout& layout, const Json& root) -> Result<std::vector<TextEdit>> {
                   DB_ASSIGN(const std::string bare, BareValue(value));
                   const Json* array = FindJsonField(root, field);
                   if (array == nullptr || !array->is_array()) return NoFieldToChange(field);
                   return layout.Append(*array, bare);
                 });
}

Result<Bytes> SwapJsonItems(ByteView file, const std::vector<std::string>& field, size_t first,
                            size_t second) {
  return Changed(
      file, [&](const Layout& layout, const Json& root) -> Result<std::vector<TextEdit>> {
        const Json* array = FindJsonField(root, field);
        if (array == nullptr || first == second || std::max(first, second) >= array->items.size())
          return NoFieldToChange(field);
        return layout.Swap(*array, first, second);
      });
}

}  // namespace databuild
