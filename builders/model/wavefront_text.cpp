#include "builders/model/wavefront_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/text.h"
#include "core/text_file.h"

namespace databuild::model {
namespace {

// Stands for the line break of a continued line, so that lines can still be counted.
constexpr char kJoinedBreak = '\r';

struct MapKeyword {
  std::string_view keyword;
  std::string_view slot;
};

constexpr MapKeyword kMapKeywords[] = {
    {"map_kd", "baseColor"},      {"map_ke", "emissive"},   {"norm", "normal"},
    {"map_kn", "normal"},         {"bump", "bump"},         {"map_bump", "bump"},
    {"map_ka", "ambient"},        {"map_ks", "specular"},   {"map_ns", "shininess"},
    {"map_d", "alpha"},           {"disp", "displacement"}, {"decal", "decal"},
    {"map_disp", "displacement"}, {"refl", "reflection"},   {"map_refl", "reflection"},
    {"map_pr", "roughness"},      {"map_pm", "metallic"},   {"map_ps", "sheen"}};

// Options that take one word, and those that take up to three numbers.
constexpr std::string_view kWordOptions[] = {"-blendu",     "-blendv",  "-cc",  "-clamp",
                                             "-colorspace", "-imfchan", "-type"};
constexpr std::string_view kNumberOptions[] = {"-bm", "-boost", "-mm", "-o", "-s", "-t", "-texres"};

bool IsBlank(char c) { return c == ' ' || c == '\t' || c == kJoinedBreak; }

inline std::string_view TrimBlanks(std::string_view text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  return text;
}

// Names hold '#' ("Material #25"), so after a name only "# " starts a comment.
std::string_view WithoutComment(std::string_view arguments, bool holds_name) {
  for (size_t at = arguments.find('#'); at != std::string_view::npos;
       at = arguments.find('#', at + 1)) {
    const bool stands_alone = at + 1 == arguments.size() || IsBlank(arguments[at + 1]);
    if (at > 0 && IsBlank(arguments[at - 1]) && (stands_alone || !holds_name)) {
      return arguments.substr(0, at);
    }
  }
  return arguments;
}

bool HoldsName(std::string_view keyword) {
  return keyword.size() > 2 || keyword == "o" || keyword == "g";
}

std::string_view Unquote(std::string_view name) {
  const bool quoted = name.size() >= 2 && name.front() == '"' && name.back() == '"';
  return quoted ? name.substr(1, name.size() - 2) : name;
}

// Leaves the last word, since a file may be called "1".
std::vector<float> TakeNumbers(std::string_view& rest) {
  std::vector<float> numbers;
  for (std::string_view ahead = rest; numbers.size() < 3; rest = ahead) {
    const std::optional<double> number = ParseNumber(TakeWord(ahead));
    if (!number || ahead.empty()) break;
    numbers.push_back(static_cast<float>(*number));
  }
  return numbers;
}

bool TakeOption(std::string_view& rest, TextureMap& map) {
  std::string_view ahead = rest;
  const std::string option = AsciiLower(TakeWord(ahead));
  if (std::ranges::count(kWordOptions, option) > 0) {
    const std::string value = AsciiLower(TakeWord(ahead));
    if (option == "-clamp") map.clamp = value == "on";
  } else if (std::ranges::count(kNumberOptions, option) > 0) {
    const std::vector<float> numbers = TakeNumbers(ahead);
    const size_t used = std::min<size_t>(numbers.size(), 2);
    if (option == "-o") std::copy_n(numbers.begin(), used, map.offset.begin());
    if (option == "-s") std::copy_n(numbers.begin(), used, map.scale.begin());
    if (option == "-bm" && used > 0) map.bump_multiplier = numbers[0];
  } else {
    return false;
  }
  rest = ahead;
  return true;
}

// Up to the end of the last line that could be an `mtllib`. Geometry has no "b" and is nearly all
// of a file, so searching for that letter is far quicker than reading statements.
std::string_view ThroughLastLibrary(std::string_view text) {
  constexpr std::string_view kKeyword = "mtllib";
  constexpr size_t kBefore = kKeyword.size() - 1;
  size_t last = 0;
  for (const char letter : {'b', 'B'}) {
    for (size_t at = text.find(letter, kBefore); at < text.size(); at = text.find(letter, at + 1)) {
      if (AsciiLower(text.substr(at - kBefore, kKeyword.size())) == kKeyword)
        last = std::max(last, at);
    }
  }
  return text.substr(0, text.find('\n', last));
}

// A name that is not UTF-8 may be a file's too. If it is not, ObjMaterials says why.
IfMissing IfMissingFor(std::string_view name) {
  return IsUtf8(name) ? IfMissing::kWarn : IfMissing::kIgnore;
}

}  // namespace

Result<std::string> ReadWavefrontText(ByteView bytes) {
  DB_ASSIGN(std::string text, NormalizeText(bytes));
  // DOS and some exporters end a file with these.
  text.resize(text.find_last_not_of(std::string_view("\0\x1A", 2)) + 1);
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    return Error(codes::kModelInvalid, "this is binary data, not a Wavefront text file",
                 "export the model again, or add the file to `ignore` if it is not a model",
                 PositionAt(text, zero));
  }
  for (size_t slash = text.find('\\'); slash != std::string::npos;) {
    const size_t start = text.find_last_of("\n\r", slash) + 1;
    const size_t end = text.find('\n', slash);
    if (end == std::string::npos) break;
    const std::string_view line = TrimBlanks(std::string_view(text).substr(start, end - start));
    // A comment or a name may end with a Windows folder.
    if (line.ends_with('\\') && line.find_first_of("#:") == std::string_view::npos) {
      text[&line.back() - text.data()] = ' ';
      text[end] = kJoinedBreak;
    }
    slash = text.find('\\', end);
  }
  return text;
}

