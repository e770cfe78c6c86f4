#include "databuild/graph/analyzer.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "core/text.h"
#include "core/wire.h"
#include "databuild/graph/cache_keys.h"
#include "databuild/graph/names.h"
#include "databuild/graph/parts.h"
#include "databuild/source/read_fault.h"

namespace databuild {
namespace {

constexpr size_t kMaxIncludeDepth = 200;

class Analyzer {
 public:
  Analyzer(Graph& graph, Asset& asset)
      : graph_(graph),
        asset_(asset),
        analysis_(asset.analysis),
        builder_(graph.BuilderOf(asset)),
        version_(graph.builders.VersionOf(asset.traits->type)) {}

  void Run() {
    analysis_ = {};
    for (const SourceFile& twin : asset_.twins) {
      Report(
          Error(codes::kNameClash,
                fmt::format("this names the same asset as '{}': letter case, accents' encoding and "
                            "the order of tags do not tell names apart",
                            asset_.file.path),
                "rename or remove one of them")
              .In(twin.path),
          0);
    }
    if (CheckReadable(0) && builder_.info().scans) Visit(0);
    std::ranges::sort(analysis_.lookups);
    analysis_.lookups.erase(std::unique(analysis_.lookups.begin(), analysis_.lookups.end()),
                            analysis_.lookups.end());
    if (builder_.info().splits && !asset_.IsBlocked()) Split();
  }

 private:
  void Report(Diagnostic diagnostic, size_t file, std::string missing = "") {
    if (diagnostic.path.empty())
      diagnostic.path = asset_.FileAt(file < asset_.tree_size() ? file : 0).path;
    analysis_.problems.push_back({std::move(diagnostic), std::move(missing)});
  }

  bool CheckReadable(size_t file) {
    const std::string& error = asset_.FileAt(file).read_error;
    if (!error.empty()) Report(ReadFault(error), file);
    return error.empty();
  }

  template <typename Output>
  std::optional<Output> FindCached(const Hash& key) {
    if (const std::optional<Bytes> stored = graph_.cache.store.FindScan(key)) {
      if (std::optional<Output> output = Decode<Output>(*stored)) return output;
    }
    const Bytes* shared = graph_.cache.FindPublished(key);
    if (shared == nullptr) return std::nullopt;
    graph_.cache.store.AddScan(key, *shared);
    return Decode<Output>(*shared);
  }

  Result<ScanOutput> Scan(size_t file) {
    ScanInput input{.suffix = asset_.SuffixAt(file),
                    .role = file == 0 ? "" : analysis_.includes[file - 1].role};
    const Hash key = ScanKey(version_, asset_, file);
    if (std::optional<ScanOutput> output = FindCached<ScanOutput>(key)) return *std::move(output);
    DB_ASSIGN(input.bytes, graph_.reader.Read(asset_.FileAt(file)));
    DB_ASSIGN(ScanOutput output, graph_.runner.Scan(builder_, input));
    if (!HasErrors(output.diagnostics)) graph_.cache.store.AddScan(key, Encode(output));
    return output;
  }

  void Visit(size_t file) {
    Result<ScanOutput> scan = Scan(file);
    if (!scan.ok() || HasErrors(scan->diagnostics)) analysis_.retry = true;
    if (!scan.ok()) return Report(scan.error(), file);
    for (Diagnostic& diagnostic : scan->diagnostics) Report(std::move(diagnostic), file);
    if (file == 0) analysis_.declared_stage = scan->stage;
    open_files_.push_back(file);
    std::vector<Link> links;
    links.reserve(scan->requests.size());
    analysis_.lookups.reserve(scan->requests.size());
    for (Request& request : scan->requests) links.push_back(Follow(file, std::move(request)));
    (file == 0 ? analysis_.links : analysis_.includes[file - 1].links).Add(links);
    open_files_.pop_back();
  }

  Link Follow(size_t file, Request request) {
    const Resolution found = Resolve(graph_, asset_.FileAt(file).path, request);
    analysis_.lookups.insert(analysis_.lookups.end(), found.lookups.begin(), found.lookups.end());
    Link link{std::move(request)};
    if (!Accept(file, link.request, found)) return link;
    if (link.request.kind == LinkKind::kInclude) {
      link.file = Include(file, link.request, *found.target);
    } else {
      link.guid = found.target->guid();
      link.target = link.request.kind == LinkKind::kDependency ? found.target->key
                                                               : KeyOf(link.guid.id(), {});
      if (link.request.kind == LinkKind::kDependency)
        analysis_.dependencies.push_back({*link.target});
      analysis_.refers_to_raw |= link.RefersToRaw();
    }
    return link;
  }

