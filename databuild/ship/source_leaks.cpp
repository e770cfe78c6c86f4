#include "databuild/ship/source_leaks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "databuild/graph/names.h"
#include "databuild/graph/reads.h"
#include "databuild/graph/source_matcher.h"
#include "manifests/gate/protection.h"

namespace databuild {
namespace {

constexpr size_t kMostReportedPerPackage = 50;
// Smaller files are equal by chance, and only `private` says that they matter.
constexpr uint64_t kSmallestCopiedRoot = 64;

// From the source table, since feeders and assets of an earlier stage are in no manifest. By path,
// whether it is private.
std::map<std::string, bool> GuardedFiles(SourceMatcher& matcher, const PackageSet& set,
                                         const Package& package) {
  std::map<std::string, bool> files;
  for (const uint32_t root : package.roots) files[set.entries[root].file()] = false;
  for (const bool is_private : {false, true}) {
    for (const std::string& written :
         is_private ? package.private_patterns : package.root_patterns) {
      for (const std::string& file : matcher.Files(package.file, written)) files[file] = is_private;
    }
  }
  return files;
}

// Follows one guarded package's files to all that is made of them.
class Trace {
 public:
  Trace(Graph& graph, const PackageSet& set, const Package& guarded, std::string_view date,
        Chains& chains)
      : graph_(graph), set_(set), guarded_(guarded), date_(date), chains_(chains) {}

  void AddGuarded(const Asset& asset) {
    if (seen_.insert(asset.key).second) queue_.push_back({&asset});
  }

  void AddCopy(const Asset& copy, const std::string& original) {
    if (!seen_.contains(copy.key) && !Allows(copy.file.path))
      Reach({.asset = &copy, .ending = original, .is_copy = true}, {});
  }

  // For a file that was saved again in another way, and for a copy of the compiled form.
  void AddCompiledCopies(const DigestOwners& compiled) {
    std::map<Digest, uint32_t> originals;
    for (const uint32_t index : guarded_.private_entries) {
      const ManifestEntry& entry = set_.entries[index];
      const TypeId type = entry.guid.type();
      if (!entry.failed && (type == kTextureType || type == kSoundType || type == kModelType))
        originals.emplace(entry.digest, index);
    }
    for (const auto& [digest, original] : originals) {
      for (const uint32_t id : compiled.Of(digest)) {
        for (const Asset* asset : graph_.assets.FamilyOf(id)) {
          const std::optional<uint32_t> entry = set_.IndexOf(asset->guid());
          if (entry && set_.entries[*entry].digest == digest &&
              set_.entries[*entry].file() == asset->file.path)
            AddCopy(*asset, set_.entries[original].file());
        }
      }
    }
  }

  // Nobody chose a pattern's matches one by one, so whatever only this package holds or names is
  // kept from derived assets, private or not.
  void AddDerived() {
    std::set<uint32_t> held(guarded_.members.begin(), guarded_.members.end());
    for (const uint32_t member : guarded_.members) {
      if (WeakerPackageOf(set_, member, guarded_, date_) != nullptr) continue;
      for (const ManifestReference& reference : set_.entries[member].references) {
        if (const std::optional<uint32_t> target = set_.IndexOf(reference.target))
          held.insert(*target);
      }
    }
    for (const uint32_t member : held) {
      if (WeakerPackageOf(set_, member, guarded_, date_) != nullptr) continue;
      for (const Asset* input : graph_.assets.FamilyOf(set_.entries[member].guid.id())) {
        for (const auto& [user, at] : ReadersOf(*input)) {
          if (user->analysis.derived) Reach({user, input->file.path}, at);
        }
      }
    }
  }

  bool Allows(const std::string& path) const {
    return AllowsPath(guarded_.allow, path) || AllowsPath(graph_.project.gate_allow, path);
  }

  std::vector<Diagnostic> Finish() {
    for (size_t next = 0; next < queue_.size() && leaks_.size() < kMostReportedPerPackage; ++next) {
      const Asset& input = *queue_[next].asset;
      for (const ImportedFile& file : input.imported) {
        if (const Asset* made = graph_.assets.Find(file.key)) Reach({made, "", next}, Position{});
      }
      for (const auto& [user, at] : ReadersOf(input)) Reach({user, "", next}, at);
    }
    return std::move(leaks_);
  }

 private:
  // An asset, and its way down to the guarded file: an earlier step of the queue, or else `ending`.
  struct Step {
    const Asset* asset = nullptr;
    std::string ending;
    std::optional<size_t> input;
    bool is_copy = false;
  };

  // From the package's root down to its `member`, which is `first`, and on to the guarded file.
  Chain ChainThrough(const Package& package, uint32_t member, const Step& first) const {
    Chain chain = Chain::To(set_, package, member);
    chain.files.back() = first.asset->file.path;
    const Step* step = &first;
    while (step->input) {
      step = &queue_[*step->input];
      chain.files.push_back(step->asset->file.path);
    }
    if (!step->ending.empty()) chain.files.push_back(step->ending);
    chain.ends_with_original = step->is_copy;
    return chain;
  }

