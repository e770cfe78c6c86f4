#include "repository/entry.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

namespace databuild::repository {
namespace {

constexpr size_t kLongestPath = 1024;
// Leaves room for `.meta`.
constexpr size_t kLongestSegment = 250;
constexpr size_t kLongestName = 32;
constexpr size_t kLongestUserName = 128;

bool IsPrintable(std::string_view text) { return Printable(text) == text; }

const char* FaultOfPath(std::string_view path) {
  if (!IsPrintable(path) || path.find('\\') != std::string_view::npos)
    return "it holds a backslash, a control character or bytes that are not UTF-8";
  if (path.size() > kLongestPath) return "it is longer than 1,024 bytes";
  for (const std::string_view segment : Split(path, '/')) {
    if (segment.empty() || segment == "..") return "it leaves the workspace";
    if (segment.starts_with('.')) return "a part of it starts with a dot";
    if (segment.size() > kLongestSegment) return "a part of it is longer than 250 bytes";
  }
  const std::string lower = AsciiLower(path);
  if (lower.ends_with(".key")) return "it is a key, which everyone who can read would get";
  return lower.ends_with(".meta") ? "a sidecar goes with its asset" : nullptr;
}

}  // namespace

Status CheckPath(std::string_view path) {
  const char* fault = FaultOfPath(path);
  if (fault == nullptr) return {};
  return Error(codes::kBadPath,
               fmt::format("a repository cannot hold '{}': {}", path.substr(0, 200), fault),
               "name a file inside the project, or rename this one");
}

Status CheckName(std::string_view what, std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
  };
  const auto is_allowed = [&](char c) {
    return is_plain(c) || std::string_view("._-/+").find(c) != std::string_view::npos;
  };
  if (!name.empty() && name.size() <= kLongestName && is_plain(name[0]) &&
      std::ranges::all_of(name, is_allowed)) {
    return {};
  }
  return Error(
      codes::kBadName, fmt::format("'{}' cannot name a {}", name.substr(0, 200), what),
      "use at most 32 characters and no spaces: a letter or digit, then those and . _ - / +");
}

Status CheckUserName(std::string_view name) {
  if (!name.empty() && name.size() <= kLongestUserName && IsPrintable(name)) return {};
  return Error(codes::kBadName, fmt::format("'{}' cannot name a user", name.substr(0, 200)),
               "use 1 to 128 bytes of UTF-8, with no control character");
}

Status CheckEmail(std::string_view address) {
  const auto is_allowed = [](char c) {
    return c > ' ' && c <= '~' && std::string_view("<>()[],;:\\\"").find(c) == std::string::npos;
  };
  if (std::ranges::count(address, '@') == 1 && !address.starts_with('@') &&
      !address.ends_with('@') && address.size() < 255 && std::ranges::all_of(address, is_allowed)) {
    return {};
  }
  return Error(codes::kBadName, fmt::format("'{}' is not an email address", address.substr(0, 200)),
               "write NAME@DOMAIN, in ASCII");
}

}  // namespace databuild::repository
