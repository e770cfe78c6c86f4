#include "databuild/serve/page/forms/field_editor.h"
#include "databuild/serve/page/forms/setting_editor.h"
#include "databuild/serve/page/page_api.h"

namespace databuild::serve {

void AddFormRoutes(HttpServer& server, LiveBuild& build) {
  const auto history = std::make_shared<EditHistory>();
  server.Get("/api/fields", InJson([&build](const HttpRequest& request) {
               const Result<Json> at = ParseJson(request.Query("at"));
               return FieldEditor::Read(build, request.Query("path"), at.ok() ? *at : Json(),
                                        NumberIn(request, "skip"));
             }));
  server.Post("/api/set", InJson([&build, history](const HttpRequest& request) {
                return FieldEditor::Set(build, *history, request.body);
              }));
  server.Get("/api/settings", InJson([&build](const HttpRequest& request) {
               return ReadSettingsForm(build, request.Query("path"), request.Query("target"));
             }));
  server.Post("/api/settings", InJson([&build, history](const HttpRequest& request) {
                return SetSetting(build, *history, request.body);
              }));
  server.Post("/api/undo", InJson([&build, history](const HttpRequest&) {
                return history->Undo(*build.project());
              }));
  server.Post("/api/redo", InJson([&build, history](const HttpRequest&) {
                return history->Redo(*build.project());
              }));
}

}  // namespace databuild::serve
