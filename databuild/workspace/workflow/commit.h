#pragma once
#include "databuild/driver/engine.h"
#include "databuild/workspace/edits.h"

namespace databuild {

struct Committed {
  /// Its id is 0 when the build refused it.
  repository::CommitInfo commit;
  /// From the assets folder.
  Paths paths;
  size_t compiled = 0;
  std::vector<Diagnostic> diagnostics;
};

/// Commits the changes at or below `words`, or all of them. First it builds what they affect, as
/// the branch would be with them and without the other local changes. The caller has pulled.
Result<Committed> CommitChanges(Engine& engine, const OpenProject& open, const Paths& words,
                                const std::string& message);

/// Puts changes on a shelf, unchecked, and leaves the workspace as it is. Returns their paths.
Result<Paths> Shelve(Workspace& copy, const OpenProject& open, const Paths& paths,
                     const std::string& name, const std::string& message);

}  // namespace databuild