  bool Accept(size_t file, const Request& request, const Resolution& found) {
    if (found.target == nullptr) {
      if (request.if_missing == IfMissing::kIgnore) return false;
      const auto make = request.if_missing == IfMissing::kWarn ? Warning : Error;
      Report(
          found.path.empty()
              ? make(codes::kMissingFile,
                     fmt::format("'{}' is not inside the assets folder", request.name),
                     "copy the file into the project, and name it by a relative path", request.at)
              : make(codes::kMissingFile, fmt::format("cannot find '{}'", request.name),
                     fmt::format("add {}, or correct the name", found.path), request.at),
          file, found.path);
      return false;
    }
    if (found.wrong_case) {
      Report(Warning(codes::kLetterCase,
                     fmt::format("'{}' is spelled '{}' on the disk", request.name,
                                 found.target->name()),
                     "use the same letter case", request.at),
             file);
    }
    const std::string& type = graph_.BuilderOf(*found.target).info().type;
    if (request.type.empty() || request.type == type) return true;
    const bool required =
        request.if_missing != IfMissing::kWarn || request.kind == LinkKind::kWeakReference;
    Report(
        (required ? Error : Warning)(
            codes::kWrongType,
            fmt::format("'{}' is of type {}, where {} is needed", request.name, type, request.type),
            fmt::format("name an asset of type {}", request.type), request.at),
        file);
    return false;
  }

  std::optional<uint32_t> Include(size_t from, const Request& request, const Asset& target) {
    const auto is_target = [&](size_t file) {
      return asset_.FileAt(file).path == target.file.path;
    };
    const auto open = std::ranges::find_if(open_files_, is_target);
    if (open != open_files_.end()) {
      std::string chain;
      for (auto step = open; step != open_files_.end(); ++step)
        chain += asset_.FileAt(*step).path + " -> ";
      Report(Error(codes::kCycle, "these files include each other: " + chain + target.file.path,
                   "move what they share into a file of its own", request.at),
             from);
      return std::nullopt;
    }
    if (open_files_.size() > kMaxIncludeDepth) {
      Report(
          Error(codes::kTooDeep, fmt::format("includes nest more than {} deep", kMaxIncludeDepth),
                "include more of them from one file", request.at),
          from);
      return std::nullopt;
    }
    for (uint32_t file = 1; file < asset_.tree_size(); ++file) {
      if (is_target(file) && analysis_.includes[file - 1].role == request.role) return file;
    }
    const auto file = static_cast<uint32_t>(asset_.tree_size());
    analysis_.includes.push_back({target.file, target.traits->suffix, request.role});
    analysis_.includes.back().file.sidecar.clear();
    if (CheckReadable(file) && !request.role.empty()) Visit(file);
    return file;
  }

  void Split() {
    const Hash key = SplitKey(version_, asset_);
    std::optional<StoredSplit> split = FindCached<StoredSplit>(key);
    const auto is_known = [&](const StoredPart& part) {
      return graph_.builders.Find(part.type) != nullptr;
    };
    if (!split || !std::ranges::all_of(split->parts, is_known)) {
      Result<StoredSplit> fresh = RunSplit(graph_, asset_);
      split = fresh.ok() ? *std::move(fresh) : StoredSplit{.diagnostics = {{fresh.error()}}};
      if (std::ranges::any_of(split->diagnostics, &Diagnostic::is_error,
                              &JobDiagnostic::diagnostic)) {
        analysis_.retry = true;
        split->parts.clear();
      } else {
        graph_.cache.store.AddScan(key, Encode(*split));
      }
    }
    for (JobDiagnostic& found : split->diagnostics) Report(std::move(found.diagnostic), found.file);
    analysis_.parts = std::move(split->parts);
  }

  Graph& graph_;
  Asset& asset_;
  Analysis& analysis_;
  const Builder& builder_;
  const Hash& version_;
  /// The chain of includes that leads to the file being scanned.
  std::vector<size_t> open_files_;
};

}  // namespace

void PrefetchForScans(Graph& graph, const std::vector<Asset*>& assets) {
  if (!graph.provider.Lends()) return;
  std::vector<uint8_t> needed(assets.size());
  tbb::parallel_for(size_t{0}, assets.size(), [&](size_t i) {
    const Asset& asset = *assets[i];
    if (!graph.BuilderOf(asset).info().scans) return;
    const Hash key = ScanKey(graph.builders.VersionOf(asset.traits->type), asset, 0);
    const bool known = graph.cache.FindPublished(key) != nullptr || graph.cache.store.FindScan(key);
    needed[i] = known ? 0 : 1;
  });
  std::vector<const SourceFile*> files;
  for (size_t i = 0; i < assets.size(); ++i) {
    if (needed[i] != 0) files.push_back(&assets[i]->file);
  }
  graph.provider.Prefetch(files);
}

void Analyze(Graph& graph, Asset& asset) { Analyzer(graph, asset).Run(); }

}  // namespace databuild
