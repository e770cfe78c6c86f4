#include "core/glob.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

namespace databuild {
namespace {

constexpr size_t kMaxAlternatives = 256;
constexpr size_t kNone = std::string_view::npos;

size_t CharacterSize(std::string_view text) {
  size_t size = 1;
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;
  return size;
}

std::string_view TakeCharacter(std::string_view& text) {
  const std::string_view character = text.substr(0, CharacterSize(text));
  text.remove_prefix(character.size());
  return character;
}

// Where the class that starts `pattern` closes, or kNone when it starts with no class.
size_t ClassEnd(std::string_view pattern) {
  return pattern.starts_with('[') ? pattern.find(']', 2) : kNone;
}

bool InClass(std::string_view members, std::string_view character) {
  const bool negated = members.size() > 1 && (members[0] == '!' || members[0] == '^');
  if (negated) members.remove_prefix(1);
  while (!members.empty()) {
    const std::string_view low = TakeCharacter(members);
    std::string_view high = low;
    if (members.size() > 1 && members[0] == '-') {
      members.remove_prefix(1);
      high = TakeCharacter(members);
    }
    if (low <= character && character <= high) return !negated;
  }
  return negated;
}

// Consumes one item of the pattern and what it matches of the name.
bool MatchOne(std::string_view& pattern, std::string_view& name) {
  if (pattern.empty()) return false;
  const std::string_view character = TakeCharacter(name);
  if (const size_t end = ClassEnd(pattern); end != kNone) {
    const std::string_view members = pattern.substr(1, end - 1);
    pattern.remove_prefix(end + 1);
    return InClass(members, character);
  }
  const std::string_view item = TakeCharacter(pattern);
  return item == "?" || item == character;
}

// Only the last star is ever retried, so no pattern takes exponential time.
bool MatchSegment(std::string_view pattern, std::string_view name) {
  if (pattern.starts_with('*') && !Glob::HasWildcards(pattern.substr(1))) {
    return name.ends_with(pattern.substr(1));
  }
  bool starred = false;
  std::string_view after_star;
  std::string_view retry;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      starred = true;
      after_star = pattern;
      retry = name;
    } else if (!MatchOne(pattern, name)) {
      if (!starred) return false;
      TakeCharacter(retry);
      pattern = after_star;
      name = retry;
    }
  }
  return pattern.find_first_not_of('*') == kNone;
}

std::string_view TakeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(0, path.find('/'));
  path.remove_prefix(std::min(segment.size() + 1, path.size()));
  return segment;
}

bool MatchPath(const std::vector<std::string>& segments, std::string_view path, bool whole) {
  size_t after_stars = kNone;
  std::string_view retry;
  for (size_t next = 0; next < segments.size() || (whole && !path.empty());) {
    const bool has_more = next < segments.size();
    if (has_more && segments[next] == "**") {
      after_stars = ++next;
      retry = path;
    } else if (path.empty()) {
      return false;
    } else if (has_more && MatchSegment(segments[next], TakeSegment(path))) {
      ++next;
    } else {
      if (after_stars == kNone) return false;
      TakeSegment(retry);
      next = after_stars;
      path = retry;
    }
  }
  return true;
}

// Braces without a comma are plain text.
bool ExpandBraces(const std::string& pattern, std::vector<std::string>& out) {
  for (size_t close = pattern.find('}'); close != kNone; close = pattern.find('}', close + 1)) {
    const size_t open = pattern.rfind('{', close);
    if (open == kNone) continue;
    const std::string body = pattern.substr(open + 1, close - open - 1);
    if (body.find(',') == kNone || body.find('}') != kNone) continue;
    return std::ranges::all_of(Split(body, ','), [&](std::string_view choice) {
      return ExpandBraces(pattern.substr(0, open).append(choice).append(pattern, close + 1), out);
    });
  }
  out.push_back(pattern);
  return out.size() <= kMaxAlternatives;
}

}  // namespace

Result<Glob> Glob::Parse(std::string_view pattern) {
  std::string folded = Fold(pattern);
  std::ranges::replace(folded, '\\', '/');
  std::vector<std::string> expanded;
  if (pattern.empty() || pattern.size() > 4096 || !ExpandBraces(folded, expanded)) {
    return Error(codes::kBadGlob, fmt::format("cannot use the pattern '{:.80}'", pattern),
                 "write 1 to 4096 bytes, with 256 {a,b} combinations at most");
  }
  Glob glob;
  for (const std::string& alternative : expanded) {
    Segments& segments = glob.alternatives_.emplace_back();
    if (alternative.find('/') >= alternative.size() - 1) segments.emplace_back("**");
    for (const std::string_view segment : Split(alternative, '/')) {
      if (!segment.empty() && segment != ".") segments.emplace_back(segment);
    }
  }
  return glob;
}

bool Glob::HasWildcards(std::string_view text) { return text.find_first_of("*?[{") != kNone; }

std::string Glob::Escape(std::string_view path) {
  std::string pattern = path.find('/') == kNone ? "/" : "";
  for (const char c : path) {
    // A brace cannot be quoted, as braces are expanded first.
    pattern += c == '{' ? "?" : HasWildcards({&c, 1}) ? std::string{'[', c, ']'} : std::string{c};
  }
  return pattern;
}

bool Glob::Matches(std::string_view folded_path) const {
  return std::ranges::any_of(alternatives_, [&](const Segments& segments) {
    return MatchPath(segments, folded_path, false);
  });
}

bool Glob::MatchesWhole(std::string_view folded_path) const {
  return std::ranges::any_of(alternatives_, [&](const Segments& segments) {
    return MatchPath(segments, folded_path, true);
  });
}

bool MatchesAny(const std::vector<Glob>& globs, std::string_view folded_path) {
  return std::ranges::any_of(globs, [&](const Glob& glob) { return glob.Matches(folded_path); });
}

}  // namespace databuild