Position Statement::PositionOf(std::string_view piece) const {
  std::string before(line.data(), piece.data());
  std::ranges::replace(before, kJoinedBreak, '\n');
  const Position within = PositionAt(before, before.size());
  return {at.line + within.line - 1, within.column};
}

std::optional<Statement> StatementReader::Next() {
  while (!rest_.empty()) {
    Statement statement{.line = rest_.substr(0, rest_.find('\n')), .at = {line_, 1}};
    rest_.remove_prefix(std::min(statement.line.size() + 1, rest_.size()));
    const bool is_continued = statement.line.find(kJoinedBreak) != std::string_view::npos;
    line_ += 1 + (is_continued ? std::ranges::count(statement.line, kJoinedBreak) : 0);
    std::string_view words = statement.line;
    const std::string_view keyword = TakeWord(words);
    if (keyword.empty() || keyword.starts_with('#')) continue;
    statement.keyword = AsciiLower(keyword);
    statement.arguments = TrimBlanks(WithoutComment(words, HoldsName(statement.keyword)));
    return statement;
  }
  return std::nullopt;
}

std::string_view TakeWord(std::string_view& rest) {
  rest = TrimBlanks(rest);
  size_t length = 0;
  while (length < rest.size() && !IsBlank(rest[length])) ++length;
  const std::string_view word = rest.substr(0, length);
  rest.remove_prefix(length);
  return word;
}

std::optional<double> ParseNumber(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool whole = error == std::errc() && end == word.data() + word.size();
  if (!whole || !(std::abs(value) <= std::numeric_limits<float>::max())) return std::nullopt;
  return value;
}

bool IsUtf8(std::string_view name) { return FindInvalidUtf8(name) == std::string_view::npos; }

Diagnostic NotUtf8(std::string_view name, std::string_view harm, Position at) {
  return Warning(
      codes::kTextEncoding,
      fmt::format("'{}' is in another encoding than UTF-8, so {}", Printable(name), harm),
      "save the OBJ and its MTL as UTF-8", at);
}

std::vector<std::string_view> LibraryNames(std::string_view arguments) {
  std::vector<std::string_view> names;
  const char* start = nullptr;
  while (!arguments.empty()) {
    const std::string_view word = TakeWord(arguments);
    if (start == nullptr) start = word.data();
    if (arguments.empty() || word.ends_with('"') || AsciiLower(word).ends_with(".mtl")) {
      const std::string_view name = Unquote({start, word.data() + word.size()});
      if (!name.empty()) names.push_back(name);
      start = nullptr;
    }
  }
  return names;
}

std::optional<TextureMap> ParseTextureMap(const Statement& statement) {
  const auto* keyword = std::ranges::find(kMapKeywords, statement.keyword, &MapKeyword::keyword);
  if (keyword == std::end(kMapKeywords)) return std::nullopt;
  TextureMap map{.slot = keyword->slot};
  std::string_view rest = statement.arguments;
  while (TakeOption(rest, map)) {
  }
  map.name = Unquote(TrimBlanks(rest));
  // Blender writes "." for an image that was never saved.
  if (map.name.empty() || map.name == ".") return std::nullopt;
  return map;
}

Result<std::vector<Mention>> ObjMentions(ByteView bytes) {
  DB_ASSIGN(const std::string text, ReadWavefrontText(bytes));
  std::vector<Mention> mentions;
  StatementReader reader(ThroughLastLibrary(text));
  while (const std::optional<Statement> statement = reader.Next()) {
    if (statement->keyword != "mtllib") continue;
    for (const std::string_view name : LibraryNames(statement->arguments)) {
      mentions.push_back({{.kind = LinkKind::kInclude,
                           .name = std::string(name),
                           .at = statement->PositionOf(name),
                           .if_missing = IfMissingFor(name),
                           .role = std::string(kMtlRole)},
                          static_cast<size_t>(name.data() - text.data()),
                          name.size()});
    }
  }
  return mentions;
}

Result<std::vector<Mention>> MtlMentions(ByteView bytes) {
  DB_ASSIGN(const std::string text, ReadWavefrontText(bytes));
  std::vector<Mention> mentions;
  StatementReader reader(text);
  while (const std::optional<Statement> statement = reader.Next()) {
    const std::optional<TextureMap> map = ParseTextureMap(*statement);
    if (!map) continue;
    mentions.push_back({ImageRequest(std::string(map->name), statement->PositionOf(map->name),
                                     IfMissingFor(map->name)),
                        static_cast<size_t>(map->name.data() - text.data()), map->name.size()});
  }
  return mentions;
}

}  // namespace databuild::model
