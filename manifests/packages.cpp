#include "manifests/packages.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/date.h"
#include "core/path.h"
#include "core/text.h"
#include "formats/package_file.h"
#include "manifests/path_pattern.h"

namespace databuild {
namespace {

std::vector<std::string> Texts(const std::vector<Json>& strings) {
  std::vector<std::string> texts;
  texts.reserve(strings.size());
  for (const Json& item : strings) texts.push_back(item.text);
  return texts;
}

// Entries by folded path, so that a pattern looks only at those that share its start.
class PathIndex {
 public:
  explicit PathIndex(const std::vector<ManifestEntry>& entries) {
    for (uint32_t i = 0; i < entries.size(); ++i) {
      paths_.emplace_back(Fold(entries[i].path), i);
      if (!entries[i].source.empty()) paths_.emplace_back(Fold(entries[i].source), i);
    }
    std::ranges::sort(paths_);
  }

  std::vector<uint32_t> Match(const std::string& file,
                              const std::vector<std::string>& patterns) const {
    std::vector<uint32_t> found;
    for (const std::string& written : patterns) {
      const size_t before = found.size();
      for (const PathPattern& reading : ReadingsOf(file, written)) {
        auto path = std::ranges::lower_bound(paths_, reading.prefix, {}, &Path::first);
        for (; path != paths_.end() && path->first.starts_with(reading.prefix); ++path) {
          if (reading.Matches(path->first)) found.push_back(path->second);
        }
        if (found.size() > before) break;
      }
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }

 private:
  using Path = std::pair<std::string, uint32_t>;
  std::vector<Path> paths_;
};

// Visits the closure of `roots` breadth first. `reach(entry, from)` says whether the entry is new.
template <typename Reach>
void WalkFrom(const PackageSet& set, const std::vector<uint32_t>& roots, const Reach& reach) {
  std::vector<uint32_t> queue;
  for (const uint32_t root : roots) {
    if (reach(root, root)) queue.push_back(root);
  }
  for (size_t next = 0; next < queue.size(); ++next) {
    const uint32_t from = queue[next];
    for (const ManifestReference& reference : set.entries[from].references) {
      const std::optional<uint32_t> target =
          reference.weak ? std::nullopt : set.IndexOf(reference.target);
      if (target && reach(*target, from)) queue.push_back(*target);
    }
  }
}

void CloseOver(PackageSet& set, Package& package, std::vector<bool>& seen) {
  WalkFrom(set, package.roots, [&](uint32_t entry, uint32_t) {
    if (seen[entry]) return false;
    seen[entry] = true;
    package.members.push_back(entry);
    return true;
  });
  for (const uint32_t member : package.members) seen[member] = false;
  std::ranges::sort(package.members);
}

Package MainPackage(const PackageSet& set) {
  std::vector<bool> taken(set.entries.size());
  for (const Package& package : set.packages) {
    for (const uint32_t member : package.members) taken[member] = true;
  }
  Package main{{.name = "main"}};
  for (uint32_t entry = 0; entry < taken.size(); ++entry) {
    if (!taken[entry]) main.roots.push_back(entry);
  }
  return main;
}

Status AddSchemaPackages(PackageSet& set) {
  for (uint32_t index = 0; index < set.entries.size(); ++index) {
    const ManifestEntry& entry = set.entries[index];
    if (!entry.package) continue;
    const auto& [ships, key] = *entry.package;
    for (const Status& checked : {ships.empty() ? Status() : CheckDate(ships),
                                  key.empty() ? Status() : CheckKeyName(key)}) {
      if (!checked.ok()) return checked.error().In(entry.file());
    }
    set.packages.push_back(
        {{PackageNameOf(entry.path), entry.path, ships, key, entry.guid.id()}, {index}});
  }
  return {};
}

}  // namespace

std::string PackageNameOf(std::string_view path) {
  const std::string_view name = FileNameOf(path);
  return std::string(name.substr(0, name.rfind('.', name.rfind('.') - 1)));
}

void SettleNames(std::vector<Package>& packages) {
  std::map<std::string, int> uses;
  for (const Package& package : packages) ++uses[Fold(package.name)];
  for (Package& package : packages) {
    if (uses[Fold(package.name)] == 1 || package.file.empty()) continue;
    package.name = package.file;
    std::ranges::replace(package.name, '/', '+');
  }
  std::ranges::sort(packages, {}, &Package::name);
}

Result<PackageDefinition> DefinePackage(const std::string& path, Guid guid, ByteView compiled) {
  DB_ASSIGN(const PackageFile file, ReadPackageFile(compiled));
  return PackageDefinition{PackageNameOf(path),
                           path,
                           file.ships,
                           file.key,
                           guid.id(),
                           Texts(file.roots),
                           Texts(file.private_patterns),
                           Texts(file.secrets),
                           Texts(file.allow)};
}

std::optional<uint32_t> PackageSet::IndexOf(Guid guid) const {
  const auto found = std::ranges::lower_bound(guids, guid);
  if (found == guids.end() || *found != guid) return std::nullopt;
  return static_cast<uint32_t>(found - guids.begin());
}

std::vector<uint32_t> PackageSet::ChainTo(const Package& package, uint32_t member) const {
  if (std::ranges::binary_search(package.roots, member)) return {member};
  std::unordered_map<uint32_t, uint32_t> reached_from;
  WalkFrom(*this, package.roots, [&](uint32_t entry, uint32_t from) {
    return !reached_from.contains(member) && reached_from.emplace(entry, from).second;
  });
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
  for (const uint32_t package : packages_of[entry])
    earliest = std::min(earliest, packages[package].ships);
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

Result<PackageSet> ResolvePackages(const ManifestReader& manifest,
                                   const std::vector<PackageDefinition>& withheld) {
  PackageSet set;
  DB_ASSIGN(set.entries, manifest.ReadAll());
  const auto is_package_file = [](const ManifestEntry& entry) {
    return entry.guid.type() == kPackageTypeNumber;
  };
  for (const ManifestEntry& entry : set.entries) {
    if (!is_package_file(entry) || entry.failed) continue;
    DB_ASSIGN(const Bytes compiled, manifest.store().Get(entry.digest));
    DB_ASSIGN(PackageDefinition definition, DefinePackage(entry.path, entry.guid, compiled));
    set.packages.push_back({std::move(definition)});
  }
  const bool has_files = std::erase_if(set.entries, is_package_file) > 0;
  for (const ManifestEntry& entry : set.entries) set.guids.push_back(entry.guid);
  for (const PackageDefinition& definition : withheld) set.packages.push_back({definition});

  if (!set.packages.empty()) {
    const PathIndex index(set.entries);
    for (Package& package : set.packages) {
      package.roots = index.Match(package.file, package.root_patterns);
      package.private_entries = index.Match(package.file, package.private_patterns);
    }
  }
  DB_TRY(AddSchemaPackages(set));
  std::vector<bool> seen(set.entries.size());
  for (Package& package : set.packages) CloseOver(set, package, seen);
  if (!has_files) {
    set.packages.push_back(MainPackage(set));
    CloseOver(set, set.packages.back(), seen);
  }
  SettleNames(set.packages);
  set.packages_of.resize(set.entries.size());
  for (uint32_t index = 0; index < set.packages.size(); ++index) {
    for (const uint32_t member : set.packages[index].members)
      set.packages_of[member].push_back(index);
  }
  return set;
}

}  // namespace databuild
