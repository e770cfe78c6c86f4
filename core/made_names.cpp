#include "core/made_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/digest.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr std::string_view kVariantMark = "#as-";
constexpr size_t kLongestName = 255;
constexpr size_t kLongestSuffix = 16;
constexpr size_t kKeptOfLongName = 200;

bool IsAsciiLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
bool IsAsciiWord(char c) { return IsAsciiLetter(c) || (c >= '0' && c <= '9'); }

// A # is ours when it follows a file's suffix. `C#/take#2.png` has none of ours.
size_t FirstMark(std::string_view path) {
  for (size_t at = path.find('#'); at != std::string_view::npos; at = path.find('#', at + 1)) {
    size_t start = at;
    while (start > 0 && IsAsciiWord(path[start - 1])) --start;
    const std::string_view word = path.substr(start, at - start);
    if (start > 0 && path[start - 1] == '.' && std::ranges::any_of(word, IsAsciiLetter)) return at;
  }
  return std::min(path.find(kVariantMark), path.size());
}

}  // namespace

std::string VariantName(std::string_view original, std::string_view use) {
  return fmt::format("{}{}{}", original, kVariantMark, use);
}

std::string_view OriginalName(std::string_view name) {
  const size_t mark = name.rfind('#');
  const bool is_variant = mark != std::string_view::npos &&
                          name.substr(mark).starts_with(kVariantMark) &&
                          name.find_first_of("./", mark) == std::string_view::npos;
  return is_variant ? name.substr(0, mark) : name;
}

std::string LoosePath(std::string_view asset_path) {
  if (asset_path.starts_with("#shader/")) return fmt::format("_{}", asset_path.substr(1));
  const size_t mark = FirstMark(asset_path);
  std::string path(asset_path.substr(0, mark));
  for (const char c : asset_path.substr(mark)) {
    const bool plain = IsAsciiWord(c) || static_cast<uint8_t>(c) >= 0x80 ||
                       std::string_view("-._/").find(c) != std::string_view::npos;
    path += c == '#' ? "~" : plain ? std::string(1, c) : fmt::format("~{:02X}", c);
  }
  return path;
}

std::string_view LooseSuffix(std::string_view loose_path, std::string_view suffix) {
  if (suffix != "webp") return suffix;
  const std::string lower = AsciiLower(loose_path);
  const std::string_view ending =
      std::string_view(lower).substr(std::min(lower.rfind('.'), lower.size()));
  for (const std::string_view own : {".exr", ".hdr", ".ktx2"}) {
    const bool is_variant = ending.starts_with(fmt::format("{}~{}", own, kVariantMark.substr(1))) &&
                            ending.find('/') == std::string_view::npos;
    if (ending == own || is_variant) return own.substr(1);
  }
  return suffix;
}

std::string LooseFile(std::string_view loose_path, std::string_view suffix) {
  suffix = LooseSuffix(loose_path, suffix);
  const bool has_suffix =
      suffix.empty() || AsciiLower(loose_path).ends_with(fmt::format(".{}", suffix));
  return ShortenNames(has_suffix ? std::string(loose_path)
                                 : fmt::format("{}.{}", loose_path, suffix));
}

std::string ShortenNames(std::string_view path) {
  std::vector<std::string> names;
  for (const std::string_view name : Split(path, '/')) {
    if (name.size() <= kLongestName) {
      names.emplace_back(name);
      continue;
    }
    size_t kept = kKeptOfLongName;
    while (kept > 0 && (name[kept] & 0xC0) == 0x80) --kept;
    const std::string_view suffix = name.substr(std::min(name.rfind('.'), name.size()));
    names.push_back(fmt::format("{}-{:016x}{}", name.substr(0, kept), Hash64(name),
                                suffix.size() <= kLongestSuffix ? suffix : ""));
  }
  return Join(names, "/");
}

}  // namespace databuild
