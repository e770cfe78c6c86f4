#include "databuild/compile/shared_results.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "core/wire.h"
#include "databuild/graph/source_hash.h"
#include "remote/published_indexes.h"

namespace databuild {
namespace {

// Short hashes, as they only choose a message.
struct Outline {
  uint16_t content = 0;
  uint16_t settings = 0;
  uint16_t includes = 0;
  uint16_t whole = 0;
  DATABUILD_FIELDS(content, settings, includes, whole)
};

template <typename T>
uint16_t ShortHash(const T& value) {
  return static_cast<uint16_t>(Hash64(Encode(value)));
}

std::string CompareOutlines(const Outline& ours, const Outline& theirs) {
  if (ours.content != theirs.content) return "its file differs from the published one";
  if (ours.settings != theirs.settings) return "its settings differ from the published ones";
  if (ours.includes != theirs.includes)
    return "a file that it includes differs from the published one";
  if (ours.whole != theirs.whole)
    return "a dependency or a reference differs from the published one";
  return "the published build had these inputs, and failed or left out this asset";
}

// Empty when someone has published with this compiler.
std::string ExplainCompiler(const Graph& graph, const Compiler& compiler) {
  const std::string& type = graph.builders.Find(compiler.type)->info().type;
  const PublishedCompiler* nearest = nullptr;
  for (const std::unique_ptr<IndexReader>& index : graph.cache.published->indexes()) {
    for (const PublishedCompiler& published : index->root().compilers) {
      if (published.hash == compiler.hash) return "";
      if (published.builder.type != type) continue;
      if (nearest == nullptr || published.builder.versions == compiler.versions)
        nearest = &published;
    }
  }
  if (nearest == nullptr) return fmt::format("no {} has been published", type);
  if (nearest->builder.versions != compiler.versions) {
    return fmt::format("the publisher's {} builder differs: {}", type,
                       DescribeVersions(compiler.versions, nearest->builder.versions));
  }
  return "nobody has published for this configuration; since the published one, " +
         Join(Differences("the compiler option ", nearest->options, compiler.options), " and ");
}

}  // namespace

std::string ExplainMiss(const Graph& graph, const Hash& key, const Compiler& compiler,
                        const Asset& asset) {
  PublishedIndexes& published = *graph.cache.published;
  published.Wait();
  if (!published.answered()) return "the farm could not be used";
  if (published.indexes().empty()) {
    return fmt::format("nothing is published for the project '{}' on '{}', or on its main branch",
                       graph.cache.farm.settings().project, published.branch());
  }
  if (std::string cause = ExplainCompiler(graph, compiler); !cause.empty()) return cause;
  for (const std::unique_ptr<IndexReader>& index : published.indexes()) {
    if (!index->HasShardOf(key)) {
      return "a part of the published index was evicted or damaged";
    }
  }
  if (asset.traits->target_settings.contains(compiler.target))
    return fmt::format("no published build has it with its settings for '{}'", compiler.target);
  const IndexEntry ours = OutlineOf(asset);
  const std::optional<Bytes> theirs = published.Find(ours.key);
  if (!theirs) return "no published build has this asset";
  return CompareOutlines(*Decode<Outline>(ours.value),
                         Decode<Outline>(*theirs).value_or(Outline{}));
}

Bytes EncodeSharedResult(const CompiledResult& result) { return Encode(result, result.references); }

std::optional<CompiledResult> DecodeSharedResult(ByteView bytes) {
  CompiledResult result;
  if (!WireReader(bytes).Read(result, result.references).done() || !result.ok())
    return std::nullopt;
  return result;
}

IndexEntry OutlineOf(const Asset& asset) {
  return {Hash128(Encode('o', asset.key)),
          Encode(Outline{ShortHash(asset.InputAt(0).digest), ShortHash(asset.traits->settings),
                         ShortHash(IncludeHash(asset)), ShortHash(asset.source_hash)})};
}

Status RememberLender(const Project& project, const RemoteSettings& settings) {
  return WriteFileIfChanged(project.state().Lender(), settings.identity.empty()
                                                          ? Encode(settings)
                                                          : Encode(settings, settings.identity));
}

std::optional<RemoteSettings> LastLender(const Project& project) {
  const Result<Bytes> bytes = ReadFile(project.state().Lender());
  if (!bytes.ok()) return std::nullopt;
  RemoteSettings settings;
  WireReader reader(*bytes);
  if (reader.Read(settings).has_more()) reader.Read(settings.identity);
  return reader.done() ? settings : RemoteSettings();
}

}  // namespace databuild
