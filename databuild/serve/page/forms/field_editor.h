#pragma once
#include "databuild/serve/live/live_build.h"
#include "databuild/serve/page/forms/edit_history.h"

namespace databuild::serve {

/// Structured assets' forms. Any thread but the build's may call these.
struct FieldEditor {
  /// True for the JSON source of a declared type, a material or a package.
  static bool Takes(const LiveProject& live, const std::string& path);

  /// `{"digest", "top"}`: the rows of the value that the keys `at` lead to, or of the last on the
  /// way that is there.
  static Result<Json> Read(LiveBuild& build, const std::string& path, const Json& at, size_t skip);
  /// `request` is an `Edit` of form.d.ts, with `path` and `if_digest`.
  static Result<Json> Set(LiveBuild& build, EditHistory& history, const Json& request);
};

}  // namespace databuild::serve
