#include "databuild/graph/analyzer.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/made_names.h"
#include "core/path.h"
#include "core/text.h"
#include "core/text_file.h"
#include "core/windows_names.h"
#include "core/wire.h"
#include "databuild/graph/cache_keys.h"
#include "databuild/graph/job_costs.h"
#include "databuild/graph/names.h"
#include "databuild/graph/recognition.h"
#include "databuild/graph/uses.h"
#include "databuild/source/read_fault.h"

namespace databuild {
namespace {

constexpr size_t kMaxIncludeDepth = 200;
constexpr size_t kMostNamesListed = 5;

LinkKind KindOfMatches(const Request& pattern) {
  if (pattern.kind != LinkKind::kGlob) return pattern.kind;
  return pattern.role == kListedRole ? LinkKind::kReference : LinkKind::kInclude;
}

struct StoredScan {
  ScanOutput output;
  /// As Analysis::with_lf. It is kept here for those who have only a pointer to the file.
  std::optional<BlobId> with_lf;
  DATABUILD_FIELDS(output, with_lf)
};

class Analyzer {
 public:
  Analyzer(Graph& graph, Asset& asset)
      : graph_(graph),
        asset_(asset),
        analysis_(asset.analysis),
        builder_(graph.BuilderOf(asset)),
        version_(graph.builders.VersionOf(asset.traits->type)) {}

  std::vector<SourceFile> Run(PatternMatches& patterns, const std::unordered_set<Digest>& fetched) {
    patterns_ = &patterns;
    fetched_ = &fetched;
    analysis_ = {.derived = builder_.info().imports};
    analysis_.retry = AwaitsRecognition(graph_, asset_);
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
    if (asset_.kind == AssetKind::kFile) {
      if (const std::optional<Diagnostic> warning = CheckWindowsName(asset_.file.path))
        Report(*warning, 0);
    }
    if (CheckReadable(0) && graph_.IsScanned(asset_)) Visit(0);
    FollowListed();
    analysis_.lookups.Add(std::move(lookups_));
    if (wanted_.empty()) graph_.assets.Stow(asset_);
    return std::move(wanted_);
  }

  void Add(StoredSplit split) {
    for (JobDiagnostic& found : split.diagnostics) {
      analysis_.retry |= found.diagnostic.is_error();
      Report(std::move(found.diagnostic), found.file);
    }
    analysis_.parts = std::move(split.parts);
    if (split.requests.empty()) return;
    std::vector<Link> links;
    for (Request& request : split.requests) Follow(0, std::move(request), links);
    analysis_.links.Add(links);
    analysis_.lookups.Add(std::move(lookups_));
  }

 private:
  void Report(Diagnostic diagnostic, size_t file, std::string missing = "") {
    if (diagnostic.path.empty())
      diagnostic.path = asset_.FileAt(file < asset_.tree_size() ? file : 0).path;
    analysis_.problems.Edit().push_back({std::move(diagnostic), std::move(missing)});
  }

  bool CheckReadable(size_t file) {
    const Status fits = CheckSize(builder_.info(), asset_.SuffixAt(file), asset_.FileAt(file).size);
    if (!fits.ok()) {
      // As after any scan that fails, what it names is not known.
      analysis_.retry |= graph_.IsScanned(asset_);
      Report(fits.error(), file);
      return false;
    }
    const std::string& error = asset_.FileAt(file).read_error;
    if (!error.empty()) Report(ReadFault(error), file);
    return error.empty();
  }

  Result<StoredScan> Scan(size_t file) {
    ScanInput input{.suffix = asset_.SuffixAt(file), .role = asset_.RoleAt(file)};
    const Hash key = ScanKey(version_, asset_, file);
    if (const std::optional<Bytes> known = graph_.cache.FindScan(key)) {
      if (std::optional<StoredScan> scan = Decode<StoredScan>(*known)) return *std::move(scan);
    }
    const SourceFile& source = asset_.FileAt(file);
    if (!fetched_->contains(source.digest) && IsLentSource(graph_, asset_, file)) {
      wanted_.push_back(source);
      return StoredScan{};
    }
    const MemoryBudget::Lease lease(graph_.budget, ScanMemory(graph_, asset_, file));
    DB_ASSIGN(input.bytes, ReadInput(graph_, asset_, file));
    StoredScan scan;
    if (auto text = builder_.info().ReadsAsText(input.suffix) ? WithLfLineEnds(input.bytes)
                                                              : std::nullopt) {
      scan.with_lf = BlobId::Of(*text);
      input.bytes = *std::move(text);
    }
    DB_ASSIGN(scan.output, graph_.runner.Scan(builder_, std::move(input)));
    if (!HasErrors(scan.output.diagnostics)) graph_.cache.store.AddScan(key, Encode(scan));
    return scan;
  }

