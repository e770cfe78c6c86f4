#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace databuild {

/// A pattern over asset paths, in any letter case, with `*`, `?`, `[a-z]`, `{a,b}` and `**`. As in
/// .gitignore, one without a `/` before its end matches at any depth, and one that matches a folder
/// matches all below it.
class Glob {
 public:
  static Result<Glob> Parse(std::string_view pattern);
  static bool HasWildcards(std::string_view text);
  /// A pattern that matches just this path.
  static std::string Escape(std::string_view path);

  /// `folded_path` has been through Fold.
  bool Matches(std::string_view folded_path) const;
  /// The same, but not for matching a folder above it.
  bool MatchesWhole(std::string_view folded_path) const;

 private:
  using Segments = std::vector<std::string>;
  std::vector<Segments> alternatives_;
};

bool MatchesAny(const std::vector<Glob>& globs, std::string_view folded_path);

}  // namespace databuild
