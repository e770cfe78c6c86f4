#include "builders/built_in/built_in.h"

#include "builders/atlas/atlas_builder.h"
#include "builders/command/command_builder.h"
#include "builders/font/font_builder.h"
#include "builders/material/material_builder.h"
#include "builders/model/model_builder.h"
#include "builders/package/package_builder.h"
#include "builders/raw/raw_builder.h"
#include "builders/shader/shader_builder.h"
#include "builders/sound/sound_builder.h"
#include "builders/strings/strings_builder.h"
#include "builders/texture/texture_builder.h"

namespace databuild {

Result<BuilderRegistry> BuiltInBuilders() {
  BuilderRegistry registry;
  for (const auto make : {MakeRawBuilder, MakeTextureBuilder, MakeModelBuilder, MakeShaderBuilder,
                          MakeMaterialBuilder, MakeSoundBuilder, MakeStringsBuilder,
                          MakePackageBuilder, MakeAtlasBuilder, MakeFontBuilder}) {
    DB_TRY(registry.Add(make()));
  }
  return registry;
}

Status AddCommandBuilder(const Json& json, const std::string& folder, std::chrono::seconds timeout,
                         KnownDigests& digests, BuilderRegistry& registry) {
  DB_ASSIGN(CommandSpec spec, ReadCommandSpec(json, timeout));
  DB_ASSIGN(std::unique_ptr<Builder> builder, MakeCommandBuilder(std::move(spec), folder, digests));
  return registry.Add(std::move(builder));
}

}  // namespace databuild
