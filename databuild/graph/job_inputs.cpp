#include "databuild/graph/job_inputs.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "builders/flattened.h"
#include "core/text_file.h"
#include "core/wire.h"
#include "databuild/graph/parts.h"

namespace databuild {
namespace {

// A chain is cut at about one asset in 16, and only once the job has this many trees. The choice is
// by hash, so that all the jobs that pass an asset agree about it.
constexpr size_t kTreesBeforeACut = 8;
bool IsCut(const Asset& asset) { return asset.tree_hash.bytes[0] % 16 == 0; }

bool HasCrLf(const Asset& asset, size_t file) {
  return asset.InputAt(file).digest != asset.FileAt(file).digest;
}

// What stands in a job for an asset and all its bases.
struct FlatChain {
  Bytes bytes;
  std::vector<Link> links;
  DATABUILD_FIELDS(bytes, links)
};

// Gives the chain that starts at a cut.
using ChainSource = std::function<Result<FlatChain>(const Asset&)>;

class JobAssembler {
 public:
  // Without `chains` none is cut. With `outgoing`, the files' bytes are listed there instead of
  // being read.
  JobAssembler(Graph& graph, bool splitting, std::vector<OutgoingBlob>* outgoing = nullptr,
               ChainSource chains = {})
      : graph_(graph), splitting_(splitting), outgoing_(outgoing), chains_(std::move(chains)) {}

  Result<Job> Assemble(const Asset& root, std::string_view target = "") {
    job_.settings = WithDefaults(graph_.BuilderOf(root).info(), root.traits->SettingsFor(target));
    if (!splitting_) job_.places = root.analysis.places;
    Reserve(root);
    // Reserve adds to the queue, so that a chain of any depth needs no recursion.
    for (size_t next = 0; next < queue_.size(); ++next) {
      const Asset& asset = *queue_[next];
      const BuilderInfo& info = graph_.BuilderOf(asset).info();
      if (chains_ && next >= kTreesBeforeACut && IsCut(asset) && info.flattens &&
          graph_.BuilderOf(root).info().flattens && asset.tree_size() == 1) {
        DB_ASSIGN(FlatChain chain, chains_(asset));
        AddFile({std::move(chain.bytes), std::string(kFlattenedSuffix), info.type},
                std::move(chain.links), 0);
      } else {
        DB_TRY(AddTree(asset));
      }
    }
    return std::move(job_);
  }

  /// Those whose files the job has, cut or whole.
  const std::vector<const Asset*>& assets() const { return queue_; }

 private:
  // Trees with equal hashes are one tree: their number must not be an input that the key lacks.
  uint32_t Reserve(const Asset& asset) {
    const auto [place, is_new] =
        first_file_.try_emplace({asset.traits->type, asset.tree_hash}, reserved_);
    if (is_new) {
      queue_.push_back(&asset);
      reserved_ += static_cast<uint32_t>(asset.tree_size());
    }
    return place->second;
  }

  Status AddTree(const Asset& asset) {
    const auto first = static_cast<uint32_t>(job_.files.size());
    for (size_t index = 0; index < asset.tree_size(); ++index) {
      InputFile input{.suffix = asset.SuffixAt(index)};
      if (index == 0) input.type = graph_.BuilderOf(asset).info().type;
      // The asset's own files have been checked, but a dependency's failure does not stop its
      // users.
      if (first != 0) {
        const SourceFile& file = asset.FileAt(index);
        const Status fits = CheckSize(graph_.BuilderOf(asset).info(), input.suffix, file.size);
        if (!fits.ok()) return fits.error().In(file.path);
      }
      if (outgoing_ != nullptr) {
        outgoing_->push_back(Outgoing(asset, index));
      } else {
        DB_ASSIGN(input.bytes, ReadInput(graph_, asset, index));
        if (HasCrLf(asset, index)) input.bytes = WithLfLineEnds(input.bytes).value_or("");
      }
      AddFile(std::move(input), asset.LinksAt(index), first);
    }
    return {};
  }

  // `first` is the place of its tree's first file.
  void AddFile(InputFile input, std::vector<Link> links, uint32_t first) {
    input.links.reserve(links.size());
    for (Link& link : links) {
      if (splitting_ && link.request.kind != LinkKind::kInclude) continue;
      input.links.push_back({link.request.kind, std::move(link.request.name), link.guid,
                             FileOf(link, first), std::move(link.request.role)});
    }
    job_.files.push_back(std::move(input));
  }

  OutgoingBlob Outgoing(const Asset& asset, size_t index) {
    OutgoingBlob stored = AsStored(asset, index);
    if (!HasCrLf(asset, index)) return stored;
    return {asset.InputAt(index),
            [read = std::move(stored.source)](const ByteSink& sink) -> Status {
              Bytes bytes;
              DB_TRY(read(AppendTo(bytes)));
              return sink(WithLfLineEnds(bytes).value_or(""));
            }};
  }

