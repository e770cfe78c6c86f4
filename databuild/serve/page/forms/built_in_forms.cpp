#include "databuild/serve/page/forms/built_in_forms.h"

#include <algorithm>

#include "builders/builder.h"
#include "schema/load_schema.h"

namespace databuild::serve {
namespace {

constexpr const char* kFormsSchema = R"ddl(
class MaterialKeys {
  array<ref<Shader>> shaders @description("At most one for each stage.");
  map<string, ref<Texture>> textures @description("By the names that the shaders give them.");
  map<string, string> defines
      @description("Macros for its shaders. false leaves one undefined.");
}
class PackageKeys {
  @required array<string> roots @description("Paths or globs. What they refer to ships too.");
  string ships @description("The release date, as YYYY-MM-DD.");
  string key @description("The name of the key that encrypts it.");
  array<string> private @description("Paths or globs that nothing which ships sooner may use.");
  array<string> secrets @description("Words that nothing which ships sooner may hold.");
  array<string> allow @description("Phrases and paths in which those words do not count.");
}
asset Material = 0x10 { MaterialKeys; }
asset Package = 0x11 { PackageKeys; }
)ddl";

}  // namespace

const schema::Schema& BuiltInForms() {
  static const schema::Schema kForms =
      *schema::CompileSchema({{"forms.ddl", kFormsSchema}}, {"Shader", "Texture"});
  return kForms;
}

const schema::AssetType* FindBuiltInForm(TypeId type) {
  if (type != kMaterialType && type != kPackageType) return nullptr;
  return &*std::ranges::find(BuiltInForms().assets, type == kMaterialType ? "Material" : "Package",
                             &schema::AssetType::short_name);
}

std::string ControlOfBuiltInText(const schema::Field& field) {
  if (field.name == "defines") return "literal";
  return field.name == "roots" || field.name == "private" ? "pattern" : "string";
}

}  // namespace databuild::serve
