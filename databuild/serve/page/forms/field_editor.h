#pragma once
#include <deque>
#include <mutex>

#include "core/json.h"
#include "databuild/serve/live/live_build.h"

namespace databuild::serve {

/// Edits structured assets' sources: through a workspace's journal, or else with a history of its
/// own. Any thread but the build's may call any method.
class FieldEditor {
 public:
  /// True for the JSON source of a declared type, a material or a package.
  static bool Takes(const LiveProject& live, const std::string& path);

  /// `{"digest", "total", "fields"}`: some of the file's values, in order, from number `skip`. Each
  /// has its `field`, `kind`, and `text`, which keeps digits that JavaScript's numbers would lose.
  static Result<Json> Read(const LiveProject& live, const std::string& path, size_t skip);
  /// Takes `path`, `field`, `if_digest`, and `json`: a value's text, or absent to remove the field.
  /// These three give `{"paths"}`.
  Result<Json> Set(const LiveProject& live, const Json& request);
  Result<Json> Undo(const LiveProject& live) { return Travel(live, "undo", done_, undone_); }
  Result<Json> Redo(const LiveProject& live) { return Travel(live, "redo", undone_, done_); }

 private:
  /// How to reverse a write.
  struct Step {
    std::string path;
    Digest written;
    Bytes replaced;
  };

  Result<Json> Travel(const LiveProject& live, const std::string& verb, std::deque<Step>& from,
                      std::deque<Step>& to);

  std::mutex mutex_;  // Guards all below, and makes each read and its write one step.
  std::deque<Step> done_;
  std::deque<Step> undone_;
};

}  // namespace databuild::serve
