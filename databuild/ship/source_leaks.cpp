#include "databuild/ship/source_leaks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/sorted.h"
#include "core/text.h"
#include "databuild/graph/names.h"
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

// Where `user` asks for the bytes of `input`, if it does.
std::optional<Position> ReadsAt(const Asset& user, const Asset& input) {
  for (size_t file = 0; file < user.tree_size(); ++file) {
    for (const Link& link : user.LinksAt(file)) {
      const bool reads = link.file ? user.FileAt(*link.file).path == input.file.path
                                   : link.request.kind == LinkKind::kDependency &&
                                         link.request.needs_bytes && link.target == input.key;
      if (reads) return file == 0 ? link.request.at : Position{};
    }
  }
  return std::nullopt;
}

// Follows one guarded package's files to all that is made of them.
class Trace {
 public:
  Trace(Graph& graph, const PackageSet& set, const Package& guarded, std::string_view date)
      : graph_(graph), set_(set), guarded_(guarded), date_(date) {}

  void AddGuarded(const Asset& asset) {
    if (seen_.insert(asset.key).second) queue_.emplace_back(&asset, asset.file.path);
  }

  void AddCopy(const Asset& copy, const std::string& original) {
    if (!Allows(copy.file.path)) Reach(copy, copy.file.path + " = " + original, {});
  }

  // For a file that was saved again in another way, and for a copy of the compiled form.
  void AddCompiledCopies() {
    std::map<Digest, uint32_t> originals;
    for (const uint32_t index : guarded_.private_entries) {
      const ManifestEntry& entry = set_.entries[index];
      const TypeId type = entry.guid.type();
      if (!entry.failed && (type == kTextureType || type == kSoundType || type == kModelType))
        originals.emplace(entry.digest, index);
    }
    for (size_t index = 0; index < set_.entries.size() && !originals.empty(); ++index) {
      const ManifestEntry& entry = set_.entries[index];
      const auto original = originals.find(entry.digest);
      if (original == originals.end()) continue;
      for (const Asset* asset : graph_.assets.FamilyOf(entry.guid.id())) {
        if (asset->file.path == entry.file())
          AddCopy(*asset, set_.entries[original->second].file());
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
          if (user->analysis.derived) Reach(*user, user->file.path + " -> " + input->file.path, at);
        }
      }
    }
  }

  bool Allows(const std::string& path) const {
    return AllowsPath(guarded_.allow, path) || AllowsPath(graph_.project.gate_allow, path);
  }

  std::vector<Diagnostic> Finish() {
    for (size_t next = 0; next < queue_.size() && leaks_.size() < kMostReportedPerPackage; ++next) {
      const Asset& input = *queue_[next].first;
      for (const ImportedFile& file : input.imported) {
        if (const Asset* made = graph_.assets.Find(file.key))
          Reach(*made, made->file.path + " -> " + queue_[next].second, Position{});
      }
      for (const auto& [user, at] : ReadersOf(input))
        Reach(*user, user->file.path + " -> " + queue_[next].second, at);
    }
    return std::move(leaks_);
  }

 private:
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
  void Reach(const Asset& asset, const std::string& chain, std::optional<Position> reads_at) {
    if (!seen_.insert(asset.key).second) return;
    queue_.emplace_back(&asset, chain);
    const std::optional<uint32_t> entry = set_.IndexOf(asset.guid());
    if (!entry || leaks_.size() == kMostReportedPerPackage ||
        Fold(set_.entries[*entry].file()) != Fold(asset.file.path))
      return;
    const Package* weaker = WeakerPackageOf(set_, *entry, guarded_, date_);
    if (weaker == nullptr) return;
    std::vector<uint32_t> above = set_.ChainTo(*weaker, *entry);
    above.pop_back();
    leaks_.push_back(
        Error(codes::kLeakReach,
              fmt::format("this ships in package {}, and is {} a file of package {}: {}{}{}",
                          DescribePackage(*weaker), reads_at ? "built from" : "a copy of",
                          DescribePackage(guarded_), set_.Describe(above),
                          above.empty() ? "" : " -> ", chain),
              reads_at ? "move what they share into a file that is not guarded"
                       : "remove the copy, or if it is no secret add its path to `allow`",
              reads_at.value_or(Position{}))
            .In(asset.file.path));
  }

  Graph& graph_;
  const PackageSet& set_;
  const Package& guarded_;
  const std::string_view date_;
  /// Each with its chain down to the guarded file.
  std::vector<std::pair<const Asset*, std::string>> queue_;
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

uint64_t PrefixOf(const Digest& digest) { return LoadRaw<uint64_t>(digest.view(), 0); }

}  // namespace

std::vector<const Asset*> SourceLeaks::HoldersOf(const Digest& digest) {
  if (by_digest_.empty()) {
    graph_.assets.ForEachSaved([&](const Asset& asset) {
      by_digest_.emplace_back(PrefixOf(asset.file.digest), asset.key);
    });
    std::ranges::sort(by_digest_);
  }
  std::vector<const Asset*> holders;
  for (const auto& [prefix, key] :
       WithKey(by_digest_, PrefixOf(digest), &std::pair<uint64_t, AssetKey>::first)) {
    const Asset* asset = graph_.assets.Find(key);
    if (asset != nullptr && asset->file.digest == digest) holders.push_back(asset);
  }
  return holders;
}

Result<std::vector<Diagnostic>> SourceLeaks::Find(const PackageSet& set, std::string_view date,
                                                  const std::vector<std::string>& files) {
  std::vector<Diagnostic> leaks;
  std::multimap<Digest, std::string> given;
  SourceMatcher matcher(graph_);
  for (const Package& package : set.packages) {
    if (!package.IsGuardedOn(date)) continue;
    for (size_t next = given.size(); next < files.size(); ++next) {
      DB_ASSIGN(const Digest digest, DigestOfFile(files[next]));
      given.emplace(digest, files[next]);
    }
    Trace trace(graph_, set, package, date);
    std::map<Digest, std::string> originals;
    for (const auto& [path, is_private] : GuardedFiles(matcher, set, package)) {
      const Asset* asset = FindFile(graph_, graph_.classifier.Identify(path));
      if (asset == nullptr) continue;
      trace.AddGuarded(*asset);
      if (asset->file.size >= (is_private ? 1 : kSmallestCopiedRoot))
        originals.emplace(asset->file.digest, path);
    }
    for (const auto& [digest, original] : originals) {
      for (const Asset* copy : HoldersOf(digest)) trace.AddCopy(*copy, original);
      for (auto [file, end] = given.equal_range(digest); file != end; ++file) {
        if (trace.Allows(file->second)) continue;
        leaks.push_back(Error(codes::kLeakReach,
                              fmt::format("this is a copy of '{}', of package {}", original,
                                          DescribePackage(package)),
                              "do not ship it")
                            .In(file->second));
      }
    }
    trace.AddCompiledCopies();
    if (HasDerivedAssets(graph_)) trace.AddDerived();
    for (Diagnostic& leak : trace.Finish()) leaks.push_back(std::move(leak));
  }
  return leaks;
}

}  // namespace databuild
