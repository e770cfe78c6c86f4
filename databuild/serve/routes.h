// Each adds routes to a server, which must stop before the other arguments go.
#pragma once
#include "databuild/serve/blobs.h"
#include "databuild/serve/live/live_build.h"

namespace databuild::serve {

/// The live source: docs/serve.md, "The protocol".
void AddLiveRoutes(HttpServer& server, LiveBuild& build, Blobs& blobs);

/// Assertions and load times. `manifest` gives the root in which to look a GUID up.
void AddFeedbackRoutes(HttpServer& server,
                       std::function<std::shared_ptr<const LiveProject>()> project,
                       std::function<Bytes()> manifest, Blobs& blobs);

/// `/`, and all under `/page/` and `/api/`.
void AddPageRoutes(HttpServer& server, LiveBuild& build, Blobs& blobs);

}  // namespace databuild::serve
