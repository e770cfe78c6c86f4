#include "databuild/serve/page/previews/texture_reader.h"

#include "builders/image_uses.h"
#include "builders/texture/decode.h"
#include "core/wire.h"
#include "databuild/graph/job_inputs.h"
#include "databuild/serve/page/previews/compiled_asset.h"

namespace databuild::serve {
namespace {

// What a task of the build leaves for the slow part.
struct TextureInputs {
  CompiledResult result;
  uint64_t source_bytes = 0;
  std::string source_key;
  /// The source from the cache, or else the builder and the job that make it.
  SharedContainer source;
  const Builder* builder = nullptr;
  Job job;
};

const Asset* CoverOf(const CompiledForTarget& user) {
  if (user.asset->traits->type == kTextureType) return nullptr;
  for (const CompiledForTarget::Texture& texture : user.textures) {
    if (texture.asset->Use() != kDataUse && texture.asset->Use() != kNormalUse)
      return texture.asset;
  }
  return user.textures.empty() ? nullptr : user.textures[0].asset;
}

Status PrepareSourceJob(Graph& graph, const CompiledForTarget& compiled, TextureInputs& inputs) {
  const Builder& builder = graph.BuilderOf(*compiled.asset);
  const Configuration& configuration = compiled.configuration;
  const Settings options = builder.Options({.texture = "rgba"}, configuration.environment);
  DB_ASSIGN(Job job, MakeCompileJob(graph, *compiled.asset, options, configuration.target.name));
  uint64_t memory = 0;
  for (const InputFile& file : job.files)
    memory += builder.Estimate(file.bytes, file.bytes.size(), options).memory_bytes;
  if (memory > graph.project.memory_budget) return {};
  job.settings.Set("max_size", int64_t{0});
  job.settings.Set("max_mips", int64_t{inputs.result.facts.Int("mips") > 1 ? 0 : 1});
  inputs.builder = &builder;
  inputs.job = std::move(job);
  return {};
}

// A web target's file is one strip of all the images, which is how a container's level lies too.
Result<texture::Container> ReadCompiledTexture(ByteView bytes, const Settings& facts) {
  if (texture::IsContainer(bytes)) return texture::ReadContainer(bytes);
  const auto fact = [&](std::string_view name) { return static_cast<uint32_t>(facts.Int(name)); };
  std::vector<Diagnostic> reported_by_the_build;
  DB_ASSIGN(texture::Image strip, texture::DecodeImage(bytes, reported_by_the_build));
  texture::Container container{{fact("width"), fact("height")}, {fact("faces"), fact("layers")}};
  container.format = {strip.hdr ? texture::Encoding::kRgba16F : texture::Encoding::kRgba8,
                      facts.String("color_space") == "srgb"};
  if (strip.pixels.size() != container.format.BytesFor(container.size) * container.shape.images())
    return texture::Corrupt("compiled", "it is not of the size that its facts give");
  container.levels.push_back(std::move(strip.pixels));
  return container;
}

}  // namespace

Result<OpenedTexture> TextureReader::Open(const std::string& word, const std::string& target,
                                          Wanted wanted) {
  TextureInputs inputs;
  // It owns the builder.
  std::shared_ptr<const LiveProject> project;
  DB_TRY(build_.Run([&](Engine& engine, LiveSet&) -> Status {
    project = build_.project();
    const auto compile = [&](const std::string& name) {
      return CompileForTarget(engine, project->configuration, name, target);
    };
    DB_ASSIGN(CompiledForTarget compiled, compile(word));
    if (const Asset* cover = wanted == Wanted::kCover ? CoverOf(compiled) : nullptr) {
      DB_ASSIGN(compiled, compile(cover->guid().ToString()));
    }
    if (compiled.asset->traits->type != kTextureType || !compiled.ok())
      return Error(codes::kAssetFailed, "this is not a texture that builds", "see its diagnostics")
          .In(word);
    const CompiledRow& row = *compiled.row;
    inputs = {row.result, compiled.asset->TreeBytes(),
              Encode(row.source_hash, row.result.facts.Int("mips") > 1)};
    if (wanted != Wanted::kWithSource) return {};
    inputs.source = cache_.Find(inputs.source_key);
    return inputs.source != nullptr ? Status() : PrepareSourceJob(engine.graph, compiled, inputs);
  }));

  const CompiledResult& result = inputs.result;
  const auto read_compiled = [&]() -> Result<texture::Container> {
    DB_ASSIGN(const auto store, blobs_.StoreWith(result.digest, result.size));
    DB_ASSIGN(const Bytes bytes, store->Get(result.digest));
    return ReadCompiledTexture(bytes, result.facts);
  };
  const auto read_source = [&]() -> Result<texture::Container> {
    DB_ASSIGN(const CompileOutput exact, inputs.builder->Compile(inputs.job));
    return texture::ReadContainer(exact.bytes);
  };
  OpenedTexture opened{result.facts, nullptr, inputs.source, inputs.source_bytes};
  // One strip may be a cube or an array, so the facts are in its key.
  DB_ASSIGN(opened.compiled, cache_.FindOrMake(Encode(result.digest, result.facts), read_compiled));
  if (inputs.builder != nullptr) {
    DB_ASSIGN(opened.source, cache_.FindOrMake(inputs.source_key, read_source));
  }
  return opened;
}

}  // namespace databuild::serve
