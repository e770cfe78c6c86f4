// A synced folder's `assets/`: the files that a loader asks for by name, made there from the blobs.
#pragma once

#include "databuild/playtest/sync_target.h"
#include "databuild/serve/frozen_source.h"

namespace databuild::serve {

/// Lists each name with every digest that a sync may have left there. A file is ours when it has
/// one of them.
inline constexpr std::string_view kNamedRecord = ".databuild-assets";

/// In the order of the steps.
struct NamedPlan {
  /// The record as it is now. An empty one is no file.
  Bytes record;
  /// The record while files change: of the old and the new, so that a sync may stop anywhere.
  Bytes record_during;
  /// Outdated files that stand where a new one goes.
  std::vector<std::string> in_the_way;
  /// Models are last, so that their images are there.
  std::vector<LocalCopy> copies;
  std::vector<std::string> outdated;
  Bytes record_after;
};

/// Changes nothing. Fails when a file that is not ours has a name that is needed.
Result<NamedPlan> PlanNamedFiles(const FrozenSource& source, const Listing& there,
                                 SyncTarget& target);

}  // namespace databuild::serve