  void Visit(size_t file) {
    Result<StoredScan> scan = Scan(file);
    if (!scan.ok() || HasErrors(scan->output.diagnostics)) analysis_.retry = true;
    if (!scan.ok()) return Report(scan.error(), file);
    if (scan->with_lf) analysis_.with_lf.Edit()[asset_.FileAt(file).digest] = *scan->with_lf;
    for (Diagnostic& diagnostic : scan->output.diagnostics) Report(std::move(diagnostic), file);
    if (file == 0) analysis_.declared_stage = scan->output.stage;
    open_files_.push_back(file);
    std::vector<Link> links;
    links.reserve(scan->output.requests.size());
    lookups_.reserve(scan->output.requests.size());
    for (Request& request : scan->output.requests) Follow(file, std::move(request), links);
    (file == 0 ? analysis_.links : analysis_.includes.Edit()[file - 1].links).Add(links);
    open_files_.pop_back();
  }

  void FollowListed() {
    std::vector<Link> links;
    for (const std::string& name : asset_.traits->references) {
      Request request{.name = name, .role = std::string(kListedRole), .search_root = true};
      if (Glob::HasWildcards(name)) request.kind = LinkKind::kGlob;
      Follow(0, std::move(request), links);
    }
    analysis_.links.Add(links);
  }

  void Follow(size_t file, Request request, std::vector<Link>& links) {
    const Resolution found = Resolve(graph_, asset_, file, request);
    lookups_.insert(lookups_.end(), found.lookups.begin(), found.lookups.end());
    // A file may have a pattern's characters in its name.
    if (const auto pattern =
            found.target == nullptr ? PatternOf(graph_, asset_, file, request) : std::nullopt)
      return FollowPattern(file, std::move(request), *pattern, links);
    if (request.kind == LinkKind::kGlob) request.kind = KindOfMatches(request);
    Link link{std::move(request)};
    const bool accepted = Accept(file, link.request, found);
    if (accepted) Connect(file, *found.target, link);
    links.push_back(std::move(link));
    if (accepted && links.back().request.role == kFamilyRole) FollowFamily(*found.target, links);
  }

  void FollowFamily(const Asset& first, std::vector<Link>& links) {
    const Request request = links.back().request;
    for (const Asset* member : graph_.assets.FamilyOf(first.id())) {
      if (member == &first) continue;
      Link link =
          Link::Implied(fmt::format("{}@{}", request.name, member->specialization().Pack()));
      link.request.kind = request.kind;
      link.request.at = request.at;
      Connect(0, *member, link);
      links.push_back(std::move(link));
    }
  }

  void Connect(size_t file, const Asset& target, Link& link) {
    const LinkKind kind = link.request.kind;
    if (kind == LinkKind::kInclude) {
      link.file = Include(file, link.request, target);
      return;
    }
    link.guid = target.guid();
    const bool at_run_time = kind == LinkKind::kReference || kind == LinkKind::kWeakReference;
    link.target = at_run_time ? KeyOf(link.guid.id(), {}) : target.key;
    if (kind == LinkKind::kDependency) analysis_.dependencies.Edit().push_back({*link.target});
    analysis_.refers_to_raw |= link.RefersToRaw();
    analysis_.derived |= link.NeedsResult();
    const bool is_use =
        link.IsUse() && !builder_.info().copies && graph_.BuilderOf(target).info().has_uses;
    const std::string name = is_use ? ConnectUse(target, link) : "";
    if (at_run_time) NotePlace(graph_, link.guid, is_use ? name : target.name(), asset_);
  }

  // Returns the name of the asset that serves it.
  std::string ConnectUse(const Asset& target, Link& link) {
    analysis_.has_uses = true;
    lookups_.push_back({UseName(target, link.request.role), LookupKind::kIdentity});
    const ServedUse* served = target.FindUse(link.request.role);
    if (served == nullptr || served->variant.empty()) return target.name();
    link.guid = Guid::Make(target.traits->type, served->id);
    return VariantName(target.name(), served->variant);
  }

  // Matches are named as the pattern is, from the file or from the assets folder, so that the key
  // holds no more of the asset's own place than the pattern does.
  void FollowPattern(size_t file, Request request, const PathPattern& pattern,
                     std::vector<Link>& links) {
    analysis_.derived |= KindOfMatches(request) != LinkKind::kReference;
    lookups_.push_back(LookupOf(pattern));
    const bool rooted = request.name.find_first_of("/\\") == 0;
    const std::string folder = FolderOfNames(graph_, asset_, file);
    for (const std::string& path : patterns_->Of(pattern)) {
      const Asset* match = FindFile(graph_, graph_.classifier.Identify(path));
      if (match == nullptr || match->file.path != path || IsOpen(path) ||
          path == SourceFileOf(graph_, asset_).file.path)
        continue;
      lookups_.push_back({match->NameHash(), LookupKind::kContent});
      Link link = Link::Implied(rooted ? "/" + path : RelativeName(folder, path));
      link.request.at = request.at;
      link.request.role = request.role;
      link.request.kind = KindOfMatches(request);
      Connect(file, *match, link);
      links.push_back(std::move(link));
    }
    request.kind = LinkKind::kGlob;
    links.push_back({std::move(request)});
  }

