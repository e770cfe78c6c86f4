// What failed assets were when they last built. A manifest is a function of the sources, so it
// cannot say. This is kept beside the configuration's history, and is only ever shown to people.
#pragma once
#include <map>

#include "manifests/manifest_history.h"
#include "manifests/manifest_reader.h"

namespace databuild {

struct LastGood {
  /// Without its secrets.
  ManifestEntry entry;
  /// Its type's name, which a later manifest may lack.
  std::string type;
  /// For a part that is in the manifest no longer: the path of the failed asset that took it along.
  std::string lost_with;

  DATABUILD_FIELDS(entry, type, lost_with)
};
using LastGoods = std::map<Guid, LastGood>;

/// Of one build in the history at `history_path`; or, without its time, of the last with that root.
/// An asset that never built has none, and a file that is absent or damaged gives none.
LastGoods ReadLastGoods(const std::string& history_path, const PastManifest& build);

/// Before `manifest` replaces the one at `manifest_path`. It does nothing when no asset has failed,
/// and otherwise reads the shards that differ or hold a failure.
Status RecordLastGoods(const std::string& history_path, const std::string& manifest_path,
                       const ManifestReader& manifest);

}  // namespace databuild
