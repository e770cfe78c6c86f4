#include "manifests/packages/package_rules.h"

#include <algorithm>

#include "core/date.h"
#include "core/path.h"
#include "core/text.h"
#include "formats/package_file.h"
#include "manifests/packages/main_package.h"

namespace databuild {
namespace {

// A large package is put in order sooner by reading every mark than by sorting.
constexpr size_t kMarksPerSortedMember = 32;

std::vector<std::string> Texts(const std::vector<Json>& strings) {
  std::vector<std::string> texts;
  texts.reserve(strings.size());
  for (const Json& item : strings) texts.push_back(item.text);
  return texts;
}

// A translation that forgets the date or the key must not release its package.
void Inherit(const PackageDefinition& others, PackageDefinition& chosen) {
  if (chosen.ships.empty()) chosen.ships = others.ships;
  if (chosen.key.empty()) chosen.key = others.key;
  for (const auto list : {&PackageDefinition::secrets, &PackageDefinition::private_patterns,
                          &PackageDefinition::allow}) {
    (chosen.*list).insert((chosen.*list).end(), (others.*list).begin(), (others.*list).end());
  }
}

// `seen` is all false before and after.
void CloseOver(const AssetGraph& graph, Package& package, std::vector<bool>& seen) {
  std::vector<uint32_t>& members = package.members = package.roots;
  for (const uint32_t root : members) seen[root] = true;
  std::vector<uint32_t> targets;
  for (size_t next = 0; next < members.size(); ++next) {
    targets.clear();
    graph.AddReferences(members[next], targets);
    for (const uint32_t target : targets) {
      if (!seen[target]) members.push_back(target);
      seen[target] = true;
    }
  }
  if (members.size() < seen.size() / kMarksPerSortedMember) {
    std::ranges::sort(members);
  } else {
    members.clear();
    for (uint32_t asset = 0; asset < seen.size(); ++asset) {
      if (seen[asset]) members.push_back(asset);
    }
  }
  for (const uint32_t member : members) seen[member] = false;
}

}  // namespace

PackageDefinition NamedFor(const std::string& path, uint32_t id) {
  const std::string_view name = FileNameOf(path);
  return {.name = std::string(name.substr(0, name.rfind('.', name.rfind('.') - 1))),
          .file = path,
          .id = id};
}

Result<PackageDefinition> DefinePackage(const std::string& path, uint32_t id, ByteView compiled) {
  DB_ASSIGN(const PackageFile file, ReadPackageFile(compiled));
  PackageDefinition package = NamedFor(path, id);
  package.ships = file.ships;
  package.key = file.key;
  package.root_patterns = Texts(file.roots);
  package.private_patterns = Texts(file.private_patterns);
  package.secrets = Texts(file.secrets);
  package.allow = Texts(file.allow);
  return package;
}

PackageDefinition DefinePackage(const ManifestEntry& entry, std::vector<Diagnostic>& doubts) {
  PackageDefinition package = NamedFor(entry.path, entry.guid.id());
  const auto& [ships, key] = *entry.package;
  for (const Status& checked :
       {ships.empty() ? Status() : CheckDate(ships), key.empty() ? Status() : CheckKeyName(key)}) {
    if (checked.ok()) continue;
    doubts.push_back(checked.error().In(entry.file()));
    package.ships = kNeverShips;
    package.left_out = true;
    return package;
  }
  package.ships = ships;
  package.key = key;
  return package;
}

std::vector<Package> ListPackages(std::vector<Package> declared, const SourceGuards& guards) {
  std::vector<Package> packages = std::move(declared);
  if (!guards.has_package_files) packages.push_back({{.name = "main"}});
  std::map<std::string, std::set<std::string>> files_by_name;
  for (const PackageDefinition& package : guards.left_out) packages.push_back({package});
  for (const Package& package : packages) files_by_name[Fold(package.name)].insert(package.file);
  for (Package& package : packages) {
    if (files_by_name[Fold(package.name)].size() == 1 || package.file.empty()) continue;
    package.name = package.file;
    std::ranges::replace(package.name, '/', '+');
  }
  std::ranges::stable_sort(packages, {}, &Package::name);
  return packages;
}

std::vector<uint32_t> MatchPatterns(
    const std::string& file, const std::vector<std::string>& patterns, const SourceGuards& guards,
    const std::function<void(const PathPattern&, std::vector<uint32_t>&)>& add_matches) {
  std::vector<uint32_t> found;
  for (const std::string& written : patterns) {
    const size_t before = found.size();
    for (const PathPattern& reading : ReadingsOf(file, written)) {
      add_matches(reading, found);
      // A pattern means the same in a configuration that leaves out all that it matches.
      if (found.size() > before || guards.matched_nearby.contains({file, written})) break;
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

Result<ResolvedPackages> ResolvePackages(const AssetGraph& graph,
                                         const std::vector<PackageSource>& sources,
                                         BlobStore& store, const SourceGuards& guards,
                                         std::string_view date) {
  ResolvedPackages resolved{.doubts = guards.doubts};
  std::vector<Package> declared;
  for (const auto& [entry, number] : sources) {
    if (entry->failed) continue;
    if (entry->package) {
      declared.push_back({DefinePackage(*entry, resolved.doubts), {number}});
    } else {
      DB_ASSIGN(const Bytes compiled, store.Get(entry->digest));
      DB_ASSIGN(PackageDefinition package, DefinePackage(entry->path, entry->guid.id(), compiled));
      declared.push_back({std::move(package)});
    }
    const auto others = guards.other_files.find(entry->guid.id());
    if (others == guards.other_files.end()) continue;
    Inherit(others->second, declared.back());
    // An instance's secrets are its entry's.
    if (entry->package) declared.back().secrets.clear();
  }
  std::vector<Package>& packages = resolved.packages = ListPackages(std::move(declared), guards);

  const auto add_matches = [&](const PathPattern& pattern, std::vector<uint32_t>& out) {
    graph.AddMatches(pattern, out);
  };
  std::vector<bool> seen(graph.size());
  for (Package& package : packages) {
    if (package.roots.empty())
      package.roots = MatchPatterns(package.file, package.root_patterns, guards, add_matches);
    package.private_entries =
        MatchPatterns(package.file, package.private_patterns, guards, add_matches);
    CloseOver(graph, package, seen);
  }
  const auto main = std::ranges::find_if(packages, &std::string::empty, &Package::file);
  if (main != packages.end()) {
    main->roots = RootsOfMain(graph, packages, guards.uses, date);
    CloseOver(graph, *main, seen);
  }
  return resolved;
}

}  // namespace databuild
