#include "manifests/last_good.h"

#include <algorithm>
#include <set>

#include "core/platform/system.h"
#include "core/wire.h"

namespace databuild {
namespace {

constexpr ByteView kLastGoodMagic = "DBLG1";

// An asset may stay broken for many builds, so it is stored once, with a range of them.
struct LastGoodFile {
  struct Build {
    uint64_t number = 0;
    int64_t time = 0;
    Digest root;
    DATABUILD_FIELDS(number, time, root)
  };
  struct Span {
    uint64_t first = 0;
    uint64_t last = 0;
    LastGood good;
    DATABUILD_FIELDS(first, last, good)
  };

  static std::string PathBeside(const std::string& history) { return history + ".last-good"; }

  static LastGoodFile Read(const std::string& history) {
    const Result<Bytes> bytes = ReadFile(PathBeside(history));
    if (!bytes.ok() || !bytes->starts_with(kLastGoodMagic)) return {};
    return Decode<LastGoodFile>(ByteView(*bytes).substr(kLastGoodMagic.size()))
        .value_or(LastGoodFile());
  }

  // Or 0. One manifest may recur, with an asset that was mended and broken again between.
  uint64_t NumberOf(const Digest& root, int64_t until = INT64_MAX) const {
    const auto found = std::find_if(builds.rbegin(), builds.rend(), [&](const Build& build) {
      return build.root == root && build.time <= until;
    });
    return found != builds.rend() ? found->number : 0;
  }

  uint64_t NumberOf(const PastManifest& past, const std::vector<PastManifest>& history) const {
    for (size_t next = 1; next < history.size(); ++next) {
      if (history[next - 1].time == past.time && history[next - 1].root == past.root)
        return NumberOf(past.root, history[next].time);
    }
    return NumberOf(past.root);
  }

  LastGoods Of(uint64_t number) const {
    LastGoods goods;
    for (const Span& span : spans) {
      if (span.first <= number && number <= span.last) goods[span.good.entry.guid] = span.good;
    }
    return goods;
  }

  void Add(const Digest& root, LastGoods goods) {
    const uint64_t number = builds.empty() ? 1 : builds.back().number + 1;
    builds.push_back({number, WallSeconds(), root});
    for (Span& span : spans) {
      const auto same = goods.find(span.good.entry.guid);
      if (span.last + 1 != number || same == goods.end() ||
          Encode(same->second) != Encode(span.good))
        continue;
      span.last = number;
      goods.erase(same);
    }
    for (auto& [guid, good] : goods) spans.push_back({number, number, std::move(good)});
  }

  void KeepNewestAnd(const std::vector<PastManifest>& history) {
    std::set<uint64_t> kept = {builds.back().number};
    for (const PastManifest& past : history) kept.insert(NumberOf(past, history));
    std::erase_if(builds, [&](const Build& build) { return !kept.contains(build.number); });
    std::erase_if(spans, [&](const Span& span) {
      return kept.lower_bound(span.first) == kept.upper_bound(span.last);
    });
  }

