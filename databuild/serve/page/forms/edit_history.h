#pragma once
#include <deque>
#include <mutex>

#include "core/json.h"
#include "databuild/serve/live/live_project.h"

namespace databuild::serve {

/// Saves the page's edits to sources and sidecars: through a workspace's journal, or else with a
/// history of its own. Paths are from the assets folder. Any thread may call any method.
class EditHistory {
 public:
  /// Fails for a path that is not, or that a link leads out of, the assets folder's own.
  static Result<std::string> OnDisk(const LiveProject& live, const std::string& path);
  /// A sidecar that is absent is empty, and writing an empty one removes it.
  static Result<Bytes> Read(const LiveProject& live, const std::string& path);
  /// Fails as codes::kStale unless `bytes` are those that the request's `if_digest` names.
  static Status CheckFresh(const Json& request, const std::string& path, ByteView bytes);

  /// Fails as codes::kStale unless the file still holds `before`. Gives `{"digest"}`, of `after`.
  Result<Json> Write(const LiveProject& live, const std::string& path, Bytes before,
                     ByteView after);
  /// These two give `{"paths"}`.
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
