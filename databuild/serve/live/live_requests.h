// The protocol's questions that need the graph. Each has two answers, which must agree: a build's,
// and a preview's for while builds are held up.
#pragma once
#include "core/json.h"
#include "databuild/serve/live/live_build.h"

namespace databuild::serve {

struct ServedAsset {
  ManifestEntry entry;
  /// As an export names it.
  std::string file;
};

/// `word` is a path or a GUID, or else the name of an exported file.
Result<ServedAsset> RequestAsset(LiveBuild& build, const std::string& word);
/// The body of `POST /build`, and its reply.
Result<Json> RequestBuild(LiveBuild& build, const Json& body);
Result<std::vector<std::string>> RequestPackageNames(LiveBuild& build);
/// Builds nothing.
Result<Json> RequestMembers(LiveBuild& build, const std::string& package);

}  // namespace databuild::serve
