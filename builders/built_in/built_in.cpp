#include "builders/built_in/built_in.h"

#include <algorithm>
#include <cctype>

#include "builders/command/command_builder.h"
#include "builders/material/material_builder.h"
#include "builders/model/model_builder.h"
#include "builders/package/package_builder.h"
#include "builders/raw/raw_builder.h"
#include "builders/shader/shader_builder.h"
#include "builders/sound/sound_builder.h"
#include "builders/strings/strings_builder.h"
#include "builders/texture/texture_builder.h"
#include "core/text.h"
#include "formats/toml_reader.h"

namespace databuild {
namespace {

std::string PlainSuffix(const std::string& written) {
  return Fold(written.substr(std::min(written.find_first_not_of("*."), written.size())));
}

}  // namespace

Result<BuilderRegistry> BuiltInBuilders() {
  BuilderRegistry registry;
  for (const auto make :
       {MakeRawBuilder, MakeTextureBuilder, MakeModelBuilder, MakeShaderBuilder,
        MakeMaterialBuilder, MakeSoundBuilder, MakeStringsBuilder, MakePackageBuilder}) {
    DB_TRY(registry.Add(make()));
  }
  return registry;
}

Status AddCommandBuilder(const Json& json, const std::string& folder, std::chrono::seconds timeout,
                         BuilderRegistry& registry) {
  DB_ASSIGN(TableReader table, TableReader::Of(json, "command"));
  CommandSpec spec{.output_suffix = "bin"};
  int64_t id = 0;
  int64_t seconds = timeout.count();
  DB_TRY(table.Read("type", spec.type));
  DB_TRY(table.Read("id", id, kFirstDeclaredType, Guid::kMaxType));
  DB_TRY(table.Read("suffixes", spec.suffixes));
  DB_TRY(table.Read("feeder_suffixes", spec.feeder_suffixes));
  DB_TRY(table.Read("output_suffix", spec.output_suffix));
  DB_TRY(table.Read("owner", spec.owner));
  DB_TRY(table.Read("run", spec.run));
  DB_TRY(table.Read("scan", spec.scan));
  DB_TRY(table.Read("inputs", spec.inputs));
  DB_TRY(table.Read("tool_files", spec.tool_files));
  std::optional<bool> check_inputs;
  DB_TRY(table.Read("check_inputs", check_inputs));
  spec.check_inputs = check_inputs.value_or(true);
  DB_TRY(table.Read("timeout", seconds, 1, 86'400));
  DB_TRY(table.RefuseUnknownKeys());
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (spec.type.empty() || !std::ranges::all_of(spec.type, is_word) || id == 0 ||
      spec.run.size() < 2 || spec.output_suffix.find('/') != std::string::npos) {
    return Error(
        codes::kBadCommand,
        "a command needs a one-word `type`, an `id`, and `run` as an array of words",
        R"(write, for example, type = "NavMesh", id = 0x200, run = ["tools/bake", "{input}", "{output}"])");
  }
  for (std::string& suffix : spec.suffixes) suffix = PlainSuffix(suffix);
  for (std::string& suffix : spec.feeder_suffixes) suffix = PlainSuffix(suffix);
  spec.output_suffix = PlainSuffix(spec.output_suffix);
  spec.id = static_cast<TypeId>(id);
  spec.timeout = std::chrono::seconds(seconds);
  DB_ASSIGN(std::unique_ptr<Builder> builder, MakeCommandBuilder(std::move(spec), folder));
  return registry.Add(std::move(builder));
}

}  // namespace databuild
