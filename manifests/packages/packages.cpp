#include "manifests/packages/packages.h"

#include <algorithm>
#include <unordered_map>

#include "core/text.h"
#include "formats/package_file.h"
#include "manifests/packages/path_index.h"

namespace databuild {
namespace {

class EntryGraph final : public AssetGraph {
 public:
  explicit EntryGraph(const PackageSet& set) : set_(set) {}

  uint32_t size() const override { return static_cast<uint32_t>(set_.entries.size()); }

  std::vector<uint32_t> Ids() const override {
    std::vector<uint32_t> ids;
    ids.reserve(size());
    for (const Guid guid : set_.guids) ids.push_back(guid.id());
    return ids;
  }

  void AddReferences(uint32_t asset, std::vector<uint32_t>& out) const override {
    for (const ManifestReference& reference : set_.entries[asset].references) {
      if (reference.weak) continue;
      if (const std::optional<uint32_t> target = set_.IndexOf(reference.target))
        out.push_back(*target);
    }
  }

  void AddMatches(const PathPattern& pattern, std::vector<uint32_t>& out) const override {
    if (paths_.empty()) IndexPaths();
    paths_.ForEachMatch(pattern, [&](uint32_t asset) {
      out.push_back(asset);
      return true;
    });
  }

 private:
  void IndexPaths() const {
    for (uint32_t i = 0; i < size(); ++i) {
      const ManifestEntry& entry = set_.entries[i];
      paths_.Add(Fold(entry.path), i);
      if (!entry.source.empty()) paths_.Add(Fold(entry.source), i);
    }
  }

  const PackageSet& set_;
  mutable PathIndex paths_;
};

}  // namespace

Result<PackageSet> PackageSet::Resolve(std::vector<ManifestEntry> entries, BlobStore& store,
                                       const SourceGuards& guards, std::string_view date) {
  const auto is_package_file = [](const ManifestEntry& entry) {
    return entry.guid.type() == kPackageTypeNumber;
  };
  std::vector<ManifestEntry> files;
  std::ranges::copy_if(entries, std::back_inserter(files), is_package_file);
  std::erase_if(entries, is_package_file);
  PackageSet set;
  set.entries = std::move(entries);
  std::vector<PackageSource> sources;
  sources.reserve(files.size());
  for (const ManifestEntry& file : files) sources.push_back({&file});
  for (uint32_t index = 0; index < set.entries.size(); ++index) {
    ManifestEntry& entry = set.entries[index];
    set.guids.push_back(entry.guid);
    if (entry.package) sources.push_back({&entry, index});
    const auto others = guards.other_files.find(entry.guid.id());
    if (others == guards.other_files.end()) continue;
    const std::vector<std::string>& secrets = others->second.secrets;
    entry.secrets.insert(entry.secrets.end(), secrets.begin(), secrets.end());
  }
  DB_ASSIGN(static_cast<ResolvedPackages&>(set),
            ResolvePackages(EntryGraph(set), sources, store, guards, date));
  set.packages_of.resize(set.entries.size());
  for (uint32_t index = 0; index < set.packages.size(); ++index) {
    for (const uint32_t member : set.packages[index].members)
      set.packages_of[member].push_back(index);
  }
  return set;
}

Result<PackageSet> PackageSet::Resolve(const ManifestReader& manifest, const SourceGuards& guards,
                                       std::string_view date) {
  DB_ASSIGN(std::vector<ManifestEntry> entries, manifest.ReadAll());
  return Resolve(std::move(entries), manifest.store(), guards, date);
}

std::optional<uint32_t> PackageSet::IndexOf(Guid guid) const {
  const auto found = std::ranges::lower_bound(guids, guid);
  if (found == guids.end() || *found != guid) return std::nullopt;
  return static_cast<uint32_t>(found - guids.begin());
}

std::vector<uint32_t> PackageSet::ChainTo(const Package& package, uint32_t member) const {
  if (std::ranges::binary_search(package.roots, member)) return {member};
  std::unordered_map<uint32_t, uint32_t> reached_from;
  std::vector<uint32_t> queue = package.roots;
  for (const uint32_t root : queue) reached_from[root] = root;
  const EntryGraph graph(*this);
  std::vector<uint32_t> targets;
  for (size_t next = 0; next < queue.size() && !reached_from.contains(member); ++next) {
    targets.clear();
    graph.AddReferences(queue[next], targets);
    for (const uint32_t target : targets) {
      if (reached_from.emplace(target, queue[next]).second) queue.push_back(target);
    }
  }
  if (!reached_from.contains(member)) return {};
  std::vector<uint32_t> chain = {member};
  while (reached_from[chain.back()] != chain.back()) chain.push_back(reached_from[chain.back()]);
  std::ranges::reverse(chain);
  return chain;
}

std::string PackageSet::Describe(const std::vector<uint32_t>& chain) const {
  std::vector<std::string> files;
  files.reserve(chain.size());
  for (const uint32_t entry : chain) files.push_back(entries[entry].file());
  return Join(files, " -> ");
}

std::string PackageSet::ShipsOf(uint32_t entry) const {
  std::string earliest(kNeverShips);
  for (const uint32_t package : packages_of[entry]) {
    if (!packages[package].left_out) earliest = std::min(earliest, packages[package].ships);
  }
  return earliest;
}

std::vector<std::string> PackageSet::KeysOf(uint32_t entry, std::string_view date) const {
  std::vector<std::string> keys;
  for (const uint32_t index : packages_of[entry]) {
    const Package& package = packages[index];
    if (!package.ShipsOn(date)) continue;
    if (package.key.empty()) return {};
    if (std::ranges::count(keys, package.key) == 0) keys.push_back(package.key);
  }
  std::ranges::sort(keys);
  return keys;
}

}  // namespace databuild