  std::vector<Build> builds;
  std::vector<Span> spans;
  DATABUILD_FIELDS(builds, spans)
};

std::set<Digest> ShardDigestsOf(const ManifestRoot& root) {
  std::set<Digest> digests;
  for (const ManifestType& type : root.types) {
    for (const ManifestShard& shard : type.shards) digests.insert(shard.digest);
  }
  return digests;
}

// One shard is in memory at a time. An earlier build's may have left the cache, and is passed over.
template <typename Wanted, typename Visit>
void ForEachEntryOfShards(const ManifestReader& manifest, const Wanted& wanted,
                          const Visit& visit) {
  for (const ManifestType& type : manifest.root().types) {
    for (const ManifestShard& shard : type.shards) {
      if (!wanted(shard)) continue;
      Result<std::vector<ManifestEntry>> entries = manifest.ReadShard(shard);
      if (!entries.ok()) continue;
      for (ManifestEntry& entry : *entries) visit(entry, type);
    }
  }
}

bool HasMadeName(const ManifestEntry& entry) { return entry.path.find('#') != std::string::npos; }

// Of `candidates`, the failed assets, and the parts that they were the source or the user of.
LastGoods TakeFailedAndTheirParts(LastGoods candidates, const std::map<Guid, std::string>& failed) {
  LastGoods taken;
  std::vector<std::pair<Guid, std::string>> queue;
  const auto take = [&](Guid guid, const std::string& cause) {
    auto node = candidates.extract(guid);
    if (node.empty()) return;
    node.mapped().lost_with = failed.contains(guid) ? "" : cause;
    taken.insert(std::move(node));
    queue.emplace_back(guid, cause);
  };
  std::set<std::string> paths;
  for (const auto& [guid, path] : failed) {
    take(guid, path);
    paths.insert(path);
  }
  // What is left and is a file has been deleted.
  std::erase_if(candidates, [](const auto& left) { return !HasMadeName(left.second.entry); });
  for (auto next = candidates.begin(); next != candidates.end();) {
    const ManifestEntry& part = (next++)->second.entry;
    for (size_t cut = part.path.find('#'); cut != std::string::npos;
         cut = part.path.find('#', cut + 1)) {
      if (const auto source = paths.find(part.path.substr(0, cut)); source != paths.end()) {
        take(part.guid, *source);
        break;
      }
    }
  }
  while (!queue.empty()) {
    const auto [guid, cause] = std::move(queue.back());
    queue.pop_back();
    for (const ManifestReference& reference : taken[guid].entry.references)
      take(reference.target, cause);
  }
  return taken;
}

// `known` are those of `before`.
LastGoods CarryLastGoods(LastGoods known, const ManifestReader& before,
                         const ManifestReader& after) {
  std::map<Guid, std::string> failed;
  ForEachEntryOfShards(
      after, [](const ManifestShard& shard) { return shard.failed > 0; },
      [&](const ManifestEntry& entry, const ManifestType&) {
        if (entry.failed) failed[entry.guid] = entry.path;
      });
  const std::set<Digest> old_shards = ShardDigestsOf(before.root());
  const std::set<Digest> new_shards = ShardDigestsOf(after.root());
  ForEachEntryOfShards(
      before, [&](const ManifestShard& shard) { return !new_shards.contains(shard.digest); },
      [&](ManifestEntry& entry, const ManifestType& type) {
        if (entry.failed || !(failed.contains(entry.guid) || HasMadeName(entry))) return;
        entry.secrets.clear();
        known[entry.guid] = {entry, type.name};
      });
  ForEachEntryOfShards(
      after,
      [&](const ManifestShard& shard) {
        return !known.empty() && !old_shards.contains(shard.digest);
      },
      [&](const ManifestEntry& entry, const ManifestType&) {
        if (!entry.failed) known.erase(entry.guid);
      });
  return TakeFailedAndTheirParts(std::move(known), failed);
}

}  // namespace

LastGoods ReadLastGoods(const std::string& history_path, const PastManifest& build) {
  const LastGoodFile file = LastGoodFile::Read(history_path);
  return file.Of(file.NumberOf(build, ReadManifestHistory(history_path)));
}

Status RecordLastGoods(const std::string& history_path, const std::string& manifest_path,
                       const ManifestReader& manifest) {
  if (std::ranges::none_of(manifest.root().types, [](const ManifestType& type) {
        return std::ranges::any_of(type.shards, std::identity(), &ManifestShard::failed);
      }))
    return {};
  const Result<Bytes> old_root = ReadFile(manifest_path);
  const Result<ManifestReader> before =
      ManifestReader::Open(old_root.ok() ? *old_root : "", manifest.store());
  if (!before.ok() || before->digest() == manifest.digest()) return {};
  LastGoodFile file = LastGoodFile::Read(history_path);
  file.Add(manifest.digest(),
           CarryLastGoods(file.Of(file.NumberOf(before->digest())), *before, manifest));
  file.KeepNewestAnd(ReadManifestHistory(history_path));
  return WriteFile(LastGoodFile::PathBeside(history_path), Bytes(kLastGoodMagic) + Encode(file),
                   Durability::kLazy);
}

}  // namespace databuild
