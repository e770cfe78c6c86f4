#include "formats/toml_edit.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "core/text.h"
#include "core/text_file.h"
#include "formats/json_edit.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

using Key = std::span<const std::string>;

std::string Dotted(Key key) {
  const auto is_bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  std::vector<std::string> parts;
  for (const std::string& part : key)
    parts.push_back(!part.empty() && std::ranges::all_of(part, is_bare) ? part : WriteJson(part));
  return Join(parts, ".");
}

// Finds places in the normalized text of a file that ParseToml takes.
class TomlLayout {
 public:
  TomlLayout(std::string text, bool crlf)
      : text_(std::move(text)), root_(toml::parse(text_)), line_end_(crlf ? "\r\n" : "\n") {}

  const toml::node* Find(Key key) const {
    const toml::node* node = &root_;
    for (size_t i = 0; i < key.size() && node != nullptr; ++i)
      node = node->is_table() ? node->as_table()->get(key[i]) : nullptr;
    return node;
  }

  TextEdit Replace(const toml::node& old, const std::string& value) const {
    return {BeginOf(old), EndOf(old) - BeginOf(old), value};
  }

  // Of a value, or of a table that is empty.
  TextEdit Remove(Key key) const {
    const toml::node& node = *Find(key);
    for (size_t depth = key.size() - 1; depth > 0; --depth) {
      const toml::table& holder = *Find(key.first(depth))->as_table();
      if (holder.is_inline() && text_[BeginOf(holder)] == '{') return RemoveInline(node);
    }
    size_t begin = text_.rfind('\n', BeginOf(node)) + 1;
    const size_t next = std::min(text_.find_first_not_of(" \t", EndOf(node)), text_.size());
    if (text_[next] == '#') return {begin, next - begin, ""};
    // With the blank line above a header.
    if (node.is_table() && text_.substr(0, begin).ends_with("\n\n")) --begin;
    return {begin, std::min(next + 1, text_.size()) - begin, ""};
  }

  // TOML has rules on where a table may be continued, so these are to be tried in turn.
  std::vector<TextEdit> WaysToAdd(Key key, const std::string& value) const {
    const auto pair = [&](size_t depth) { return Dotted(key.subspan(depth)) + " = " + value; };
    std::vector<TextEdit> ways;
    for (size_t depth = key.size() - 1; depth > 0; --depth) {
      const toml::node* table = Find(key.first(depth));
      if (table == nullptr || !table->is_table()) continue;
      const size_t begin = BeginOf(*table);
      if (text_[begin] == '[') ways.push_back(LineAfter(EndOfPairs(*table), pair(depth)));
      if (text_[begin] == '{')
        ways.push_back(
            {begin + 1, 0, " " + pair(depth) + (table->as_table()->empty() ? " " : ",")});
    }
    if (key.size() > 2) {
      const std::string header = fmt::format("{}[{}]{}", text_.empty() ? "" : line_end_,
                                             Dotted(key.first(key.size() - 2)), line_end_);
      ways.push_back(LineAfter(text_.size(), header + pair(key.size() - 2)));
    }
    const bool has_header = std::any_of(root_.begin(), root_.end(),
                                        [&](const auto& child) { return HasHeader(child.second); });
    ways.push_back(LineAfter(has_header ? EndOfPairs(root_) : text_.size(), pair(0)));
    return ways;
  }

 private:
  // Columns count characters.
  size_t OffsetOf(toml::source_position position) const {
    size_t at = 0;
    for (uint32_t line = 1; line < position.line; ++line) at = text_.find('\n', at) + 1;
    for (uint32_t column = 1; column < position.column && at < text_.size(); ++column) {
      ++at;
      while ((text_[at] & 0xC0) == 0x80) ++at;
    }
    return at;
  }
  size_t BeginOf(const toml::node& node) const { return OffsetOf(node.source().begin); }
  size_t EndOf(const toml::node& node) const {
    if (HasHeader(node)) return text_.find(']', BeginOf(node)) + 1;
    return OffsetOf(node.source().end);
  }
  bool HasHeader(const toml::node& node) const {
    return &node != &root_ && node.is_table() && text_[BeginOf(node)] == '[';
  }

  // Of the last pair under a table's header; else of the header, or 0 where there is none.
  size_t EndOfPairs(const toml::node& node) const {
    const toml::table* table = node.as_table();
    if (table == nullptr || table->is_inline()) return EndOf(node);
    size_t end = HasHeader(node) ? EndOf(node) : 0;
    for (const auto& [name, child] : *table) {
      if (!HasHeader(child)) end = std::max(end, EndOfPairs(child));
    }
    return end;
  }

  TextEdit LineAfter(size_t end, const std::string& line) const {
    if (end == 0) return {0, 0, line + line_end_};
    const size_t newline = text_.find('\n', end - 1);
    if (newline != std::string::npos) return {newline + 1, 0, line + line_end_};
    return {text_.size(), 0, line_end_ + line + line_end_};
  }

  TextEdit RemoveInline(const toml::node& node) const {
    const size_t before = text_.find_last_of("{,", BeginOf(node) - 1);
    const size_t after = text_.find_first_of("},", EndOf(node));
    if (text_[before] == ',') return {before, EndOf(node) - before, ""};
    return {before + 1, after - before - (text_[after] == ',' ? 0 : 1), ""};
  }

  std::string text_;
  /// Not const, as a copy would lose the positions that a move keeps.
  toml::table root_;
  std::string line_end_;
};

// The file with `edit` made, if that is still TOML and has the key just when it should.
std::optional<Bytes> Tried(ByteView file, TextEdit edit, Key key, bool has_key) {
  Result<Bytes> edited = EditText(file, {std::move(edit)});
  const Result<Json> table = edited.ok() ? ParseToml(*edited) : edited.error();
  if (!table.ok() || (FindJsonField(*table, {key.begin(), key.end()}) != nullptr) != has_key)
    return std::nullopt;
  return *std::move(edited);
}

Result<TomlLayout> LayoutOf(ByteView file) {
  DB_TRY(ParseToml(file));
  DB_ASSIGN(std::string text, DecodeText(file));
  return TomlLayout(std::move(text), file.find('\r') != ByteView::npos);
}

}  // namespace

Result<Bytes> SetTomlKey(ByteView file, const std::vector<std::string>& key,
                         const std::optional<std::string>& value) {
  DB_ASSIGN(const TomlLayout layout, LayoutOf(file));
  const toml::node* old = layout.Find(key);
  if (old == nullptr && !value) return Bytes(file);
  for (TextEdit& way : old == nullptr ? layout.WaysToAdd(key, *value)
                       : value        ? std::vector{layout.Replace(*old, *value)}
                                      : std::vector{layout.Remove(key)}) {
    std::optional<Bytes> edited = Tried(file, std::move(way), key, value.has_value());
    if (!edited) continue;
    DB_ASSIGN(const TomlLayout now, LayoutOf(*edited));
    for (std::vector<std::string> table = key; !value && table.size() > 1;) {
      table.pop_back();
      const toml::node* left = now.Find(table);
      if (left != nullptr && left->as_table()->empty()) return SetTomlKey(*edited, table, value);
    }
    return *std::move(edited);
  }
  return Error(codes::kBadSetting, fmt::format("'{}' cannot be changed in place", Dotted(key)),
               "make the change in a text editor");
}

}  // namespace databuild
