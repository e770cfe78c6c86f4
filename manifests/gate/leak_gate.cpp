#include "manifests/gate/leak_gate.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "core/glob.h"
#include "core/path.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "manifests/bundles/bundle_folder.h"
#include "manifests/gate/protection.h"

namespace databuild {
namespace {

// Each needs a search for its chain.
constexpr size_t kMostChainsShown = 100;

const PackageDefinition kPublic{.name = "public"};

// The words of one guarded package.
struct Watch {
  const PackageDefinition* package = nullptr;
  std::vector<std::string> words;
  std::vector<Glob> allowed_paths;
};

struct Finding {
  std::string path;
  /// Empty for a file that is not an asset.
  std::optional<uint32_t> entry;
  const Watch* watch = nullptr;
  std::string word;
  std::string where;
};

class Gate {
 public:
  Gate(const ManifestReader& manifest, const PackageSet& set, const KeyRing& keys,
       const GateOptions& options, SearchMemory& memory, Chains& chains)
      : manifest_(manifest),
        set_(set),
        keys_(keys),
        options_(options),
        memory_(memory),
        chains_(chains) {}

  Result<GateResult> Run() {
    result_.diagnostics = FindReachedAssets(set_, options_.date, chains_);
    for (Diagnostic& leak : FindEarlyKeys(set_, options_.date, chains_))
      result_.diagnostics.push_back(std::move(leak));
    CollectWatches();
    found_ = {words_, {phrases_.begin(), phrases_.end()}, EncodeManifestRoot(manifest_.root())};
    DB_ASSIGN(search_, ContentSearch::For(found_, keys_, options_.decode));
    result_.counts.words = words_.size();
    if (search_->seeks_anything()) {
      ScanEntries();
      for (const Package& package : set_.packages) {
        Record(package.file, std::nullopt, &package, "its package's name",
               search_->InText(package.name));
      }
    }
    for (const std::string& path : options_.files) DB_TRY(ScanFile(path));
    if (Interrupted()) return InterruptedError();
    memory_ = std::move(found_);
    std::ranges::sort(findings_, {}, [](const Finding& f) {
      return std::tie(f.path, f.word, f.where, f.watch->package->name);
    });
    for (size_t i = 0; i < findings_.size(); ++i)
      result_.diagnostics.push_back(Describe(findings_[i], i < kMostChainsShown));
    return std::move(result_);
  }

 private:
  void CollectWatches() {
    for (const Package& package : set_.packages) {
      if (!package.IsGuardedOn(options_.date)) {
        if (package.ships.empty() && !package.left_out &&
            !(package.secrets.empty() && package.private_patterns.empty())) {
          result_.diagnostics.push_back(
              Error(codes::kUnguarded,
                    "with neither a date nor a key, its `secrets` and `private` guard nothing",
                    "add `ships` or `key`, or remove them")
                  .In(package.file));
        }
        continue;
      }
      ++result_.counts.guarded_packages;
      std::vector<std::string> words = package.secrets;
      for (const uint32_t member : package.members) {
        // An asset that is out already has no secrets left.
        const std::vector<std::string>& own = set_.entries[member].secrets;
        if (!own.empty() && WeakerPackageOf(set_, member, package, options_.date) == nullptr)
          words.insert(words.end(), own.begin(), own.end());
      }
      AddWatch(package, std::move(words));
    }
    for (uint32_t entry = 0; entry < set_.entries.size(); ++entry) {
      const ManifestEntry& unused = set_.entries[entry];
      if (!set_.packages_of[entry].empty() || unused.secrets.empty()) continue;
      AddWatch(unused_.emplace_back(PackageDefinition{.name = unused.path,
                                                      .file = unused.path,
                                                      .ships = std::string(kNeverShips),
                                                      .left_out = true}),
               unused.secrets);
    }
  }

