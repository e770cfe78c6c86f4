// Commands that read compiled assets first build them, so that nothing old passes for new.
#pragma once
#include "databuild/cli/session.h"
#include "databuild/driver/build.h"

namespace databuild {

/// Locks the project and builds what `request` names, or else all, in the session's configurations
/// unless it has its own. The farm's flags apply.
Result<BuildReport> BuildNow(Session& session, BuildObserver& progress, BuildRequest request);

/// Prints the errors of a build that had its manifest withheld, and says so.
Status RefuseWithheld(const BuildReport& report);
void PrintErrors(const BuildReport& report);

/// The manifest that a build made. It gives up the lock, as the reader of a command's output may
/// run another.
Result<ManifestReader> ManifestOf(Session& session, ByteView root);

struct LooseBuild {
  /// Of the whole configuration.
  Digest manifest;
  LooseFiles files;
  /// Some assets of a development build have failed.
  bool failed = false;
};

/// Takes the session's one configuration through the exit. `executables` go out with it. Without
/// `needs_bytes`, a development build's assets may stay on the farm.
Result<LooseBuild> BuildLooseFiles(Session& session, BuildObserver& progress, bool needs_bytes,
                                   const std::vector<std::string>& executables = {});

}  // namespace databuild