  std::vector<std::pair<const Asset*, Position>> ReadersOf(const Asset& input) {
    std::vector<std::pair<const Asset*, Position>> readers;
    for (const AssetTable::User& found : graph_.assets.UsersOf(input.NameHash())) {
      if (found.kind != LookupKind::kContent) continue;
      const Asset* user = graph_.assets.Find(found.key);
      if (user == nullptr) continue;
      if (const std::optional<Position> at = ReadsAt(*user, input)) readers.emplace_back(user, *at);
    }
    return readers;
  }

  // `reads_at` is empty for a copy.
  void Reach(const Step& step, std::optional<Position> reads_at) {
    const Asset& asset = *step.asset;
    if (!seen_.insert(asset.key).second) return;
    queue_.push_back(step);
    const std::optional<uint32_t> entry = set_.IndexOf(asset.guid());
    if (!entry || leaks_.size() == kMostReportedPerPackage ||
        Fold(set_.entries[*entry].file()) != Fold(asset.file.path))
      return;
    const Package* weaker = WeakerPackageOf(set_, *entry, guarded_, date_);
    if (weaker == nullptr) return;
    leaks_.push_back(chains_.Attach(
        Error(codes::kLeakReach,
              fmt::format("this ships in package {}, and is {} a file of package {}",
                          DescribePackage(*weaker), reads_at ? "built from" : "a copy of",
                          DescribePackage(guarded_)),
              reads_at ? "move what they share into a file that is not guarded"
                       : "remove the copy, or if it is no secret add its path to `allow`",
              reads_at.value_or(Position{}))
            .In(asset.file.path),
        ChainThrough(*weaker, *entry, step)));
  }

  Graph& graph_;
  const PackageSet& set_;
  const Package& guarded_;
  const std::string_view date_;
  Chains& chains_;
  std::vector<Step> queue_;
  std::set<AssetKey> seen_;
  std::vector<Diagnostic> leaks_;
};

bool HasDerivedAssets(const Graph& graph) {
  return std::ranges::any_of(graph.assets.groups(), [&](const auto& stored) {
    const Builder* builder = graph.builders.Find(Group::Unpack(stored.first).type);
    return builder != nullptr && stored.second.assets > 0 &&
           (builder->info().gathers || builder->info().derives);
  });
}

// Asked only where that is cheaper than the trace, which it spares.
bool HasNothingWeaker(const PackageSet& set, const Package& guarded, std::string_view date) {
  return guarded.members.size() > set.packages.size() &&
         std::ranges::none_of(set.packages,
                              [&](const Package& other) { return IsWeaker(other, guarded, date); });
}

}  // namespace

std::vector<Diagnostic> FindSourceLeaks(Graph& graph, const PackageSet& set, std::string_view date,
                                        const PossibleCopies& copies, Chains& chains) {
  std::vector<Diagnostic> leaks;
  SourceMatcher matcher(graph);
  const bool has_derived_assets = HasDerivedAssets(graph);
  for (const Package& package : set.packages) {
    if (!package.IsGuardedOn(date) ||
        (copies.given.paths.empty() && HasNothingWeaker(set, package, date)))
      continue;
    Trace trace(graph, set, package, date, chains);
    std::map<Digest, std::string> originals;
    for (const auto& [path, is_private] : GuardedFiles(matcher, set, package)) {
      const Asset* asset = FindFile(graph, graph.classifier.Identify(path));
      if (asset == nullptr) continue;
      trace.AddGuarded(*asset);
      if (asset->file.size >= (is_private ? 1 : kSmallestCopiedRoot))
        originals.emplace(asset->file.digest, path);
    }
    for (const auto& [digest, original] : originals) {
      for (const uint32_t id : copies.sources.Of(digest)) {
        for (const Asset* copy : graph.assets.FamilyOf(id)) {
          if (copy->file.digest == digest) trace.AddCopy(*copy, original);
        }
      }
      const auto files = copies.given.by_digest.find(digest);
      if (files == copies.given.by_digest.end()) continue;
      for (const std::string& file : files->second) {
        if (trace.Allows(file)) continue;
        leaks.push_back(Error(codes::kLeakReach,
                              fmt::format("this is a copy of '{}', of package {}", original,
                                          DescribePackage(package)),
                              "do not ship it")
                            .In(file));
      }
    }
    trace.AddCompiledCopies(copies.compiled);
    if (has_derived_assets) trace.AddDerived();
    for (Diagnostic& leak : trace.Finish()) leaks.push_back(std::move(leak));
  }
  return leaks;
}

}  // namespace databuild
