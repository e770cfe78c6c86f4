#include "databuild/build/shared_cache.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "core/wire.h"
#include "databuild/build/source_hash.h"
#include "databuild/source/git_branch.h"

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

std::string LenderPath(const Project& project) { return project.StateFolder() + "/remote"; }

std::string CompareOutlines(const Outline& ours, const Outline& theirs) {
  if (ours.content != theirs.content) return "its file differs from the published one";
  if (ours.settings != theirs.settings) return "its settings differ from the published ones";
  if (ours.includes != theirs.includes)
    return "a file that it includes differs from the published one";
  if (ours.whole != theirs.whole)
    return "a dependency or a reference differs from the published one";
  return "the published build had these inputs, and failed or left out this asset";
}

}  // namespace

SharedCache::SharedCache(Workspace& workspace, const std::string& branch)
    : workspace_(workspace), branch_(branch), thread_([this](const std::stop_token& stop) {
        Pull(stop);
        finished_.set_value();
      }) {}

bool SharedCache::PullBranch(const std::string& branch, const std::stop_token& stop) {
  Farm& farm = workspace_.farm;
  for (const Address& address : farm.settings().caches) {
    const Farm::Server* server = farm.Reach(address, stop);
    if (server == nullptr) continue;
    const BlobId action =
        server->endpoint->Describe(IndexAction(farm.settings().project, branch)).id;
    Result<std::unique_ptr<IndexReader>> index =
        IndexReader::Pull(*server->endpoint, action, *workspace_.store, stop);
    if (!index.ok()) {
      farm.Report(address, index.error());
      continue;
    }
    answered_ = true;
    if (*index == nullptr) continue;
    indexes_.push_back(*std::move(index));
    return true;
  }
  return false;
}

void SharedCache::Pull(const std::stop_token& stop) {
  const bool found = PullBranch(branch_, stop);
  const std::string& main = workspace_.farm.settings().main_branch;
  for (const std::string& other :
       main.empty() ? std::vector<std::string>{"main", "master"} : std::vector{main}) {
    if (other == branch_ ? found : PullBranch(other, stop)) return;
  }
}

const Bytes* SharedCache::Find(const Hash& key) {
  Wait();
  for (const std::unique_ptr<IndexReader>& index : indexes_) {
    if (const Bytes* value = index->Find(key)) return value;
  }
  return nullptr;
}

std::optional<CompiledResult> SharedCache::FindResult(const Hash& key) {
  const Bytes* value = Find(key);
  return value != nullptr ? DecodeSharedResult(*value) : std::nullopt;
}

// Empty when someone has published with this compiler.
std::string SharedCache::ExplainCompiler(const Compiler& compiler) const {
  const std::string& type = workspace_.builders.Find(compiler.type)->info().type;
  const PublishedCompiler* nearest = nullptr;
  for (const std::unique_ptr<IndexReader>& index : indexes_) {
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

std::string SharedCache::ExplainMiss(const Hash& key, const Compiler& compiler,
                                     const Asset& asset) {
  Wait();
  if (!answered_) return "the farm could not be used";
  if (indexes_.empty()) {
    return fmt::format("nothing is published for the project '{}' on '{}', or on its main branch",
                       workspace_.farm.settings().project, branch_);
  }
  if (std::string cause = ExplainCompiler(compiler); !cause.empty()) return cause;
  for (const std::unique_ptr<IndexReader>& index : indexes_) {
    if (index->Shard(index->root().ShardOf(key)) == nullptr) {
      return "a part of the published index was evicted or damaged";
    }
  }
  const IndexEntry ours = OutlineOf(asset);
  const Bytes* theirs = Find(ours.key);
  if (theirs == nullptr) return "no published build has this asset";
  return CompareOutlines(*Decode<Outline>(ours.value),
                         Decode<Outline>(*theirs).value_or(Outline{}));
}

std::string PublishedBranch(const Workspace& workspace, const std::string& chosen) {
  const Project& project = workspace.project;
  const std::string branch = chosen.empty() ? workspace.branch_name : chosen;
  if (!branch.empty() && branch != kDetachedHead) return branch;
  return project.remote.main_branch.empty() ? "main" : project.remote.main_branch;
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
          Encode(Outline{ShortHash(asset.file.digest), ShortHash(asset.traits->settings),
                         ShortHash(IncludeHash(asset)), ShortHash(asset.source_hash)})};
}

Status RememberLender(const Project& project, const RemoteSettings& settings) {
  return WriteFileIfChanged(LenderPath(project), Encode(settings));
}

std::optional<RemoteSettings> LastLender(const Project& project) {
  const Result<Bytes> bytes = ReadFile(LenderPath(project));
  if (!bytes.ok()) return std::nullopt;
  return Decode<RemoteSettings>(*bytes).value_or(RemoteSettings{});
}

}  // namespace databuild