  void AddWatch(const PackageDefinition& package, std::vector<std::string> words) {
    Watch& watch = watches_.emplace_back(Watch{&package, std::move(words)});
    for (const std::vector<std::string>* list : {&package.allow, &options_.allow}) {
      for (const std::string& allowed : *list) {
        if (!IsPathAllowance(allowed)) {
          phrases_.insert(allowed);
        } else if (Result<Glob> glob = Glob::Parse(allowed); glob.ok()) {
          watch.allowed_paths.push_back(*std::move(glob));
        }
      }
    }
    for (const std::string& word : watch.words) {
      if (Trim(word).empty()) continue;
      const auto [place, is_new] = word_index_.try_emplace(Fold(word), words_.size());
      if (is_new) {
        words_.push_back(word);
        watches_of_word_.emplace_back();
      }
      std::vector<const Watch*>& watches = watches_of_word_[place->second];
      if (watches.empty() || watches.back() != &watch) watches.push_back(&watch);
    }
  }

  // Two keys may know the same secret.
  bool Knows(const PackageDefinition& content, size_t word,
             const PackageDefinition& guarded) const {
    return !content.key.empty() && content.ships == guarded.ships &&
           std::ranges::count(watches_of_word_[word], &content, &Watch::package) > 0;
  }

  void RecordKey(const std::string& path, std::optional<uint32_t> entry, const std::string& key) {
    if (AllowsPath(options_.allow, path)) return;
    const std::lock_guard lock(mutex_);
    std::string cause = fmt::format("the key '{}' is written in this file", key);
    Chain chain;
    for (const uint32_t index : entry ? set_.packages_of[*entry] : std::vector<uint32_t>()) {
      const Package& package = set_.packages[index];
      if (package.left_out) continue;
      cause += ", which ships in package " + DescribePackage(package);
      chain = Chain::To(set_, package, *entry);
      break;
    }
    result_.diagnostics.push_back(chains_.Attach(
        Error(codes::kLeakKey, cause, "remove it; if the file has gone out, make a new key")
            .In(path),
        std::move(chain)));
  }

  // The content has the protection of `entry`, or else of `package`.
  void Record(const std::string& path, std::optional<uint32_t> entry,
              const PackageDefinition* package, std::string_view where,
              const std::vector<SecretHit>& hits) {
    for (const SecretHit& hit : hits) {
      if (hit.word >= words_.size()) {
        RecordKey(path, entry, keys_.names()[hit.word - words_.size()]);
        continue;
      }
      for (const Watch* watch : watches_of_word_[hit.word]) {
        const auto exposes = [&](const PackageDefinition& content) {
          return IsWeaker(content, *watch->package, options_.date) &&
                 !Knows(content, hit.word, *watch->package);
        };
        const bool exposed =
            !entry ? exposes(*package)
                   : std::ranges::any_of(set_.packages_of[*entry], [&](uint32_t index) {
                       return exposes(set_.packages[index]);
                     });
        if (!exposed || MatchesAny(watch->allowed_paths, Fold(path))) continue;
        const std::lock_guard lock(mutex_);
        findings_.push_back(
            {path, entry, watch, words_[hit.word], fmt::format("{} (\"{}\")", where, hit.context)});
      }
    }
  }

  // Passes over what cannot be read only where the project allows that.
  Status UnlessAllowed(const Diagnostic& error, const std::string& path) const {
    if (error.code == codes::kUnscannable && AllowsPath(options_.allow, path)) return {};
    return error;
  }

  Status ScanContent(const std::string& path, Guid guid, const ByteSource& source) {
    const Result<std::vector<SecretHit>> hits = search_->InContent(guid, source);
    if (!hits.ok()) return UnlessAllowed(hits.error(), path);
    Record(path, std::nullopt, &kPublic, "its content", *hits);
    ++result_.counts.scanned;
    return {};
  }

  void RecordEntry(uint32_t index, const AssetHits& hits) {
    const std::string& file = set_.entries[index].file();
    Record(file, index, nullptr, "its path", hits.in_path);
    Record(file, index, nullptr, "its content", hits.in_content);
    const std::lock_guard lock(mutex_);
    if (!hits.empty()) found_.hits[set_.guids[index]] = hits;
  }

  void ScanEntry(uint32_t index) {
    if (Interrupted()) return;
    const ManifestEntry& entry = set_.entries[index];
    AssetHits hits;
    const Status read = search_->InAsset(entry, manifest_.store(), hits);
    RecordEntry(index, hits);
    const Status passed = read.ok() ? read : UnlessAllowed(read.error(), entry.file());
    const std::lock_guard lock(mutex_);
    if (read.ok()) ++result_.counts.scanned;
    if (!passed.ok()) result_.diagnostics.push_back(passed.error().In(entry.file()));
  }