  bool IsOpen(const std::string& path) const {
    return std::ranges::any_of(open_files_,
                               [&](size_t file) { return asset_.FileAt(file).path == path; });
  }

  void ReportNotImported(size_t file, const Request& request, const Resolution& found) {
    const Asset& importer = *found.importer;
    const bool by_type = found.target == &importer;
    std::vector<std::string> names;
    for (const ImportedFile& each : importer.imported) {
      if (!by_type || graph_.builders.Find(each.type)->info().type == request.type)
        names.push_back(each.name);
    }
    const size_t count = names.size();
    names.resize(std::min(count, kMostNamesListed));
    const auto make = request.if_missing == IfMissing::kWarn && !by_type ? Warning : Error;
    Report(make(importer.imported.empty() ? codes::kImportFailed
                : by_type                 ? codes::kWrongType
                                          : codes::kMissingFile,
                by_type ? fmt::format("'{}' gives {} of type {}, where one is needed", request.name,
                                      Counted(count, "file"), request.type)
                        : fmt::format("cannot find '{}' among what '{}' gives", request.name,
                                      importer.file.path),
                names.empty()
                    ? fmt::format("correct '{}', or what its importer reports", importer.file.path)
                    : fmt::format("name one as PATH#FILE, such as {}", Join(names, ", ")),
                request.at),
           file);
  }

  bool Accept(size_t file, const Request& request, const Resolution& found) {
    if (found.target == nullptr && request.if_missing == IfMissing::kIgnore) return false;
    if (found.importer != nullptr && (found.target == nullptr || found.target == found.importer)) {
      ReportNotImported(file, request, found);
      return false;
    }
    if (found.target == nullptr && MatchesAny(graph_.project.ignore, Fold(found.path))) {
      // Another engine's file names its scripts too, which may ship some other way.
      const bool may_lack = request.if_missing == IfMissing::kWarn || builder_.info().copies;
      Report((may_lack ? Warning : Error)(
                 codes::kIgnoredFile,
                 fmt::format("'{}' is not built, as `ignore` matches it", found.path),
                 "take its pattern out of `ignore` in databuild.toml, if the game needs it",
                 request.at),
             file);
      return false;
    }
    if (found.target == nullptr) {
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
    // Only the builder can tell whether a guard ends the loop.
    if (const auto open = std::ranges::find_if(open_files_, is_target); open != open_files_.end())
      return static_cast<uint32_t>(*open);
    if (open_files_.size() > kMaxIncludeDepth) {
      Report(
          Error(codes::kTooDeep, fmt::format("includes nest more than {} deep", kMaxIncludeDepth),
                "include more of them from one file", request.at),
          from);
      return std::nullopt;
    }
    const auto file = static_cast<uint32_t>(asset_.tree_size());
    if (const auto [known, is_new] = included_.try_emplace({target.key, request.role}, file);
        !is_new)
      return known->second;
    analysis_.includes.Edit().push_back(
        {target.file, target.traits->suffix, request.role, target.key,
         target.importer ? IncludedFile::Content::kImported : IncludedFile::Content::kSource});
    analysis_.includes.Edit().back().file.sidecar.clear();
    analysis_.derived |= builder_.info().derives;
    if (CheckReadable(file) && !request.role.empty()) Visit(file);
    return file;
  }

  Graph& graph_;
  Asset& asset_;
  Analysis& analysis_;
  const Builder& builder_;
  const Hash& version_;
  std::vector<Lookup> lookups_;
  /// The chain of includes that leads to the file being scanned.
  std::vector<size_t> open_files_;
  /// Indices in the tree, by asset and role.
  std::map<std::pair<AssetKey, std::string>, uint32_t> included_;
  PatternMatches* patterns_ = nullptr;
  const std::unordered_set<Digest>* fetched_ = nullptr;
  std::vector<SourceFile> wanted_;
};

}  // namespace

std::vector<SourceFile> Analyze(Graph& graph, PatternMatches& patterns,
                                const std::unordered_set<Digest>& fetched, Asset& asset) {
  return Analyzer(graph, asset).Run(patterns, fetched);
}

void AddSplit(Graph& graph, StoredSplit split, Asset& asset) {
  Analyzer(graph, asset).Add(std::move(split));
}

}  // namespace databuild
