// What the page asks for, a group of routes for each part of it. See docs/web-page.md.
#pragma once
#include "databuild/serve/routes.h"

namespace databuild::serve {

void AddProjectRoutes(HttpServer& server, LiveBuild& build);
void AddFormRoutes(HttpServer& server, LiveBuild& build);
void AddPreviewRoutes(HttpServer& server, LiveBuild& build, Blobs& blobs);
void AddPackageRoutes(HttpServer& server, LiveBuild& build, Blobs& blobs);

Handler InJson(std::function<Result<Json>(const HttpRequest&)> answer);

/// A number in the query, or 0.
uint32_t NumberIn(const HttpRequest& request, const std::string& name);

}  // namespace databuild::serve