  void ScanEntries() {
    const StandingSearches standing(memory_, found_, manifest_);
    std::vector<uint32_t> due;
    for (uint32_t index = 0; index < set_.entries.size(); ++index) {
      if (set_.ShipsOf(index) == kNeverShips || set_.entries[index].failed) {
        found_.unshipped.push_back(set_.guids[index]);
      } else if (const AssetHits* hits = standing.Of(set_.guids[index])) {
        if (!hits->empty()) RecordEntry(index, *hits);
        ++result_.counts.unchanged;
      } else {
        due.push_back(index);
      }
    }
    tbb::parallel_for(size_t{0}, due.size(), [&](size_t next) { ScanEntry(due[next]); });
  }

  Status ScanFile(const std::string& path) {
    DB_ASSIGN(const File file, File::OpenToRead(path));
    Record(path, std::nullopt, &kPublic, "its name", search_->InText(FileNameOf(path)));
    DB_ASSIGN(const Bytes start, file.ReadAt(0, bundle::kMagic.size()));
    if (start == bundle::kMagic) return ScanBundle(path);
    const Status scanned =
        ScanContent(path, {}, [&](const ByteSink& sink) { return file.Stream(sink); });
    return scanned.ok() ? scanned : scanned.error().In(path);
  }

  // What a player without keys can read from it.
  Status ScanBundle(const std::string& path) {
    DB_ASSIGN(const KeyRing no_keys, KeyRing::Load(""));
    DB_ASSIGN(auto bundle, BundleFolder::Open(path, no_keys));
    DB_ASSIGN(const auto assets, bundle.List());
    for (const auto& asset : assets) {
      const std::string inside = path + "/" + asset.path;
      const std::optional<uint32_t> entry = set_.IndexOf(asset.guid);
      const auto is_public = [&](uint32_t package) {
        return !set_.packages[package].left_out &&
               !set_.packages[package].IsGuardedOn(options_.date);
      };
      if (entry && std::ranges::none_of(set_.packages_of[*entry], is_public)) {
        result_.diagnostics.push_back(
            Error(codes::kLeakReach,
                  "this asset is readable here, and no plain, released package has it",
                  "do not ship this bundle")
                .In(inside));
      }
      Record(inside, std::nullopt, &kPublic, "its path", search_->InText(asset.path));
      DB_TRY(ScanContent(inside, asset.guid,
                         [&](const ByteSink& sink) { return bundle.Stream(asset.guid, sink); }));
    }
    return {};
  }

  Diagnostic Describe(const Finding& found, bool with_chain) {
    std::string cause = fmt::format("'{}', a secret of {}, is in {}", found.word,
                                    DescribePackage(*found.watch->package), found.where);
    Chain chain;
    if (found.entry) {
      const Package& weaker =
          *WeakerPackageOf(set_, *found.entry, *found.watch->package, options_.date);
      cause += ", which ships in package " + DescribePackage(weaker);
      if (with_chain) chain = Chain::To(set_, weaker, *found.entry);
    }
    const Diagnostic leak =
        Error(codes::kLeakWord, cause,
              "remove the word, or if it is harmless add its phrase or this path to `allow`");
    return chains_.Attach(leak.In(found.path), std::move(chain));
  }

  const ManifestReader& manifest_;
  const PackageSet& set_;
  const KeyRing& keys_;
  const GateOptions& options_;
  SearchMemory& memory_;
  /// Stand-ins for assets that have secrets and no package. Deques, since watches are pointed at.
  std::deque<PackageDefinition> unused_;
  std::deque<Watch> watches_;
  std::vector<std::string> words_;
  std::set<std::string> phrases_;
  std::map<std::string, size_t> word_index_;
  std::vector<std::vector<const Watch*>> watches_of_word_;
  std::optional<ContentSearch> search_;
  std::mutex mutex_;  // Guards all below.
  Chains& chains_;
  std::vector<Finding> findings_;
  SearchMemory found_;
  GateResult result_;
};

}  // namespace

Result<GateResult> RunLeakGate(const ManifestReader& manifest, const PackageSet& set,
                               const KeyRing& keys, const GateOptions& options,
                               SearchMemory& memory, Chains& chains) {
  return Gate(manifest, set, keys, options, memory, chains).Run();
}

}  // namespace databuild
