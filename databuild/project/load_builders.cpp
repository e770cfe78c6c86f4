#include "databuild/project/load_builders.h"

#include "builders/material/material_builder.h"
#include "builders/model/model_builder.h"
#include "builders/raw/raw_builder.h"
#include "builders/shader/shader_builder.h"
#include "builders/sound/sound_builder.h"
#include "builders/strings/strings_builder.h"
#include "builders/texture/texture_builder.h"

namespace databuild {

Result<BuilderRegistry> LoadBuilders(const Project&) {
  BuilderRegistry registry;
  for (const auto make : {MakeRawBuilder, MakeTextureBuilder, MakeModelBuilder, MakeShaderBuilder,
                          MakeMaterialBuilder, MakeSoundBuilder, MakeStringsBuilder}) {
    DB_TRY(registry.Add(make()));
  }
  return registry;
}

}  // namespace databuild