  OutgoingBlob AsStored(const Asset& asset, size_t index) {
    const SourceFile& file = asset.FileAt(index);
    const BlobId id{file.digest, file.size};
    if (IsInStore(asset, index)) {
      RestoreInput(graph_, asset, index);
      return OutgoingBlob::In(graph_.cache.store, id);
    }
    return {id, [&reader = graph_.reader, file](const ByteSink& sink) {
              return reader.Stream(file, sink);
            }};
  }

  std::optional<uint32_t> FileOf(const Link& link, uint32_t first) {
    if (link.file) return first + *link.file;
    if (link.request.kind != LinkKind::kDependency || !link.request.needs_bytes || !link.target)
      return std::nullopt;
    const Asset* dependency = graph_.assets.Find(*link.target);
    return dependency == nullptr ? std::nullopt : std::optional(Reserve(*dependency));
  }

  Graph& graph_;
  const bool splitting_;
  std::vector<OutgoingBlob>* const outgoing_;
  const ChainSource chains_;
  Job job_;
  std::vector<const Asset*> queue_;
  std::map<std::pair<TypeId, Hash>, uint32_t> first_file_;
  uint32_t reserved_ = 0;
};

// One of each kind for each target that the flattened bytes name.
std::vector<Link> LinksKept(std::vector<Link> links, const std::vector<Guid>& named) {
  std::set<std::tuple<Guid, LinkKind, bool>> seen;
  std::erase_if(links, [&](const Link& link) {
    return !link.target || !std::ranges::binary_search(named, link.guid) ||
           !seen.emplace(link.guid, link.request.kind, link.request.needs_bytes).second;
  });
  return links;
}

// With its own stack, as each cut needs the next one down.
Result<FlatChain> Flattened(Graph& graph, const Asset& asset) {
  const auto key_of = [&](const Asset& cut) {
    return Hash128(Encode(cut.traits->type, cut.tree_hash));
  };
  FlattenedAssets& known = graph.flattened;
  const std::lock_guard lock(known.mutex);
  for (std::vector<const Asset*> stack = {&asset}; !stack.empty();) {
    const Asset& top = *stack.back();
    if (known.bytes.Find(key_of(top)) != nullptr) {
      stack.pop_back();
      continue;
    }
    std::vector<Link> links;
    // Flatten reads bases alone, so the links of the cuts below it are not followed.
    JobAssembler assembler(graph, false, nullptr, [&](const Asset& cut) {
      const Bytes* encoded = known.bytes.Find(key_of(cut));
      if (encoded == nullptr) stack.push_back(&cut);
      FlatChain below = encoded != nullptr ? *Decode<FlatChain>(*encoded) : FlatChain();
      std::ranges::move(below.links, std::back_inserter(links));
      return FlatChain{std::move(below.bytes)};
    });
    DB_ASSIGN(const Job job, assembler.Assemble(top));
    if (stack.back() != &top) continue;
    DB_ASSIGN(const Bytes encoded, graph.BuilderOf(top).Flatten(job));
    FlattenOutput output = *Decode<FlattenOutput>(encoded);
    for (const Asset* each : assembler.assets())
      std::ranges::move(each->LinksAt(0), std::back_inserter(links));
    known.bytes[key_of(top)] =
        Encode(FlatChain{std::move(output.bytes), LinksKept(std::move(links), output.named)});
  }
  return *Decode<FlatChain>(*known.bytes.Find(key_of(asset)));
}

Result<Job> AssembleCompileJob(Graph& graph, const Asset& asset, const Settings& options,
                               std::string_view target, std::vector<OutgoingBlob>* outgoing) {
  const std::optional<Asset> stand_in = asset.StandIn();
  ChainSource chains;
  if (outgoing == nullptr) chains = [&](const Asset& cut) { return Flattened(graph, cut); };
  JobAssembler assembler(graph, false, outgoing, std::move(chains));
  DB_ASSIGN(Job job, assembler.Assemble(stand_in ? *stand_in : asset, target));
  job.options = options;
  return job;
}

}  // namespace

Result<Job> MakeSplitJob(Graph& graph, const Asset& asset) {
  return JobAssembler(graph, true).Assemble(asset);
}

Result<OutgoingJob> MakeOutgoingImport(Graph& graph, const Asset& asset) {
  OutgoingJob outgoing{.imports = true};
  DB_ASSIGN(outgoing.job, JobAssembler(graph, true, &outgoing.inputs).Assemble(asset));
  return outgoing;
}

Result<Job> MakeCompileJob(Graph& graph, const Asset& asset, const Settings& options,
                           std::string_view target) {
  return AssembleCompileJob(graph, asset, options, target, nullptr);
}

Result<OutgoingJob> MakeOutgoingJob(Graph& graph, const Asset& asset, const Settings& options,
                                    std::string_view target) {
  OutgoingJob outgoing;
  DB_ASSIGN(outgoing.job, AssembleCompileJob(graph, asset, options, target, &outgoing.inputs));
  return outgoing;
}

}  // namespace databuild
