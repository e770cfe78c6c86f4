#include "databuild/build/input_leaks.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "databuild/build/resolver.h"
#include "databuild/build/source_matcher.h"
#include "manifests/protection.h"

namespace databuild {
namespace {

constexpr size_t kMostReportedPerPackage = 50;

// From the source table, since feeders and assets of an earlier stage are in no manifest.
std::set<std::string> GuardedFiles(SourceMatcher& matcher, const PackageSet& set,
                                   const Package& package) {
  std::set<std::string> files;
  for (const uint32_t root : package.roots) files.insert(set.entries[root].file());
  for (const std::vector<std::string>* patterns :
       {&package.root_patterns, &package.private_patterns}) {
    for (const std::string& written : *patterns) {
      for (const PathPattern& reading : ReadingsOf(package.file, written)) {
        const std::vector<std::string> matches = matcher.Files(reading);
        files.insert(matches.begin(), matches.end());
        if (!matches.empty()) break;
      }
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

void FindForPackage(Workspace& workspace, const PackageSet& set, const Package& guarded,
                    std::string_view date, const std::set<std::string>& files,
                    std::vector<Diagnostic>& leaks) {
  // Each with its chain down to the guarded file.
  std::vector<std::pair<const Asset*, std::string>> queue;
  std::set<AssetKey> seen;
  for (const std::string& file : files) {
    const Asset* asset = FindFile(workspace, workspace.classifier.Identify(file));
    if (asset != nullptr && seen.insert(asset->key).second) queue.emplace_back(asset, file);
  }
  const size_t limit = leaks.size() + kMostReportedPerPackage;
  for (size_t next = 0; next < queue.size(); ++next) {
    const Asset& input = *queue[next].first;
    for (const AssetTable::User& found : workspace.assets.UsersOf(input.NameHash())) {
      const Asset* user =
          found.kind == LookupKind::kContent ? workspace.assets.Find(found.key) : nullptr;
      const std::optional<Position> at = user != nullptr ? ReadsAt(*user, input) : std::nullopt;
      if (!at || !seen.insert(user->key).second) continue;
      const std::string chain = user->file.path + " -> " + queue[next].second;
      queue.emplace_back(user, chain);
      const std::optional<uint32_t> entry = set.IndexOf(user->guid());
      if (!entry || Fold(set.entries[*entry].file()) != Fold(user->file.path)) continue;
      const Package* weaker = WeakerPackageOf(set, *entry, guarded, date);
      if (weaker == nullptr) continue;
      leaks.push_back(
          Error("leak-reach",
                fmt::format("this ships in package {}, and is built from a file of package {}: {}",
                            DescribePackage(*weaker), DescribePackage(guarded), chain),
                "move what they share into a file that is not guarded", *at)
              .In(user->file.path));
      if (leaks.size() == limit) return;
    }
  }
}

}  // namespace

std::vector<Diagnostic> FindGuardedInputs(Workspace& workspace, const PackageSet& set,
                                          std::string_view date) {
  std::vector<Diagnostic> leaks;
  SourceMatcher matcher(workspace);
  for (const Package& package : set.packages) {
    const auto is_weaker = [&](const Package& other) { return IsWeaker(other, package, date); };
    if (!IsGuarded(package, date) || std::ranges::none_of(set.packages, is_weaker)) continue;
    FindForPackage(workspace, set, package, date, GuardedFiles(matcher, set, package), leaks);
  }
  return leaks;
}

}  // namespace databuild
