#include "databuild/graph/source_hash.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "core/wire.h"

namespace databuild {
namespace {

constexpr size_t kMaxChanges = 10;

Hash HashTree(const Asset& asset, bool includes_only, std::string_view target = "") {
  WireWriter out;
  out.Add(asset.traits->SettingsFor(target));
  for (size_t index = 0; index < asset.tree_size(); ++index) {
    out.Add('f', asset.InputAt(index).digest, asset.SuffixAt(index));
    // Links are in the order of the scan, which the digest decides.
    if (!includes_only) {
      out.Add(asset.PackedLinksAt(index));
      continue;
    }
    for (const Link& link : asset.LinksAt(index)) {
      if (link.request.kind == LinkKind::kInclude) out.Add('l', link.request.name, link.file);
    }
  }
  if (!includes_only) out.Add('d', asset.analysis.dependencies);
  if (!includes_only && !asset.analysis.places.empty()) out.Add(asset.analysis.places);
  return Hash128(out.bytes());
}

// "a.frag -> b.glsl -> c.glsl". A file is first included by one with a lower index.
std::string ChainTo(const Asset& asset, size_t file) {
  for (size_t from = 0; from < file; ++from) {
    if (std::ranges::count(asset.LinksAt(from), file, &Link::file) == 0) continue;
    return ChainTo(asset, from) + " -> " + asset.FileAt(file).path;
  }
  return asset.FileAt(file).path;
}

// The two files have the same content, so their links pair up.
void CompareLinks(const Asset& earlier, size_t earlier_file, const Asset& after, size_t file,
                  std::vector<Change>& changes) {
  const std::vector<Link> before = earlier.LinksAt(earlier_file);
  const std::vector<Link> links = after.LinksAt(file);
  std::map<AssetKey, Hash> hashes;
  for (const Dependency& dependency : earlier.analysis.dependencies)
    hashes[dependency.key] = dependency.tree_hash;
  std::set<AssetKey> changed;
  for (const Dependency& dependency : after.analysis.dependencies) {
    if (hashes[dependency.key] != dependency.tree_hash) changed.insert(dependency.key);
  }
  for (size_t i = 0; i < std::min(before.size(), links.size()); ++i) {
    const Link& link = links[i];
    const bool found = link.target || link.file;
    const auto add = [&](std::string_view what, std::optional<AssetKey> dependency = std::nullopt) {
      changes.push_back(
          {fmt::format("{}: '{}' {}", ChainTo(after, file), link.request.name, what), dependency});
    };
    if (link.request.kind == LinkKind::kPart || link.request.name != before[i].request.name)
      continue;
    if (found != (before[i].target || before[i].file)) {
      add(found ? "appeared" : "went missing");
    } else if (link.guid != before[i].guid) {
      add("has a new GUID");
    } else if (link.request.kind == LinkKind::kDependency && found &&
               changed.contains(*link.target)) {
      add("changed, and is a dependency", link.target);
    }
  }
}

}  // namespace

Hash IncludeHash(const Asset& asset) { return HashTree(asset, true); }

void ComputeHashes(Asset& asset) {
  asset.source_hash = asset.tree_hash = HashTree(asset, false);
  if (const std::optional<Asset> stand_in = asset.StandIn())
    asset.source_hash = HashTree(*stand_in, false);
}

Hash SourceHashFor(const Asset& asset, std::string_view target) {
  if (!asset.traits->target_settings.contains(target)) return asset.source_hash;
  const std::optional<Asset> stand_in = asset.StandIn();
  return HashTree(stand_in ? *stand_in : asset, false, target);
}

std::vector<std::string> Differences(std::string_view what, const Settings& before,
                                     const Settings& after) {
  const auto show = [](const SettingValue* value) {
    return value != nullptr ? ToString(*value) : "the default";
  };
  Settings both = before;
  both.values.insert(after.values.begin(), after.values.end());
  std::vector<std::string> lines;
  for (const auto& [name, value] : both.values) {
    const std::string from = show(before.Find(name));
    const std::string to = show(after.Find(name));
    if (from != to)
      lines.push_back(fmt::format("{}{} changed from {} to {}", what, name, from, to));
  }
  return lines;
}

std::vector<Change> DescribeChanges(const Asset& before, const Asset& after,
                                    std::string_view type) {
  std::vector<Change> changes;
  if (before.traits->type != after.traits->type)
    return {{fmt::format("its type changed to {}", type)}};
  for (const std::string& line : Differences(fmt::format("the setting {}.", AsciiLower(type)),
                                             before.traits->settings, after.traits->settings)) {
    changes.push_back({line});
  }
  std::map<std::string, Settings, std::less<>> targets = before.traits->target_settings;
  targets.insert(after.traits->target_settings.begin(), after.traits->target_settings.end());
  for (const auto& [target, unused] : targets) {
    for (const std::string& line :
         Differences(fmt::format("for {}, the setting {}.", target, AsciiLower(type)),
                     before.traits->SettingsFor(target), after.traits->SettingsFor(target)))
      changes.push_back({line});
  }
  std::map<std::pair<std::string_view, std::string_view>, size_t> earlier;
  for (size_t file = 1; file < before.tree_size(); ++file)
    earlier.try_emplace({before.FileAt(file).path, before.SuffixAt(file)}, file);
  for (size_t file = 0; file < after.tree_size() && changes.size() <= kMaxChanges; ++file) {
    const auto found = earlier.find({after.FileAt(file).path, after.SuffixAt(file)});
    const size_t old = file == 0 ? 0 : found != earlier.end() ? found->second : before.tree_size();
    if (old == before.tree_size()) {
      changes.push_back({ChainTo(after, file) + ": newly included"});
    } else if (before.InputAt(old).digest != after.InputAt(file).digest) {
      changes.push_back({ChainTo(after, file) + ": content changed"});
    } else if (!after.PackedLinksAt(file).empty()) {
      CompareLinks(before, old, after, file, changes);
    }
  }
  if (after.analysis.derived) {
    std::set<std::string_view> paths;
    for (const IncludedFile& included : after.analysis.includes) paths.insert(included.file.path);
    for (const IncludedFile& included : before.analysis.includes) {
      if (!paths.contains(included.file.path))
        changes.push_back({included.file.path + ": no longer included"});
    }
  }
  if (changes.empty() && before.analysis.places != after.analysis.places)
    changes.push_back({"it, or a file that it names, has another place"});
  if (changes.empty())
    changes.push_back({"its suffix, its parts or the way that it is scanned changed"});
  if (changes.size() > kMaxChanges) {
    changes[kMaxChanges - 1] = {"and more"};
    changes.resize(kMaxChanges);
  }
  return changes;
}

}  // namespace databuild
