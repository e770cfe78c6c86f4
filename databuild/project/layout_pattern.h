#pragma once
#include <optional>
#include <string>

#include "databuild/project/project.h"

namespace databuild {

/// A rule's pattern that holds `{locale}`, `{region}` or `{platform}`. It makes specializations of
/// the files of an existing layout, such as `po/{locale}.po` or `voice/{locale}/**`.
class LayoutPattern {
 public:
  /// Nullopt for a pattern that has no placeholder. `project` must outlive it.
  static Result<std::optional<LayoutPattern>> Parse(const Project& project, std::string pattern);

  /// When `name` matches, sets its tags in `specialization` and makes it the base name: a folder
  /// that was a placeholder is dropped, and any other value becomes its placeholder.
  bool Apply(std::string& name, Specialization& specialization) const;

 private:
  bool Substitute(size_t axis, std::string& name, Specialization& specialization) const;

  std::vector<const Axis*> axes_;
  Glob glob_;
};

}  // namespace databuild
