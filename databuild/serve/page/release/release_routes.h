#pragma once
#include "databuild/serve/page/release/rehearsals.h"

namespace databuild::serve {

/// `/api/release`. The server must stop before the other arguments go.
void AddReleaseRoutes(HttpServer& server, LiveBuild& build, Rehearsals& rehearsals);

}  // namespace databuild::serve
