#include "databuild/serve/page/forms/field_editor.h"
#include "databuild/serve/page/page_api.h"

namespace databuild::serve {

void AddFormRoutes(HttpServer& server, LiveBuild& build) {
  const auto editor = std::make_shared<FieldEditor>();
  server.Get("/api/fields", InJson([&build](const HttpRequest& request) {
               return FieldEditor::Read(*build.project(), request.Query("path"),
                                        NumberIn(request, "skip"));
             }));
  server.Post("/api/set", InJson([&build, editor](const HttpRequest& request) {
                return editor->Set(*build.project(), request.body);
              }));
  server.Post("/api/undo", InJson([&build, editor](const HttpRequest&) {
                return editor->Undo(*build.project());
              }));
  server.Post("/api/redo", InJson([&build, editor](const HttpRequest&) {
                return editor->Redo(*build.project());
              }));
}

}  // namespace databuild::serve
