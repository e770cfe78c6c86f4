// Reads what a Link depends on in both ways, and copies a reference out of it.
#include "builders/derived_builder.h"

namespace {

using databuild::Json;

class LinkBuilder final : public databuild::DerivedBuilder {
  databuild::Status Transform(Json& data, databuild::DerivedContext& context) const override {
    DB_ASSIGN(const Json metal, context.Dependency(data["metal"]));
    data.Set("hardness", metal["hardness"]);
    data.Set("note", metal["note"]);
    if (data["twin"].is_null()) return {};
    DB_ASSIGN(const databuild::ByteView source, context.DependencyBytes(data["twin"]));
    data.Set("twin_source", std::string(source));
    return {};
  }
};

}  // namespace

DATABUILD_PLUGIN(builders) { builders["Link"] = std::make_unique<LinkBuilder>(); }
