#include "databuild/graph/job_inputs.h"

#include <map>

#include "core/wire.h"
#include "databuild/graph/parts.h"

namespace databuild {
namespace {

// A chain is cut at about one asset in 16, and only once the job has this many trees. The choice is
// by hash, so that all the jobs that pass an asset agree about it.
constexpr size_t kTreesBeforeACut = 8;
bool IsCut(const Asset& asset) { return asset.tree_hash.bytes[0] % 16 == 0; }

class JobAssembler {
 public:
  // With `outgoing`, the files' bytes are listed there instead of being read.
  JobAssembler(Graph& graph, bool splitting, std::vector<OutgoingBlob>* outgoing = nullptr)
      : graph_(graph), splitting_(splitting), outgoing_(outgoing) {}

  Result<Job> Assemble(const Asset& root, std::string_view target = "") {
    job_.settings = WithDefaults(graph_.BuilderOf(root).info(), root.traits->SettingsFor(target));
    if (!splitting_) job_.places = root.analysis.places;
    Reserve(root);
    // Reserve adds to the queue, so that a chain of any depth needs no recursion.
    for (size_t next = 0; next < queue_.size(); ++next) {
      const Asset& asset = *queue_[next];
      if (outgoing_ == nullptr && next >= kTreesBeforeACut && IsCut(asset) &&
          graph_.BuilderOf(root).info().flattens && asset.traits->type == root.traits->type &&
          asset.tree_size() == 1) {
        cuts_.emplace_back(job_.files.size(), &asset);
        job_.files.push_back({.suffix = std::string(kFlattenedSuffix), .type = job_.source().type});
      } else {
        DB_TRY(AddTree(asset));
      }
    }
    return std::move(job_);
  }

  /// The files that Assemble left empty, and the assets that they stand for.
  const std::vector<std::pair<size_t, const Asset*>>& cuts() const { return cuts_; }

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
      }
      std::vector<Link> links = asset.LinksAt(index);
      input.links.reserve(links.size());
      for (Link& link : links) {
        if (splitting_ && link.request.kind != LinkKind::kInclude) continue;
        input.links.push_back({link.request.kind, std::move(link.request.name), link.guid,
                               FileOf(link, first), std::move(link.request.role)});
      }
      job_.files.push_back(std::move(input));
    }
    return {};
  }

  OutgoingBlob Outgoing(const Asset& asset, size_t index) {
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
  Job job_;
  std::vector<const Asset*> queue_;
  std::map<std::pair<TypeId, Hash>, uint32_t> first_file_;
  uint32_t reserved_ = 0;
  std::vector<std::pair<size_t, const Asset*>> cuts_;
};

// With its own stack, as each cut needs the next one down.
Result<const Bytes*> Flattened(Graph& graph, const Asset& asset) {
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
    JobAssembler assembler(graph, false);
    DB_ASSIGN(Job job, assembler.Assemble(top));
    for (const auto& [file, cut] : assembler.cuts()) {
      const Bytes* bytes = known.bytes.Find(key_of(*cut));
      if (bytes == nullptr) stack.push_back(cut);
      if (bytes != nullptr) job.files[file].bytes = *bytes;
    }
    if (stack.back() != &top) continue;
    DB_ASSIGN(Bytes bytes, graph.BuilderOf(top).Flatten(job));
    known.bytes[key_of(top)] = std::move(bytes);
  }
  return known.bytes.Find(key_of(asset));
}

Result<Job> AssembleCompileJob(Graph& graph, const Asset& asset, const Settings& options,
                               std::string_view target, std::vector<OutgoingBlob>* outgoing) {
  const std::optional<Asset> stand_in = asset.StandIn();
  JobAssembler assembler(graph, false, outgoing);
  DB_ASSIGN(Job job, assembler.Assemble(stand_in ? *stand_in : asset, target));
  for (const auto& [file, cut] : assembler.cuts()) {
    DB_ASSIGN(const Bytes* const bytes, Flattened(graph, *cut));
    job.files[file].bytes = *bytes;
  }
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
