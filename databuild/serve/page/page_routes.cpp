#include <charconv>

#include "databuild/serve/page/page_api.h"
#include "databuild/serve/page/web_files.h"

namespace databuild::serve {
namespace {

Result<HttpReply> WebFile(const std::string& name) {
  const auto found = WebFiles().find(name);
  if (found == WebFiles().end())
    return Error(codes::kNoSuchRoute, "the page has no file '" + name + "'", "open /");
  const std::string type = name.ends_with(".js")    ? "text/javascript"
                           : name.ends_with(".css") ? "text/css"
                           : name.ends_with(".svg") ? "image/svg+xml"
                                                    : "text/html";
  return HttpReply{type + "; charset=utf-8", Bytes(found->second), Hash128(found->second).Hex()};
}

}  // namespace

Handler InJson(std::function<Result<Json>(const HttpRequest&)> answer) {
  return [answer = std::move(answer)](const HttpRequest& request) -> Result<HttpReply> {
    DB_ASSIGN(const Json json, answer(request));
    return HttpReply::Of(json);
  };
}

uint32_t NumberIn(const HttpRequest& request, const std::string& name) {
  const std::string text = request.Query(name);
  uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

void AddPageRoutes(HttpServer& server, LiveBuild& build, Blobs& blobs) {
  server.Get("/", [](const HttpRequest&) { return WebFile("index.html"); });
  server.Get("/page/*", [](const HttpRequest& request) { return WebFile(request.rest); });
  AddProjectRoutes(server, build);
  AddFormRoutes(server, build);
  AddPreviewRoutes(server, build, blobs);
  AddPackageRoutes(server, build, blobs);
}

}  // namespace databuild::serve
