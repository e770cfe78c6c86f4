#pragma once
#include <string>
#include <vector>

#include "core/glob.h"

namespace databuild {

/// The project's `untracked` patterns: what is neither built nor versioned. As in .gitignore, the
/// last that matches decides, `!` takes a path back, and a final `/` matches only folders.
class Untracked {
 public:
  Status Add(const std::string& pattern);
  /// The caller asks about each folder above `path` first.
  bool Matches(std::string_view path, bool is_folder) const;
  const std::vector<std::string>& patterns() const { return patterns_; }

 private:
  std::vector<std::string> patterns_;
  std::vector<Glob> globs_;
};

/// What the .gitignore files in, below and above `root` say about it, and .git/info/exclude.
Untracked WhatGitIgnores(const std::string& root);

}  // namespace databuild
